#include "monitor/guest/core/notes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/base/map.h"
#include "monitor/guest/core/files.h"
#include "monitor/guest/core/probe.h"

enum { FIELDS_BYTES = 512 };

struct known_text {
	uint64_t key;
	uint32_t label;
};

static uint32_t next_label = FIRST_LABEL;
static struct map known = MAP_OF(struct known_text);
static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;

static void add_text(struct buffer *notes, const char *text)
{
	buffer_add(notes, " ", 1);
	while (*text) {
		size_t plain = strcspn(text, "\n\\");
		buffer_add(notes, text, plain);
		text += plain;
		if (*text)
			buffer_print(notes, "\\%03o", *text++);
	}
	buffer_add(notes, "\n", 1);
}

static void write_notes(struct buffer *notes)
{
	if (!notes->failed)
		file_append(file_named(WHOLE_PROCESS, "notes"), notes->data, notes->length);
	buffer_free(notes);
}

void note(const char *format, ...)
{
	char fields[FIELDS_BYTES];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(fields, sizeof fields - 1, format, arguments);
	va_end(arguments);
	size_t length = strlen(fields);
	fields[length++] = '\n';
	file_append(file_named(WHOLE_PROCESS, "notes"), fields, length);
}

void note_text(const char *text, const char *format, ...)
{
	KEEP_ERRNO;
	char fields[FIELDS_BYTES];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(fields, sizeof fields, format, arguments);
	va_end(arguments);
	struct buffer notes = {0};
	buffer_add(&notes, fields, strlen(fields));
	add_text(&notes, text);
	write_notes(&notes);
}

void note_children_of_run(const char *program, uint64_t network, const int *addresses, int count)
{
	KEEP_ERRNO;
	struct buffer notes = {0};
	buffer_print(&notes, "network %" PRIu64 "\n", network);
	for (int i = 0; i < count; i++) {
		buffer_print(&notes, "child %d", addresses[i]);
		add_text(&notes, program);
	}
	if (!notes.failed)
		file_append_and_close(file_open(SETTING("FOLDER"), RUN_NOTES, O_WRONLY | O_APPEND), notes.data,
				      notes.length);
	buffer_free(&notes);
}

void note_no_memory(void)
{
	static bool noted;
	if (!__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
		TROUBLE("the monitor ran out of memory, so messages may be missing");
}

void note_clock(void)
{
	struct clock_reading now = clock_read();
	note("clock %" PRId64 " %" PRId64 " %" PRId64, now.ticks, now.nanoseconds, now.wall);
}

void note_lines(int thread, const struct live *live)
{
	note("lines %d %" PRIu64, thread, live->ordinal + live->count);
}

void note_same_moment(int64_t ticks, uint64_t other_clock, int64_t other_ticks)
{
	note("moment %" PRId64 " %" PRIu64 " %" PRId64, ticks, other_clock, other_ticks);
}

/* A number from a thread's file in /proc, counting from 0 after the thread's name if the file has one; or 0. */
static int64_t thread_figure(pid_t thread, const char *file, int place)
{
	char path[64], text[FIELDS_BYTES] = "";
	snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread, file);
	read_start(path, text, sizeof text);
	count_known_bytes(false, (int64_t)strlen(text));
	const char *field = strrchr(text, ')') ? strrchr(text, ')') + 2 : text;
	for (; field && place > 0; place--)
		field = strchr(field + 1, ' ');
	return field ? strtoll(field, NULL, 10) : 0;
}

int64_t thread_queueing(pid_t thread)
{
	enum { SCHEDSTAT_QUEUE = 1 };
	return thread_figure(thread, "schedstat", SCHEDSTAT_QUEUE);
}

/* A process may end on another thread than it began, so the first one's use comes from /proc. */
void note_usage(const char *when)
{
	enum { STAT_USER = 11, STAT_SYSTEM = 12 };
	static pid_t first;
	KEEP_ERRNO;
	if (strcmp(when, "start") == 0)
		first = (pid_t)syscall(SYS_gettid);
	TELL_SOURCES(usage, when);
	struct rusage usage = {0};
	getrusage(RUSAGE_SELF, &usage);
	int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
	pid_t thread = first ?: getpid();
	note("%s %" PRId64 " %" PRId64 " %ld %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, when,
	     nanoseconds_in(usage.ru_utime), nanoseconds_in(usage.ru_stime), usage.ru_nivcsw, thread_queueing(thread),
	     tick * thread_figure(thread, "stat", STAT_USER), tick * thread_figure(thread, "stat", STAT_SYSTEM),
	     clock_nanoseconds());
}

uint32_t labels_new(uint32_t count)
{
	return __atomic_fetch_add(&next_label, count, __ATOMIC_RELAXED);
}

void label_define(uint32_t label, const char *text)
{
	note_text(text, "label %" PRIu32, label);
}

uint32_t label_of(const char *text)
{
	KEEP_ERRNO;
	uint64_t hash = hash_text(0, text);
	pthread_mutex_lock(&known_lock);
	struct known_text *entry = map_try(&known, &hash);
	if (entry && !entry->label) {
		entry->label = labels_new(1);
		label_define(entry->label, text);
	}
	uint32_t label = entry ? entry->label : 0;
	pthread_mutex_unlock(&known_lock);
	return label;
}

uint32_t labels_of(const char *const *texts, uint32_t count)
{
	KEEP_ERRNO;
	uint32_t first = labels_new(count);
	struct buffer notes = {0};
	for (uint32_t i = 0; i < count; i++) {
		buffer_print(&notes, "label %" PRIu32, first + i);
		add_text(&notes, texts[i]);
	}
	write_notes(&notes);
	return first;
}

void labels_forget(void)
{
	known = (struct map)MAP_OF(struct known_text);
	known_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

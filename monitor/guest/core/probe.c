#include "monitor/guest/core/probe.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "monitor/base/checksum.h"
#include "monitor/guest/core/amends.h"
#include "monitor/guest/core/copier.h"
#include "monitor/guest/core/files.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/parcel.h"
#include "monitor/guest/core/room.h"
#include "monitor/guest/core/skipped.h"
#include "monitor/guest/core/track.h"
#include "monitor/part/environment.h"

enum { SOURCES_MAX = 16 };

struct probe probe;
const struct source *active_sources[SOURCES_MAX + 1];

static enum { FRESH, RECORDING, UNWANTED, FORKED } state;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

void probe_say(const char *format, ...)
{
	KEEP_ERRNO;
	char cause[900], line[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof cause, format, arguments);
	va_end(arguments);
	int length = snprintf(line, sizeof line, "aimsfs: %.60s (pid %d): %s\n", program_invocation_short_name,
			      getpid(), cause);
	if (files_size_allowed(lseek(STDERR_FILENO, 0, SEEK_CUR) + length))
		(void)!write(STDERR_FILENO, line, (size_t)length);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
	return hash_with(hash, text ? checksum(text, strlen(text)) : 0);
}

/* The child shares no mapping with the parent's part, and may have been born while a lock was held. */
static void after_fork(void)
{
	state = FORKED;
	starting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	tracks_forget();
	files_forget();
	amends_forget();
	labels_forget();
	copier_forget();
	modules_forget();
	skipped_forget();
	TELL_SOURCES(forked);
}

static void describe_process(void)
{
	struct utsname host = {0};
	uname(&host);
	note("part %d %" PRIu64, PART_VERSION, probe.clock);
	note_clock();
	note_text(host.nodename, "about host");
	note("about pid %d", getpid());
	note_text(program_invocation_short_name, "about program");
	note("about cores %ld", sysconf(_SC_NPROCESSORS_ONLN));
}

bool recording_without(const char *name)
{
	return list_has(SETTING("WITHOUT"), name);
}

static void choose_sources(void)
{
	const struct source **next = active_sources;
	for (const struct source *const *each = all_sources; *each && next < active_sources + SOURCES_MAX; each++)
		if (!recording_without((*each)->name))
			*next++ = *each;
	*next = NULL;
}

static void begin(void)
{
	probe = (struct probe){
		.mode = (SETTING("FOLD") ? MODE_FOLD : 0) | (SETTING("SUMMARY") ? MODE_SUMMARY : 0),
		.part = unique_number(),
		.clock = clock_start(),
	};
	room_start();
	files_start(SETTING("FOLDER"));
	describe_process();
	pthread_atfork(NULL, NULL, after_fork);
	choose_sources();
	TELL_SOURCES(start);
	if (!SETTING("PER_RANK") && !files_at_home())
		copier_start(SETTING("DROP"));
}

bool probe_start(void)
{
	if (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != FRESH)
		return state == RECORDING;
	KEEP_ERRNO;
	pthread_mutex_lock(&starting);
	if (state == FRESH) {
		bool wanted = SETTING("FOLDER");
		if (wanted)
			begin();
		__atomic_store_n(&state, wanted ? RECORDING : UNWANTED, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&starting);
	return state == RECORDING;
}

bool probe_is_silent(void)
{
	return __atomic_load_n(&state, __ATOMIC_RELAXED) >= UNWANTED;
}

uint64_t probe_unloads;

void probe_wake(void)
{
	if (state == FORKED)
		state = FRESH;
}

void probe_end(void)
{
	copier_stop();
	TELL_SOURCES(end);
	skipped_end();
	tracks_settle();
	for (int thread = 0; thread < tracks_made(); thread++)
		file_write_back(file_named(thread, "live"));
	for (int stream = 0; stream < files_streams_made(); stream++)
		file_write_back(file_named(stream, "recent"));
	note_clock();
	note_usage("finish");
	note("end %" PRId64, clock_ticks());
}

/* Tracks stay open: a later destructor may still call MPI, and the gatherer reads live files anyway. */
__attribute__((destructor)) static void at_exit(void)
{
	if (state != RECORDING)
		return;
	KEEP_ERRNO;
	probe_end();
	part_rescue();
}

/* Asks the courier on another host. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/courier/courier.h"

enum { PATIENCE_SECONDS = 30, ROUND_TRIPS = 32 };

static __attribute__((format(printf, 2, 3))) void add_note(const char *folder, const char *format, ...)
{
	int fd = file_open(folder, RUN_NOTES, O_WRONLY | O_APPEND);
	if (fd < 0)
		return;
	va_list arguments;
	va_start(arguments, format);
	vdprintf(fd, format, arguments);
	va_end(arguments);
	close(fd);
}

static int spawn_on(const struct host *host, const char *folder)
{
	char *own_path = realpath("/proc/self/exe", NULL), *arguments[] = {"serve", (char *)folder, NULL};
	int tid = -1, started = own_path ? pvm_spawn(own_path, arguments, PvmTaskHost, (char *)host->name, 1, &tid) : 0;
	free(own_path);
	return started == 1 ? tid : -1;
}

static bool exchange(int courier, enum question question, uint64_t number, struct buffer *answer)
{
	int length, buffer = pvm_psend(courier, (int)question, &number, sizeof number, PVM_BYTE);
	if (buffer >= 0)
		buffer = pvm_trecv(courier, (int)question, &(struct timeval){.tv_sec = PATIENCE_SECONDS});
	return buffer > 0 && pvm_bufinfo(buffer, &length, NULL, NULL) >= 0 &&
	       (!length || pvm_upkbyte(must_alloc(buffer_extend(answer, (size_t)length)), length, 1) >= 0);
}

bool host_ask(struct host *host, const char *folder, enum question question, uint64_t number, struct buffer *answer)
{
	answer->length = 0;
	if (!host->courier)
		host->courier = spawn_on(host, folder);
	if (host->courier > 0 && !exchange(host->courier, question, number, answer))
		host->courier = -1;
	return host->courier > 0;
}

/* By the quickest of several round trips. */
void host_compare_clock(struct host *host, const char *folder)
{
	uint64_t own_clock = clock_start();
	struct clock_answer best = {.clock = own_clock};
	struct buffer answer = {0};
	int64_t quickest = INT64_MAX, middle = 0;
	for (int i = 0; i < ROUND_TRIPS; i++) {
		int64_t before = clock_ticks();
		if (!host_ask(host, folder, ASK_CLOCK, 0, &answer) || answer.length != sizeof best)
			break;
		int64_t trip = clock_ticks() - before;
		if (trip < quickest) {
			quickest = trip;
			middle = before + trip / 2;
			memcpy(&best, answer.data, sizeof best);
		}
	}
	buffer_free(&answer);
	if (best.clock != own_clock)
		add_note(folder, "compared %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", best.clock,
			 best.reading.ticks, best.reading.nanoseconds, best.reading.wall, middle);
}

static bool store(const struct buffer *answer, const char *folder)
{
	static struct parcel parcel;
	if (answer->length < offsetof(struct parcel, bytes) || answer->length > sizeof parcel)
		return false;
	memcpy(&parcel, answer->data, answer->length);
	return parcel_size(&parcel) == answer->length && parcel_store(&parcel, (void *)folder);
}

void host_fetch(struct host *host, const char *folder)
{
	struct buffer answer = {0};
	bool whole = host_ask(host, folder, ASK_PARTS, 0, &answer);
	while (whole && answer.length)
		whole = store(&answer, folder) && host_ask(host, folder, ASK_MORE, 0, &answer);
	if (whole)
		host_ask(host, folder, ASK_REMOVE, 0, &answer);
	else
		add_note(
			folder,
			"trouble nothing more could be fetched from %s; if aimsfs is installed there, its parts are in %s\n",
			host->name, folder);
	buffer_free(&answer);
}

/* Waiting for it keeps it out of the list of tasks that the program may ask for next. */
void host_leave(struct host *host)
{
	if (host->courier > 0 && pvm_notify(PvmTaskExit, ASK_LEAVE, 1, &host->courier) >= 0 &&
	    pvm_psend(host->courier, ASK_LEAVE, "", 0, PVM_BYTE) >= 0)
		pvm_trecv(-1, ASK_LEAVE, &(struct timeval){.tv_sec = PATIENCE_SECONDS});
}

#include "filters/text/meter.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "filters/text/ticker.h"
#include "monitor/trace/event/event.h"

static _Thread_local struct {
	struct ticker *ticker;
	struct meter meter;
	struct progress_notice notice;
} shown;

static const struct progress_notice *_Atomic titled; /* for the signal handler */

int64_t meter_now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

unsigned meter_percent(uint64_t done, uint64_t total)
{
	return total ? (unsigned)(100.0 * (double)LESSER(done, total) / (double)total) : 0;
}

static void advance(void *context, uint64_t done, uint64_t total)
{
	struct meter *meter = context;
	meter->pass += done < meter->done;
	meter->done = done;
	meter->percent = meter_percent(done, total);
	meter->is_told = true;
}

void meter_start(struct meter *meter)
{
	*meter = (struct meter){.began = meter_now(), .pass = 1};
	progress_watch(advance, meter);
}

int64_t meter_age(const struct meter *meter)
{
	return meter_now() - meter->began;
}

bool meter_describe(const struct meter *meter, char *text, size_t size)
{
	long long seconds = meter_age(meter) / SECOND;
	snprintf(text, size, "%lld s, pass %u, %u%%", seconds, meter->pass, meter->percent);
	return seconds > 0;
}

static void restore_title_and_die(int number)
{
	const struct progress_notice *notice = titled;
	if (notice && notice->place == NOTICE_IN_TITLE)
		(void)!write(STDERR_FILENO, TITLE_RESTORE, sizeof TITLE_RESTORE - 1);
	raise(number);
}

/* A long pipeline often ends by Ctrl-C or by `head`, and a title would outlast it. */
static void guard_title(const struct progress_notice *notice)
{
	static const int endings[] = {SIGINT, SIGPIPE, SIGTERM};
	const struct sigaction guard = {.sa_handler = restore_title_and_die, .sa_flags = SA_RESETHAND};
	titled = notice;
	for (size_t i = 0; i < COUNT(endings); i++) {
		struct sigaction present;
		if (sigaction(endings[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
			sigaction(endings[i], &guard, NULL);
	}
}

static int open_terminal(void *notice, enum notice_place place)
{
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return -1;
	if (place == NOTICE_IN_TITLE)
		guard_title(notice);
	return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
}

void meter_show(const char *label)
{
	meter_hide();
	if (!isatty(STDERR_FILENO))
		return;
	meter_start(&shown.meter);
	shown.notice = (struct progress_notice){word_text(word_of(label)), &shown.meter, open_terminal,
						.context = &shown.notice};
	shown.ticker = ticker_start();
	ticker_add(shown.ticker, &shown.notice);
}

void meter_hide(void)
{
	progress_watch(NULL, NULL);
	if (!shown.ticker)
		return;
	ticker_remove(shown.ticker, &shown.notice);
	ticker_stop(shown.ticker);
	shown.ticker = NULL;
	titled = NULL;
}

static int give_way_and_drain(void *context, const char *bytes, size_t length)
{
	if (shown.ticker)
		ticker_give_way(shown.ticker, &shown.notice);
	int result = sink_on(STDOUT_FILENO).drain(context, bytes, length);
	shown.notice.output_at = meter_now();
	return result;
}

/* What goes to a terminal, a pipe or a socket may be printed where the meter is. */
struct sink meter_output(void)
{
	struct sink sink = sink_on(STDOUT_FILENO);
	struct stat status;
	if (fstat(STDOUT_FILENO, &status) < 0 || !(S_ISREG(status.st_mode) || S_ISCHR(status.st_mode)) ||
	    isatty(STDOUT_FILENO))
		sink.drain = give_way_and_drain;
	return sink;
}

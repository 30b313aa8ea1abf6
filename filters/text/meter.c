#include "filters/text/meter.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "monitor/trace/event/event.h"

#define ERASE_LINE "\r\033[K"

static _Thread_local struct {
	struct meter meter;
	const char *label;
	int64_t drawn; /* when, or 0 */
} terminal;

int64_t meter_now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static void advance(void *context, uint64_t done, uint64_t total)
{
	struct meter *meter = context;
	meter->pass += done < meter->done;
	meter->done = done;
	meter->percent = total ? (unsigned)(100.0 * (double)LESSER(done, total) / (double)total) : 0;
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

static void draw(void *meter, uint64_t done, uint64_t total)
{
	char text[64];
	advance(meter, done, total);
	if (meter_now() - terminal.drawn < SECOND / 4 || !meter_describe(meter, text, sizeof text) ||
	    tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	terminal.drawn = meter_now();
	fprintf(stderr, ERASE_LINE "%.48s: %s", terminal.label, text);
}

void meter_show(const char *label)
{
	meter_hide();
	if (!isatty(STDERR_FILENO))
		return;
	terminal.label = word_token(word_of(label));
	meter_start(&terminal.meter);
	progress_watch(draw, &terminal.meter);
}

void meter_hide(void)
{
	progress_watch(NULL, NULL);
	if (terminal.drawn)
		fputs(ERASE_LINE, stderr);
	terminal.drawn = 0;
}

static int hide_and_drain(void *context, const char *bytes, size_t length)
{
	meter_hide();
	return sink_on(STDOUT_FILENO).drain(context, bytes, length);
}

struct sink meter_output(void)
{
	struct sink sink = sink_on(STDOUT_FILENO);
	struct stat status;
	if (fstat(STDOUT_FILENO, &status) < 0 || !S_ISREG(status.st_mode))
		sink.drain = hide_and_drain;
	return sink;
}

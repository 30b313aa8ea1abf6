#include "fs/mount/reading.h"

#include <stdlib.h>

#include "fs/mount/requester.h"
#include "monitor/base/decimal.h"

struct reading {
	struct ticker *ticker;
	pid_t reader;
	uint64_t size;
	_Atomic int64_t latest; /* the time of the last read */
	struct meter meter;
	struct progress_notice notice;
};

static bool has_paused(const struct reading *reading, int64_t now)
{
	return now - reading->latest > SECOND;
}

static int open_terminal(void *context, enum notice_place place)
{
	(void)place;
	const struct reading *reading = context;
	bool is_long = reading->latest - reading->meter.began >= SECOND;
	return is_long && !has_paused(reading, meter_now()) ? requester_terminal(reading->reader) : -1;
}

struct reading *reading_begin(struct ticker *ticker, pid_t reader, const char *path, uint64_t size)
{
	struct reading *reading = allocate(1, sizeof *reading);
	*reading =
		(struct reading){ticker, reader, size, .meter = {.pass = 1, .is_told = true},
				 .notice = {path, &reading->meter, open_terminal, reading, .output_at = OUTPUT_FLOWS}};
	ticker_add(ticker, &reading->notice);
	return reading;
}

void reading_advance(struct reading *reading, uint64_t offset)
{
	if (!reading)
		return;
	int64_t now = meter_now();
	if (has_paused(reading, now))
		reading->meter.began = now;
	reading->latest = now;
	reading->meter.percent = meter_percent(offset, reading->size);
}

void reading_end(struct reading *reading)
{
	if (reading)
		ticker_remove(reading->ticker, &reading->notice);
	free(reading);
}

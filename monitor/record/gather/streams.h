/* Reads the records of a part's stream, which monitor/part/stream.h describes. */
#pragma once

#include "monitor/base/varint.h"
#include "monitor/part/stream.h"
#include "monitor/record/gather/run.h"

enum { STREAM_WINDOW_BYTES = 32 << 10 };

/* A damaged count gives no time that would overflow a sum. */
static inline int64_t nanoseconds_of(uint64_t periods, uint64_t period)
{
	return (int64_t)(periods * period % (TIME_MAX >> 16));
}

struct stream_reader {
	uint64_t offset, end; /* of the next record, and of the last */
	int fd;
	int64_t time;
	struct input input;
	struct recent recent;
	uint8_t window[STREAM_WINDOW_BYTES];
};

/* Starts at an offset where a RECORD_THREAD is. A stream that is missing is empty. */
struct stream_reader *stream_reader_open(const struct part *, int stream, uint64_t offset, uint64_t end);

/* False at the end, or where the stream is damaged. */
bool stream_reader_next(struct stream_reader *, struct stream_record *);

void stream_reader_close(struct stream_reader *);

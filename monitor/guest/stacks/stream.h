/* Writes a stream, as monitor/part/stream.h describes it. Only its own thread may, also in a signal handler, but not
 * while the thread is in here already. Its files are made when the first path or sample comes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "monitor/part/part.h"
#include "monitor/part/stream.h"

/* Zeroed is ready. */
struct stream {
	struct recent *recent;
	int number;
	int64_t time;
	struct clock_reading birth;
	uint64_t thinned; /* its bytes when it was last written anew */
	bool is_stopped;
	uint64_t period;
	int track;		      /* the thread's, plus one */
	bool told_thread, told_track; /* in a record */
};

/* What follows is of another thread. */
void stream_begin_thread(struct stream *, uint64_t period);

/* A timed record's first field is its time in ticks. False if the stream can take no more. */
bool stream_put(struct stream *, enum record_kind, const uint64_t fields[RECORD_FIELDS], const char *text);

#define STREAM_PUT(stream, kind, ...) stream_put(stream, kind, (const uint64_t[RECORD_FIELDS]){__VA_ARGS__}, NULL)

/* Puts these in place of all its records. */
bool stream_replace(struct stream *, const void *records, size_t length);

/* Tells the number of the thread's track. */
void stream_set_track(struct stream *, int thread);

/* In a forked child: the parent's file must not be written. */
void stream_forget(struct stream *);

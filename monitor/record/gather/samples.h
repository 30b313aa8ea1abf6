/* A part's samples and readings of memory as events, thread after thread. */
#pragma once

#include "monitor/record/gather/translate.h"

/* A place among a thread's samples. Zeroed is their start. */
struct sample_mark {
	int32_t stream;
	uint64_t offset; /* just after the record before */
	int64_t time;
	uint64_t period, piece;
};

struct samples {
	int64_t next_ticks; /* INT64_MAX after the thread's last */
	struct translator *translator;
	int32_t thread, stream;
	size_t stretch;			/* the next */
	struct sample_mark mark, after; /* of the next sample, and of the record after its own */
	struct stream_reader *reader;
	uint64_t period;
	uint64_t faults, repeat; /* of the next sample. It is the sum of a gap's if it has the latter. */
	bool in_region;
	struct stream_record record;
	uint64_t pieces, piece; /* that the record gives, and the next of them */
	struct map prepared, sums;
};

void samples_open(struct samples *, struct translator *);

/* The threads must come in order. */
void samples_begin_thread(struct samples *, int32_t thread, struct sample_mark from);

/* The one at `next_ticks`. False if it has been lost with its path. */
bool samples_take(struct samples *, struct event *);

/* Takes it into a sum instead. False, and it stays, if it is a reading of memory. */
bool samples_fold(struct samples *);

/* Gives the sums to `put`, without thread and time, and forgets them. Stops with -1 if `put` returns -1. */
int samples_put_sums(struct samples *, int (*put)(struct event *, void *), void *context);

void samples_close(struct samples *);

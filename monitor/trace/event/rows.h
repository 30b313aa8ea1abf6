/* Many events of one thread at once. Programs loop, so each is one of a few models but for its times and values, and
 * what depends on the model alone is worked out once. */
#pragma once

#include <string.h>

#include "monitor/trace/event/event.h"

/* No rows span more, so that no sum of their durations overflows. */
#define ROWS_SPAN_MAX (1LL << 46)

#define ROW_KINDS \
	(KIND_BIT(KIND_CALL) | KIND_BIT(KIND_SEND) | KIND_BIT(KIND_POST) | KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE) | \
	 KIND_BIT(KIND_COLL) | KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC) | KIND_BIT(KIND_IO) | \
	 KIND_BIT(KIND_FLUSH) | KIND_BIT(KIND_MARK))

struct event_rows {
	const struct event *models;
	size_t model_count, count;
	const uint16_t *model_of;
	const int64_t *times, *durs;	 /* the times are in order, and nothing is negative */
	int64_t (*values)[EVENT_VALUES]; /* set only where the model has values; may be NULL if none has */
};

static inline struct event row_event(const struct event_rows *rows, size_t row)
{
	struct event event = rows->models[rows->model_of[row]];
	event.time = rows->times[row];
	event.dur = rows->durs[row];
	if (event.value_count)
		memcpy(event.values, rows->values[row], sizeof event.values);
	return event;
}

static inline void rows_skip(struct event_rows *rows, size_t count)
{
	rows->count -= count;
	rows->model_of += count;
	rows->times += count;
	rows->durs += count;
	rows->values = rows->values ? rows->values + count : NULL;
}

/* The rows of one model. */
struct model_sum {
	uint32_t model, count;
	uint32_t first, last; /* rows */
	int64_t time, min, max;
};

struct row_sums {
	const struct model_sum *all; /* in the order of their first rows */
	size_t count;
	int64_t reach;	 /* the latest end */
	bool calls_nest; /* false only if each call begins after those before it have ended */
};

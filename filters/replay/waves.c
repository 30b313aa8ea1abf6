#include "filters/replay/waves.h"

#include <stdlib.h>

#include "filters/calls.h"
#include "filters/memo.h"
#include "filters/views/cut.h"
#include "monitor/trace/attrs.h"
#include "monitor/trace/map.h"
#include "monitor/trace/scan.h"

enum sort { FULL_ROUNDS, LAST_ROUND, ARRIVALS, MISSED };

struct counter {
	struct counter_key {
		const struct ident *comm;
		const struct word *name;
		int64_t size;
		int32_t sort, node;
		uint64_t round;
	} key;
	uint64_t value;
};

struct waves {
	struct map counters;
};

static struct counter_key key_of(const struct event *event, enum sort sort, uint64_t round)
{
	int32_t node = sort == LAST_ROUND || sort == MISSED ? event->node : NONE;
	return (struct counter_key){event->comm, event->name, attrs_number(event, "size", 0), sort, node, round};
}

/* Good until the next. */
static struct counter *counter_of(struct waves *waves, const struct event *event, enum sort sort, uint64_t round)
{
	struct counter_key key = key_of(event, sort, round);
	return map_get(&waves->counters, &key);
}

static void arrive(struct waves *waves, const struct event *event)
{
	uint64_t full = counter_of(waves, event, FULL_ROUNDS, 0)->value;
	uint64_t last = counter_of(waves, event, LAST_ROUND, 0)->value, round = GREATER(full, last) + 1;
	counter_of(waves, event, LAST_ROUND, 0)->value = round;
	if (full > last)
		counter_of(waves, event, MISSED, last)->value = full - last;
	struct counter *arrivals = counter_of(waves, event, ARRIVALS, round);
	if ((int64_t)++arrivals->value < arrivals->key.size)
		return;
	map_remove(&waves->counters, arrivals);
	counter_of(waves, event, FULL_ROUNDS, 0)->value = round;
}

static void free_waves(void *waves)
{
	map_free(&((struct waves *)waves)->counters);
	free(waves);
}

static void *find_waves(struct trace *trace)
{
	struct waves *waves = allocate(1, sizeof *waves);
	waves->counters = (struct map)MAP_OF(struct counter);
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_COLL), .quiet = true});
	for (const struct event *event; (event = scan_next(scan));)
		if (call_type(event->name).pvm && !event_is_cut(event) && attrs_number(event, "size", 0) > 0)
			arrive(waves, event);
	if (scan_close(scan) == 0)
		return waves;
	free_waves(waves);
	return NULL;
}

const struct waves *waves_of(struct trace *trace)
{
	static const struct memo memo = {find_waves, free_waves};
	return memo_get(trace, &memo);
}

uint64_t waves_missed(const struct waves *waves, const struct event *event, uint64_t last)
{
	struct counter_key key = key_of(event, MISSED, last);
	const struct counter *missed = map_find(&waves->counters, &key);
	return missed ? missed->value : 0;
}

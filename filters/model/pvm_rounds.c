#include "filters/model/pvm_rounds.h"

#include <stdlib.h>

#include "filters/model/calls.h"
#include "filters/model/memo.h"
#include "monitor/base/map.h"
#include "monitor/trace/scan.h"

enum { ROUNDS_A_SKIP_MAX = 1 << 16 }; /* they are followed one by one */

enum sort { FULL_ROUNDS, LAST_ROUND, ARRIVALS, MISSED };

struct round_counter {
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

static struct counter_key key_of(const struct sequence *group, int32_t node, enum sort sort, uint64_t round)
{
	return (struct counter_key){group->comm ?: ident_of("world"),
				    group->name,
				    group->number,
				    sort,
				    sort == LAST_ROUND || sort == MISSED ? node : NONE,
				    round};
}

/* Good until the next. */
static struct round_counter *counter_at(struct waves *waves, struct counter_key key)
{
	return map_get(&waves->counters, &key);
}

static uint64_t value_at(const struct waves *waves, struct counter_key key)
{
	const struct round_counter *counter = map_find(&waves->counters, &key);
	return counter ? counter->value : 0;
}

static void arrive(struct waves *waves, const struct sequence *group, int32_t node)
{
	uint64_t full = value_at(waves, key_of(group, node, FULL_ROUNDS, 0));
	uint64_t last = value_at(waves, key_of(group, node, LAST_ROUND, 0)), round = GREATER(full, last) + 1;
	counter_at(waves, key_of(group, node, LAST_ROUND, 0))->value = round;
	if (full > last)
		counter_at(waves, key_of(group, node, MISSED, last))->value = full - last;
	struct round_counter *arrivals = counter_at(waves, key_of(group, node, ARRIVALS, round));
	if ((int64_t)++arrivals->value < arrivals->key.size)
		return;
	map_remove(&waves->counters, arrivals);
	counter_at(waves, key_of(group, node, FULL_ROUNDS, 0))->value = round;
}

bool waves_include(const struct sequence *sequence)
{
	return sequence->variant == VARIANT_SIZE && sequence->number > 0 && call_type(sequence->name).pvm;
}

void waves_free(void *waves)
{
	if (waves)
		map_free(&((struct waves *)waves)->counters);
	free(waves);
}

struct waves *waves_before(struct trace *trace, struct window window)
{
	struct waves *waves = allocate(1, sizeof *waves);
	waves->counters = (struct map)MAP_OF(struct round_counter);
	struct selection collectives = {.kinds = KIND_BIT(KIND_COLL) | KIND_BIT(KIND_SKIP),
					.until = window_latest_start(window, trace),
					.quiet = true};
	struct scan *scan = scan_open(trace, collectives);
	for (const struct event *event; (event = scan_next(scan));) {
		struct sequence group;
		int64_t count =
			event->time < window_on(window, trace, event->node).from ? sequence_of(event, &group) : 0;
		for (count = LESSER(count, ROUNDS_A_SKIP_MAX); count && waves_include(&group); count--)
			arrive(waves, &group, event->node);
	}
	if (scan_close(scan) == 0)
		return waves;
	waves_free(waves);
	return NULL;
}

static void *find_waves(struct trace *trace)
{
	return waves_before(trace, (struct window){.from = TIME_MAX});
}

REMEMBERED(const struct waves, waves_of, find_waves, waves_free)

uint64_t waves_missed(const struct waves *waves, const struct sequence *group, int32_t node, uint64_t last)
{
	return value_at(waves, key_of(group, node, MISSED, last));
}

int64_t waves_lead(const struct waves *waves, const struct sequence *group, int32_t node)
{
	return (int64_t)(value_at(waves, key_of(group, node, LAST_ROUND, 0)) -
			 value_at(waves, key_of(group, node, FULL_ROUNDS, 0)));
}

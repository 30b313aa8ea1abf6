#include "filters/views/rounds.h"

#include <stdlib.h>

#include "filters/calls.h"
#include "filters/views/cut.h"
#include "monitor/trace/map.h"

/* Collectives that share one order. Counts are from the start of the epoch, a moment when all members were level. */
struct series {
	struct series_key {
		const struct ident *comm;
		int64_t plan;
	} key;
	int64_t epoch, most;
	int64_t busy_until; /* the latest exit so far */
	int64_t loose;	    /* members whose latest collective did not wait for all */
	int64_t missing;    /* in a PVM group, whose members come and go: those that the present round still lacks */
};

struct part {
	struct part_key {
		struct series_key series;
		int64_t node;
	} key;
	int64_t epoch, count;
	bool loose;
};

struct rounds {
	bool counted;
	const struct ident *world;
	struct map series, parts;
	struct event call; /* a `coll` line follows its call directly */
};

struct rounds *rounds_open(bool counted)
{
	struct rounds *rounds = allocate(1, sizeof *rounds);
	*rounds = (struct rounds){.counted = counted,
				  .world = ident_of("world"),
				  .series = MAP_OF(struct series),
				  .parts = MAP_OF(struct part)};
	return rounds;
}

static struct series_key key_of(const struct rounds *rounds, const struct event *coll)
{
	return (struct series_key){coll->comm ?: rounds->world, attrs_number(coll, "plan", NONE)};
}

static struct part *part_of(struct rounds *rounds, const struct series *series, int32_t node)
{
	struct part *part = map_get(&rounds->parts, &(struct part_key){series->key, node});
	if (part->epoch != series->epoch)
		part->count = 0;
	part->epoch = series->epoch;
	return part;
}

static bool waits_for_all(const struct event *coll)
{
	struct call_type type = call_type(coll->name);
	return !type.nonblocking &&
	       (type.shape == SHAPE_BARRIER || (type.shape == SHAPE_ALL_TO_ALL && coll->bytes > 0));
}

/* If each member has left a collective that waits for all, and has entered no other, then all are level. */
static void look_for_level(struct rounds *rounds, struct series *series, const struct event *coll)
{
	if (!series->loose && series->busy_until <= coll->time) {
		series->epoch++;
		series->most = series->missing = 0;
	}
	const struct event *call = &rounds->call;
	bool follows = call->node == coll->node && call->thread == coll->thread && call->time == coll->time;
	bool loose = !follows || !waits_for_all(coll);
	struct part *part = part_of(rounds, series, coll->node);
	series->loose += loose - part->loose;
	part->loose = loose;
	if (follows)
		series->busy_until = GREATER(series->busy_until, event_end(call));
}

void rounds_count(struct rounds *rounds, const struct event *event)
{
	if (event->kind == KIND_CALL)
		rounds->call = *event;
	if (event->kind != KIND_COLL || event_is_cut(event))
		return;
	struct series_key key = key_of(rounds, event);
	struct series *series = map_get(&rounds->series, &key);
	if (!rounds->counted)
		look_for_level(rounds, series, event);
	int64_t size = attrs_number(event, "size", 0);
	if (size > 0) {
		series->missing = (series->missing ?: size) - 1;
		return;
	}
	int64_t count = ++part_of(rounds, series, event->node)->count;
	series->most = GREATER(series->most, count);
}

bool rounds_cross(struct rounds *rounds, const struct event *event)
{
	struct series_key key = key_of(rounds, event);
	struct series *series = map_find(&rounds->series, &key);
	if (!series || event_is_cut(event))
		return false;
	if (attrs_number(event, "size", 0) > 0)
		return series->missing > 0 && series->missing--;
	return part_of(rounds, series, event->node)->count++ < series->most;
}

void rounds_close(struct rounds *rounds)
{
	map_free(&rounds->series);
	map_free(&rounds->parts);
	free(rounds);
}

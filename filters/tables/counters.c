/* tally/counters. A reading comes just before each boundary, so what a counter has gained since the thread's last
 * reading belongs to the spans that are open. */
#include "filters/model/spans.h"
#include "filters/tables/inside.h"
#include "monitor/base/map.h"
#include "monitor/trace/event/attrs.h"

struct counter_gain {
	struct {
		const struct word *name, *counter;
	} key;
	uint64_t self, inclusive;
	uint64_t reading; /* the last that it got, so that a recursive region counts once */
};

struct latest_count {
	const struct word *key;
	int64_t value;
	bool known;
};

struct counting {
	const struct word *counters;
	struct map gains, latest;
	struct buffer open; /* of names */
	uint64_t readings;
};

static void on_thread(void *context, const struct track *track, int64_t start, int64_t end)
{
	(void)track, (void)start, (void)end;
	map_free(&((struct counting *)context)->latest);
}

static void on_open(void *context, struct span *span, const struct span *outer)
{
	(void)outer;
	*BUFFER_PUSH(&((struct counting *)context)->open, const struct word *) = span->event.name;
}

static void on_close(void *context, const struct span *span, const struct span *outer)
{
	(void)span, (void)outer;
	((struct counting *)context)->open.length -= sizeof(const struct word *);
}

static void share_out(struct counting *counting, const struct word *counter, uint64_t gained)
{
	const struct word **open = BUFFER_ITEMS(&counting->open, const struct word *);
	size_t depth = BUFFER_COUNT(&counting->open, const struct word *);
	counting->readings++;
	for (size_t i = 0; i < GREATER(depth, 1); i++) {
		struct counter_gain *gain =
			map_get(&counting->gains, &(struct counter_gain){.key = {depth ? open[i] : NULL, counter}});
		gain->self += i + 1 >= depth ? gained : 0;
		gain->inclusive += gain->reading != counting->readings ? gained : 0;
		gain->reading = counting->readings;
	}
}

static void on_moment(void *context, const struct event *event)
{
	struct counting *counting = context;
	if (event->kind != KIND_COUNT || event->name != counting->counters)
		return;
	for (struct attr attr = {0}; attrs_next(event, &attr);) {
		if (attr.token)
			continue;
		const struct word *counter = word_of_token(attr.key, attr.key_length);
		struct latest_count *latest = map_get(&counting->latest, &counter);
		if (latest->known)
			share_out(counting, counter, (uint64_t)attr.number - (uint64_t)latest->value);
		*latest = (struct latest_count){counter, attr.number, true};
	}
}

static int by_counter(const void *a, const void *b)
{
	const struct counter_gain *x = a, *y = b;
	if (x->key.counter != y->key.counter)
		return word_compare(x->key.counter, y->key.counter);
	return x->self != y->self ? ORDER(y->self, x->self) : word_compare(x->key.name, y->key.name);
}

int counters_table(struct trace *trace, struct table *table)
{
	struct counting counting = {
		word_of("counters"), MAP_OF(struct counter_gain), MAP_OF(struct latest_count), {0}, 0};
	struct span_visitor visitor = {on_thread, on_open, on_close, on_moment, &counting, NULL};
	int result = 0;
	for (size_t i = 0; result == 0 && trace->kinds & KIND_BIT(KIND_COUNT) && i < trace->node_count; i++)
		result = spans_walk(trace, &trace->nodes[i], 0, TIME_MAX, &visitor);
	map_sort(&counting.gains, by_counter);
	table_begin(table, TABLE_ALIGNED, "name counter self inclusive");
	MAP_EACH (&counting.gains, struct counter_gain, gain) {
		table_word(table, gain->key.name);
		table_word(table, gain->key.counter);
		table_integer(table, (int64_t)gain->self);
		table_integer(table, (int64_t)gain->inclusive);
	}
	map_free(&counting.gains);
	map_free(&counting.latest);
	buffer_free(&counting.open);
	return result;
}

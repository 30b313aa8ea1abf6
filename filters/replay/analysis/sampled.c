/* Lays each track's samples over its stretches.
 *
 * Samples come with the kernel's tick, so in a step of 16 ms they may hit the same four spots every time. Counting them
 * would then make a routine of 6 ms one of 4 or 8. So a stretch is cut into slices, each slice weighs the same however
 * often it was hit, and one that never was goes to its nearest neighbour.
 * No slice is shorter than a sample's delay, since most of that passes before it reads the clock. */
#include <math.h>
#include <stdlib.h>

#include "filters/replay/analysis/routines.h"
#include "monitor/trace/scan.h"

enum {
	SLICES = 32,
	SLICED_MIN = 48, /* fewer samples leave slices empty by chance, and are just counted */
};

/* One node's shorter or longer stretches of some code. */
struct stretch_class {
	struct cost_key key;
	int64_t stretches, time, samples;
	int64_t bar;	 /* a stretch that passes it is one of the longer */
	struct cost off; /* time off the processor is measured, and where its samples lie means little */
	int64_t hits[SLICES];
	uint32_t joined; /* so many slices count as one */
	double weights[SLICES], weight, gap;
};

struct sample_cell {
	struct cell_key {
		uint32_t class, slice;
		const struct stack_frame *path;
	} key;
	int64_t samples;
	double time;
};

struct sampling {
	const struct graph *graph;
	struct map means; /* of struct cost: this rank's computing, by node and code */
	struct map classes, cells;
	struct activity_classes {
		int32_t node;	    /* plus one, for which the rest holds */
		int64_t bar, gap;   /* a stretch that is shorter than the latter is not counted */
		uint32_t places[2]; /* in `classes`, plus one */
	} * of_activity;
	struct map *rows;
};

static struct stretch_class *class_at(const struct sampling *sampling, size_t place)
{
	return BUFFER_ITEMS(&sampling->classes.items, struct stretch_class) + place;
}

static __attribute__((noinline)) void meet_activity(struct sampling *sampling, int32_t node, const struct record *point)
{
	struct cost_key key = {node, USE_COMPUTING, .code = point_activity(sampling->graph, point)->key.code};
	const struct cost *all = map_find(&sampling->means, &key);
	struct cost sum = all ? *all : (struct cost){0};
	int64_t awake = sum.time - sum.slept;
	sampling->of_activity[point->activity] = (struct activity_classes){
		node + 1, SAMPLE_DELAY_NANOSECONDS + awake / GREATER(sum.count - sum.direct, 1),
		.gap = sum.direct ? awake / GREATER(sum.count, 1) / GAP_SHARE : 0};
}

static __attribute__((noinline)) uint32_t add_class(struct sampling *sampling, int32_t node, const struct record *point,
						    uint16_t pattern)
{
	struct cost_key key = {node, USE_COMPUTING, pattern, .code = point_activity(sampling->graph, point)->key.code};
	struct stretch_class *class = map_get(&sampling->classes, &key);
	class->bar = sampling->of_activity[point->activity].bar;
	return (uint32_t)(class - class_at(sampling, 0));
}

static inline uint32_t class_of(struct sampling *sampling, int32_t node, const struct record *point)
{
	struct activity_classes *known = &sampling->of_activity[point->activity];
	if (UNLIKELY(known->node != node + 1))
		meet_activity(sampling, node, point);
	uint16_t pattern = point->time - point->since > known->bar ? STRETCHES_LONGER : STRETCHES_SHORTER;
	if (UNLIKELY(!known->places[pattern]))
		known->places[pattern] = add_class(sampling, node, point, pattern) + 1;
	return known->places[pattern] - 1;
}

static void take_sample(struct sampling *sampling, uint32_t place, const struct record *point,
			const struct event *sample)
{
	const struct stack_frame *path = path_of(&sampling->graph->paths, sample);
	if (!path || !sample_is_outside(sample) || sample->time < point->since)
		return;
	if (path->routine == word_of(ROUTINE_OFF_CPU)) {
		struct cost *off = &class_at(sampling, place)->off;
		cost_merge(off, &(struct cost){.count = 1, .time = sample_time(sample)});
		off->key.path = path;
		return;
	}
	int64_t slice = LESSER(time_share(SLICES, sample->time - point->since, point->time - point->since), SLICES - 1);
	struct sample_cell *cell = map_get(&sampling->cells, &(struct cell_key){place, (uint32_t)slice, path});
	cell->samples++;
	cell->time += (double)sample_time(sample);
	class_at(sampling, place)->hits[slice]++;
	class_at(sampling, place)->samples++;
}

static bool ends_computing(const void *graph, const struct record *form)
{
	return form->type == RECORD_POINT && point_activity(graph, form)->key.use == USE_COMPUTING;
}

static int sample_track(struct sampling *sampling, size_t index)
{
	const struct graph *graph = sampling->graph;
	const struct track *track = track_at(&graph->partition, index);
	struct scan *scan =
		scan_open(graph->partition.trace,
			  (struct selection){.track = track, .kinds = KIND_BIT(KIND_SAMPLE), .quiet = true});
	const struct event *sample = scan_next(scan);
	const struct sieve computing = {ends_computing, graph};
	struct cursor cursor = cursor_open(graph->tapes, index, FORWARD, &computing);
	for (struct step step; cursor_next(&cursor, &step);) {
		const struct record *point = step.point;
		if (point->time == point->since)
			continue;
		uint32_t place = class_of(sampling, track->node, point);
		class_at(sampling, place)->stretches +=
			point->time - point->since >= sampling->of_activity[point->activity].gap;
		class_at(sampling, place)->time =
			capped_sum(class_at(sampling, place)->time, point->time - point->since);
		for (; sample && sample->time <= point->time; sample = scan_next(scan))
			take_sample(sampling, place, point, sample);
	}
	return cursor_close(&cursor) | scan_close(scan);
}

/* Returns how many are left. */
static int join_slices(struct stretch_class *class)
{
	int slices = SLICES;
	while (slices > 1 && class->time / GREATER(class->stretches, 1) / slices < SAMPLE_DELAY_NANOSECONDS) {
		slices /= 2;
		for (int slice = 0; slice < slices; slice++)
			class->hits[slice] = class->hits[2 * slice] + class->hits[2 * slice + 1];
	}
	class->joined = (uint32_t)(SLICES / slices);
	return slices;
}

/* Gives each slice the weight of one sample in it. */
static void weigh_slices(struct stretch_class *class)
{
	int widest = 0, slices = join_slices(class);
	for (int slice = 0, last = -1; slice <= slices; slice++) {
		if (slice < slices && !class->hits[slice])
			continue;
		double empty = slice - last - 1;
		if (last >= 0)
			class->weights[last] += slice < slices ? empty / 2 : empty;
		if (slice < slices)
			class->weights[slice] = 1 + (last >= 0 ? empty / 2 : empty);
		widest = GREATER(widest, slice - last - 1);
		last = slice;
	}
	for (int slice = 0; slice < slices; slice++)
		class->weights[slice] = class->samples < SLICED_MIN
						? 1
						: class->weights[slice] / (double)GREATER(class->hits[slice], 1);
	/* The widest gap that chance leaves is no news: the margin for chance has it. */
	double samples = (double)GREATER(class->samples, 1);
	class->gap = fmax((double)widest / slices - log(samples + 1) / (samples + 1), 0);
}

static void add_time_off(struct sampling *sampling, struct stretch_class *class)
{
	struct cost row = {class->key, class->off.count, .time = LESSER(class->off.time, class->time)};
	row.key.path = class->off.key.path;
	class->time -= row.time;
	if (row.count)
		cost_add(sampling->rows, &row);
}

/* A class's time is dealt out to the last nanosecond. */
static void add_node(struct sampling *sampling)
{
	MAP_EACH (&sampling->classes, struct stretch_class, class) {
		add_time_off(sampling, class);
		weigh_slices(class);
	}
	MAP_EACH (&sampling->cells, struct sample_cell, cell) {
		struct stretch_class *class = class_at(sampling, cell->key.class);
		class->weight += cell->time *= class->weights[cell->key.slice / class->joined];
	}
	MAP_EACH (&sampling->cells, struct sample_cell, cell) {
		struct stretch_class *class = class_at(sampling, cell->key.class);
		struct cost row = {class->key, cell->samples, .time = class->time};
		class->samples -= cell->samples;
		if (class->samples)
			row.time = cell->time > 0 ? (int64_t)((double)class->time * fmin(cell->time / class->weight, 1))
						  : 0;
		row.time = LESSER(row.time, class->time);
		row.direct = (int64_t)((double)row.time * class->gap);
		row.key.path = cell->key.path;
		class->time -= row.time;
		class->weight -= cell->time;
		cost_add(sampling->rows, &row);
	}
	MAP_EACH (&sampling->classes, struct stretch_class, class)
		cost_add(sampling->rows,
			 &(struct cost){class->key, class->stretches, .time = class->time, .worst.time = class->bar});
	map_free(&sampling->classes);
	map_free(&sampling->cells);
}

int sampled_pass(const struct graph *graph, const struct costs *spending, struct map *rows)
{
	const struct partition *partition = &graph->partition;
	if (!(partition->trace->kinds & KIND_BIT(KIND_SAMPLE)))
		return 0;
	struct sampling sampling = {graph,
				    MAP_OF(struct cost),
				    MAP_OF(struct stretch_class),
				    MAP_OF(struct sample_cell),
				    allocate(graph->activities.all.count, sizeof *sampling.of_activity),
				    rows};
	COSTS_EACH (spending, row)
		if (row->key.use == USE_COMPUTING && node_owner(partition, row->key.node) == partition->group->rank)
			cost_add(&sampling.means, row);
	int result = 0;
	for (size_t i = 0; i < partition->count && result == 0; i++) {
		result = sample_track(&sampling, i);
		if (i + 1 == partition->count || track_at(partition, i + 1)->node != track_at(partition, i)->node)
			add_node(&sampling);
		progress_of_nodes(partition->trace, i + 1, partition->count);
	}
	map_free(&sampling.means);
	free(sampling.of_activity);
	return result;
}

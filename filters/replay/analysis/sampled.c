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
	EARLY_SHARE = 8, /* of a stretch of mean length, that a wait after it must take */
	SLICED_MIN = 48, /* fewer samples leave slices empty by chance, and are just counted */
};

/* Added to the pattern of a piece, until the call that ends its whole shows whether that was early. */
enum { UNDECIDED = STRETCH_PATTERNS };

/* One node's stretches of some code, of one pattern. */
struct stretch_class {
	struct cost_key key;
	int64_t stretches, time, samples;
	int64_t ends;	 /* those of the stretches that are no mere pieces, cut off by a sleep or a call on a file */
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
	struct map undecided; /* cells likewise */
	bool in_pieces;
	struct activity_classes {
		int32_t node;	  /* plus one, for which the rest holds */
		int64_t bar, gap; /* a stretch that is shorter than the latter is not counted */
		uint32_t places[UNDECIDED + STRETCHES_LONGER + 1]; /* in `classes`, plus one */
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

static inline uint32_t class_of(struct sampling *sampling, int32_t node, const struct record *point, uint16_t pattern)
{
	uint32_t *place = &sampling->of_activity[point->activity].places[pattern];
	if (UNLIKELY(!*place))
		*place = add_class(sampling, node, point, pattern) + 1;
	return *place - 1;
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
	struct sample_cell *cell = map_get(sampling->in_pieces ? &sampling->undecided : &sampling->cells,
					   &(struct cell_key){place, (uint32_t)slice, path});
	cell->samples++;
	cell->time += (double)sample_time(sample);
}

static bool ends_computing(const void *graph, const struct record *form)
{
	return form->type == RECORD_POINT && point_activity(graph, form)->key.use == USE_COMPUTING;
}

struct track_samples {
	struct scan *scan;
	const struct event *next;
	int32_t node;
};

/* Moves the earlier pieces of the stretch that ends at the point to their classes. */
static void decide(struct sampling *sampling, int32_t node, const struct record *point, uint16_t early)
{
	uint32_t places[STRETCHES_LONGER + 1];
	for (int longer = STRETCHES_SHORTER; longer <= STRETCHES_LONGER; longer++) {
		uint32_t held = class_of(sampling, node, point, UNDECIDED | longer);
		places[longer] = class_of(sampling, node, point, early | longer);
		struct stretch_class *from = class_at(sampling, held), *to = class_at(sampling, places[longer]);
		to->stretches += from->stretches;
		to->time = capped_sum(to->time, from->time);
		cost_merge(&to->off, &from->off);
		to->off.key.path = to->off.key.path ?: from->off.key.path;
		from->stretches = from->time = 0;
		from->off = (struct cost){0};
	}
	MAP_EACH (&sampling->undecided, struct sample_cell, cell) {
		struct cell_key key = cell->key;
		key.class = places[class_at(sampling, key.class)->key.pattern & STRETCHES_LONGER];
		struct sample_cell *sum = map_get(&sampling->cells, &key);
		sum->samples += cell->samples;
		sum->time += cell->time;
	}
	if (sampling->undecided.count)
		map_free(&sampling->undecided);
}

/* `next` ends its track's next stretch of computing, or is NULL. */
static inline void take_stretch(struct sampling *sampling, struct track_samples *samples, const struct record *point,
				const struct record *next)
{
	struct activity_classes *known = &sampling->of_activity[point->activity];
	if (UNLIKELY(known->node != samples->node + 1))
		meet_activity(sampling, samples->node, point);
	int64_t length = point->time - point->since, pause = next ? next->since - point->time : 0;
	bool goes_on = point->flags & POINT_GOES_ON && next && next->activity == point->activity;
	uint16_t early = pause > SAMPLE_DELAY_NANOSECONDS + known->bar / EARLY_SHARE ? STRETCHES_EARLY : 0;
	if (UNLIKELY(sampling->in_pieces) && !goes_on)
		decide(sampling, samples->node, point, early);
	sampling->in_pieces = goes_on;
	if (!length && !(point->flags & POINT_RESUMES))
		return;
	uint32_t place =
		class_of(sampling, samples->node, point,
			 (length > known->bar ? STRETCHES_LONGER : STRETCHES_SHORTER) | (goes_on ? UNDECIDED : early));
	struct stretch_class *class = class_at(sampling, place);
	class->stretches += length && length >= known->gap;
	class->ends += !goes_on && (length >= known->gap || point->flags & POINT_RESUMES);
	class->time = capped_sum(class->time, length);
	for (; length && samples->next && samples->next->time <= point->time; samples->next = scan_next(samples->scan))
		take_sample(sampling, place, point, samples->next);
}

static int sample_track(struct sampling *sampling, size_t index)
{
	const struct graph *graph = sampling->graph;
	const struct track *track = track_at(&graph->partition, index);
	struct scan *scan =
		scan_open(graph->partition.trace,
			  (struct selection){.track = track, .kinds = KIND_BIT(KIND_SAMPLE), .quiet = true});
	struct track_samples samples = {scan, scan_next(scan), track->node};
	const struct sieve computing = {ends_computing, graph};
	struct cursor cursor = cursor_open(graph->tapes, index, FORWARD, &computing);
	struct record held = {0};
	for (struct step step; cursor_next(&cursor, &step); held = *step.point)
		take_stretch(sampling, &samples, &held, step.point);
	take_stretch(sampling, &samples, &held, NULL);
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
	MAP_EACH (&sampling->cells, struct sample_cell, cell) {
		class_at(sampling, cell->key.class)->hits[cell->key.slice] += cell->samples;
		class_at(sampling, cell->key.class)->samples += cell->samples;
	}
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
		if (class->ends || class->time)
			cost_add(sampling->rows, &(struct cost){class->key, class->stretches, class->time, class->ends,
								.worst.time = class->bar});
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
				    MAP_OF(struct sample_cell),
				    .of_activity = allocate(graph->activities.all.count, sizeof *sampling.of_activity),
				    .rows = rows};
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

#include "filters/model/step_samples.h"

#include <math.h>

#include "filters/model/calls.h"
#include "monitor/trace/event/sample.h"

enum { SIGMAS = 3 };

const struct word *sample_routine(const struct paths *paths, const struct event *sample)
{
	if (attrs_has(sample, ATTR_CALL) || strcmp(word_text(sample->name), "(monitor)") == 0)
		return NULL;
	const struct stack_frame *frame = frame_without(path_of(paths, sample), FRAME_RUNTIME);
	return frame ? frame->routine : sample->name;
}

static const struct word *routine_of(const struct paths *paths, const struct event *line)
{
	if (line->kind == KIND_SAMPLE)
		return sample_routine(paths, line);
	if (!call_is_io(call_type(line->name)) && !call_is_aside(call_type(line->name)))
		return NULL;
	const struct stack_frame *frame = frame_asking(path_of(paths, line));
	return frame ? frame->routine : line->name;
}

static void add_line(struct map *shares, const struct word *routine, uint64_t sets, const struct event *line)
{
	for (; sets; sets &= sets - 1) {
		struct step_share *share =
			map_get(shares, &(struct routine_in_set){routine, (size_t)__builtin_ctzll(sets)});
		share->samples++;
		share->time += (double)(line->kind == KIND_CALL ? line->dur : sample_time(line));
	}
}

int step_samples_count(const struct steps *steps, step_sorter *sort, const void *context, struct map *shares)
{
	struct trace *trace = steps->trace;
	const struct paths *paths = paths_of(trace);
	if (!paths)
		return -1;
	struct selection lines = {.kinds = KIND_BIT(KIND_SAMPLE) | KIND_BIT(KIND_CALL), .by_thread = true};
	struct scan *scan = scan_open(trace, lines);
	struct step_cursor cursor = {0};
	for (const struct event *line; (line = scan_next(scan));) {
		const struct word *routine = routine_of(paths, line);
		const struct node *node = routine ? trace_node(trace, line->node) : NULL;
		if (!node || (steps->count && line->thread != steps_thread(steps, node)->thread))
			continue;
		uint64_t step = steps->count ? steps_follow(steps, &cursor, node, line->time) : 0;
		add_line(shares, routine, sort(context, line->node, step), line);
	}
	return scan_close(scan);
}

const struct word *busiest_routine(const struct map *shares, size_t set)
{
	const struct step_share *best = NULL;
	MAP_EACH (shares, struct step_share, share)
		if (share->key.set == set && (!best || share->time > best->time) &&
		    strcmp(share->key.routine->text, ROUTINE_OFF_CPU) != 0)
			best = share;
	return best ? best->key.routine : NULL;
}

/* If the routine took as long in both sets, each of its samples would fall into one or the other by lot. */
static bool beyond_chance(double samples, double others, double scale)
{
	double all = samples + others, odds = scale / (1 + scale);
	return samples >= 2 && samples - 0.5 - all * odds > SIGMAS * sqrt(all * odds * (1 - odds));
}

const struct step_share *grown_routine(const struct map *shares, size_t set, size_t other, double scale, double *excess)
{
	const struct step_share *best = NULL;
	double others = 0;
	*excess = 0;
	MAP_EACH (shares, struct step_share, share) {
		const struct step_share *before = map_find(shares, &(struct routine_in_set){share->key.routine, other});
		double more = share->time - (before ? before->time * scale : 0);
		if (share->key.set == set && more > *excess) {
			best = share;
			others = before ? before->samples : 0;
			*excess = more;
		}
	}
	return best && beyond_chance(best->samples, others, scale) ? best : NULL;
}

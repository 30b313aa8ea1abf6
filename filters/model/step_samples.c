#include "filters/model/step_samples.h"

#include <math.h>

#include "filters/model/calls.h"
#include "monitor/trace/event/sample.h"

enum { SIGMAS = 3, CALL_NANOSECONDS = 4000000 /* of a call, that weigh as much as a sample */ };

static const struct stack_frame *sample_frame(const struct paths *paths, const struct event *sample)
{
	if (!sample->name || attrs_has(sample, ATTR_CALL) || strcmp(sample->name->text, ROUTINE_MONITOR) == 0)
		return NULL;
	return frame_without(path_of(paths, sample), FRAME_RUNTIME) ?: frame_below(NULL, sample->name, NULL, 0);
}

const struct word *sample_routine(const struct paths *paths, const struct event *sample)
{
	const struct stack_frame *frame = sample_frame(paths, sample);
	return frame ? frame->routine : NULL;
}

static bool counts(const struct event *form)
{
	return form->kind == KIND_SAMPLE || call_is_io(call_type(form->name)) || call_is_aside(call_type(form->name));
}

static const struct stack_frame *frame_of_line(const struct paths *paths, const struct event *line)
{
	if (line->kind == KIND_SAMPLE)
		return sample_frame(paths, line);
	return frame_asking(path_of(paths, line)) ?: frame_below(NULL, line->name, NULL, 0);
}

static void add_line(struct map *shares, const struct stack_frame *frame, uint64_t sets, const struct event *line)
{
	bool call = line->kind == KIND_CALL;
	for (; sets; sets &= sets - 1) {
		struct step_share *share =
			map_get(shares, &(struct routine_in_set){frame->routine, (size_t)__builtin_ctzll(sets)});
		share->samples += call ? (double)line->dur / CALL_NANOSECONDS : 1;
		share->time += (double)(call ? line->dur : sample_time(line));
		share->in_calls += call ? (double)line->dur : 0;
		share->path = frame;
	}
}

int step_samples_count(const struct steps *steps, step_sorter *sort, const void *context, struct map *shares)
{
	struct trace *trace = steps->trace;
	const struct paths *paths = paths_of(trace);
	if (!paths)
		return -1;
	struct selection lines = {
		.kinds = KIND_BIT(KIND_SAMPLE) | KIND_BIT(KIND_CALL), .by_thread = true, .wants = counts};
	struct scan *scan = scan_open(trace, lines);
	struct step_cursor cursor = {0};
	for (const struct event *line; (line = scan_next(scan));) {
		const struct stack_frame *frame = frame_of_line(paths, line);
		const struct node *node = frame ? trace_node(trace, line->node) : NULL;
		if (!node || (steps->count && line->thread != steps_thread(steps, node)->thread))
			continue;
		uint64_t step = steps->count ? steps_follow(steps, &cursor, node, line->time) : 0;
		add_line(shares, frame, sort(context, line->node, step), line);
	}
	return scan_close(scan);
}

struct busiest busiest_routine(const struct map *shares, size_t set)
{
	struct busiest best = {0};
	MAP_EACH (shares, struct step_share, share) {
		if (share->key.set != set || strcmp(share->key.routine->text, ROUTINE_OFF_CPU) == 0)
			continue;
		if (!best.routine || share->time > best.time)
			best = (struct busiest){share->key.routine, share->time, best.all, best.samples};
		best.samples += share->samples;
		best.all += share->time;
	}
	return best;
}

/* If the routine took as long in both sets, each of its samples would fall into one or the other by lot. */
static bool beyond_chance(double samples, double others, double scale)
{
	double all = samples + others, odds = scale / (1 + scale);
	return samples >= 2 && samples - 0.5 - all * odds > SIGMAS * sqrt(all * odds * (1 - odds));
}

struct step_excess step_excess_of(const struct map *shares, size_t set, size_t other, double scale)
{
	struct step_excess excess = {0};
	struct step_share own = {0}, others = {0}, before = {0};
	double off_excess = 0;
	MAP_EACH (shares, struct step_share, share) {
		struct step_share *sum = share->key.set == set ? &own : share->key.set == other ? &others : NULL;
		bool off = strcmp(share->key.routine->text, ROUTINE_OFF_CPU) == 0;
		off_excess += off && sum ? share->time * (sum == &own ? 1 : -scale) : 0;
		if (off || !sum)
			continue;
		sum->samples += share->samples;
		sum->time += share->time;
		const struct step_share *usual = map_find(shares, &(struct routine_in_set){share->key.routine, other});
		double more = share->time - (usual ? usual->time * scale : 0);
		if (sum == &own && more > excess.time) {
			excess.share = share;
			excess.time = more;
			before = usual ? *usual : (struct step_share){0};
		}
	}
	excess.samples = own.samples;
	excess.off_cpu = off_excess > GREATER(own.time - others.time * scale, own.time / 4);
	excess.grown = own.time > 1.25 * others.time * scale && beyond_chance(own.samples, others.samples, scale);
	if (excess.share &&
	    (own.time <= 1.25 * others.time * scale || 2 * excess.time < own.time - others.time * scale ||
	     !beyond_chance(excess.share->samples, before.samples, scale)))
		excess.share = NULL;
	return excess;
}

/* Weighs one mix of routines against another. */
#include "filters/replay/analysis/routines.h"

#include <math.h>

#include "filters/model/deviation.h"

enum { SAMPLES_MIN = 5 };

/* Standard deviations. Many routines are tried, so chance needs a wider margin than a gap between samples does. */
#define CHANCE_MARGIN 3.0
#define GAP_MARGIN 2.0
#define GAP_DEVIATION 0.29 /* of a routine's end, which may lie anywhere in the gap: 1 / sqrt(12) */

#define MOST 0.6       /* of a difference, for a routine with what it calls */
#define MUCH 0.25      /* the same for a routine alone, where none has most */
#define SOME 0.15      /* the same for what a routine does on the processor, where the rest is time off it */
#define EVERYWHERE 0.9 /* of all computing */

struct mix mix_new(void)
{
	return (struct mix){MAP_OF(struct ingredient), .divisor = 1};
}

void mix_free(struct mix *mix)
{
	map_free(&mix->routines);
}

void mix_add(struct mix *mix, const struct cost *row)
{
	const struct stack_frame *working = frame_at_work(row->key.path);
	mix->nodes += !mix->nodes || mix->node != row->key.node;
	mix->node = row->key.node;
	mix->time += row->time;
	mix->stretches += working ? 0 : row->count;
	mix->wholes += working ? 0 : row->direct;
	if (!working)
		return;
	mix->sampled += row->time;
	mix->unresolved += row->direct;
	mix->samples += row->count;
	bool is_off = working->routine == word_of(ROUTINE_OFF_CPU);
	double squares = is_off ? 0 : (double)row->time * row->time / GREATER(row->count, 1);
	mix->squares += squares;
	mix->off += is_off ? row->time : 0;
	mix->off_samples += is_off ? row->count : 0;
	for (const struct stack_frame *frame = working; frame; frame = frame_without(frame->caller, FRAME_RUNTIME)) {
		if (frame != working && frame_of(working, frame->routine) != frame)
			continue; /* recursion counts once */
		struct ingredient *routine = map_get(&mix->routines, &frame->routine);
		routine->time += row->time;
		routine->squares += squares;
		routine->self += frame == working ? row->time : 0;
		if (!routine->path || row->time > routine->costliest) {
			routine->path = frame;
			routine->costliest = row->time;
		}
	}
}

static double share_in(const struct mix *mix, const struct word *name)
{
	const struct ingredient *routine = map_find(&mix->routines, &name);
	return routine && mix->sampled > 0 ? routine->time / mix->sampled : 0;
}

static double total(const struct mix *mix)
{
	return mix->divisor > 0 ? mix->time / mix->divisor : 0;
}

double mix_time(const struct mix *mix, const struct word *routine)
{
	return share_in(mix, routine) * total(mix);
}

/* Of a routine's share. Samples need not stand for equal times, and a few that stand for much are no better evidence
 * than any few. So it is the larger of what their number says, and what their times do. */
static double variance(const struct mix *mix, double share, double squares)
{
	double samples = (double)mix->samples / sqrt(GREATER(mix->nodes, 1)),
	       likely = (share * samples + 1) / (samples + 2);
	double scatter = (1 - share) * (1 - share) * squares + share * share * (mix->squares - squares);
	return fmax(likely * (1 - likely), scatter * (double)mix->samples / fmax(mix->sampled * mix->sampled, 1)) /
	       samples;
}

/* How far off the time of a routine with this share may be. Nodes in step on one host are sampled by the same tick, and
 * those on others are not, so further nodes count for less than their samples. */
static double margin(const struct mix *mix, const struct word *name, double share)
{
	if (!mix->samples)
		return total(mix) / 2;
	const struct ingredient *routine = map_find(&mix->routines, &name);
	double chance = CHANCE_MARGIN * sqrt(variance(mix, share, routine ? routine->squares : 0));
	double gaps = GAP_MARGIN * GAP_DEVIATION * mix->unresolved / fmax(mix->sampled, 1);
	return total(mix) * fmin(in_quadrature(chance, gaps), 0.5);
}

/* It shares the routines with `mix`. */
static struct mix on_processor(const struct mix *mix)
{
	struct mix part = *mix;
	part.time -= mix->off;
	part.sampled -= mix->off;
	part.unresolved *= part.sampled / fmax(mix->sampled, 1);
	part.samples -= mix->off_samples;
	part.off = part.off_samples = 0;
	return part;
}

static struct excess weigh(const struct mix *heavy, const struct mix *light, const struct word *name)
{
	const struct ingredient *routine = map_find(&heavy->routines, &name);
	double share = share_in(heavy, name), light_share = light->samples ? share_in(light, name) : share;
	double margins[2] = {margin(heavy, name, share), margin(light, name, light_share)},
	       both = in_quadrature(margins[0], margins[1]);
	struct excess excess = {EXCESS_TOO_FEW, routine ? routine->path : NULL, share * total(heavy),
				light_share * total(light), .error = both * GAP_MARGIN / CHANCE_MARGIN};
	if (!routine || heavy->samples < SAMPLES_MIN || excess.heavy - excess.light <= both)
		return excess;
	excess.state = EXCESS_NAMED;
	double rests[2] = {total(heavy) - excess.heavy, total(light) - excess.light};
	/* That the other routines are uneven too is likelier than that they are uneven the other way. */
	excess.whole = total(light) > 0 && total(heavy) > total(light) && rests[1] - rests[0] <= both &&
		       rests[0] - rests[1] <= excess.error;
	if (excess.whole) {
		double rest = (rests[0] * margins[1] * margins[1] + rests[1] * margins[0] * margins[0]) / (both * both);
		excess.heavy = total(heavy) - fmin(rest, total(light));
		excess.light = total(light) - fmin(rest, total(light));
	}
	return excess;
}

struct excess excess_of(const struct mix *heavy, const struct mix *light, const struct word *name)
{
	if (name == word_of(ROUTINE_OFF_CPU))
		return weigh(heavy, light, name);
	return weigh((struct mix[]){on_processor(heavy)}, (struct mix[]){on_processor(light)}, name);
}

bool holds_all(const struct mix *all, const struct word *name)
{
	const struct ingredient *routine = map_find(&all->routines, &name);
	return routine && routine->time >= EVERYWHERE * (all->sampled - all->off) && routine->self < routine->time / 2;
}

static double own_share(const struct mix *mix, const struct word *name)
{
	const struct ingredient *routine = map_find(&mix->routines, &name);
	return routine && mix->sampled > 0 ? routine->self / mix->sampled : 0;
}

/* Whether the routine's own lines make most of the difference, beyond chance. That is news even of `main`. */
static bool differs_itself(const struct mix *heavy, const struct mix *light, const struct word *name)
{
	double shares[2] = {own_share(heavy, name), own_share(light, name)};
	double more = shares[0] * total(heavy) - shares[1] * total(light);
	return more >= MOST * (total(heavy) - total(light)) &&
	       more > in_quadrature(margin(heavy, NULL, shares[0]), margin(light, NULL, shares[1]));
}

/* Of two routines with about the same time, one calls the other. */
static bool lies_deeper(const struct ingredient *routine, const struct ingredient *other)
{
	if (routine->time != other->time)
		return routine->time < other->time;
	return routine->path->depth != other->path->depth ? routine->path->depth > other->path->depth
							  : word_compare(routine->key, other->key) < 0;
}

static struct excess find_routine(const struct mix *heavy, const struct mix *light, const struct mix *all)
{
	double difference = total(heavy) - total(light), largest = MUCH * difference;
	const struct ingredient *most = NULL, *much = NULL;
	if (difference <= 0 || !all->samples)
		return (struct excess){.state = EXCESS_UNSAMPLED};
	MAP_EACH (&heavy->routines, struct ingredient, routine) {
		if (!routine_is_code(routine->key) ||
		    (holds_all(all, routine->key) && !differs_itself(heavy, light, routine->key)) ||
		    excess_of(heavy, light, routine->key).state != EXCESS_NAMED)
			continue;
		double more = mix_time(heavy, routine->key) - mix_time(light, routine->key);
		if (more >= MOST * difference && (!most || lies_deeper(routine, most)))
			most = routine;
		if (more > largest && routine->self >= routine->time / 2) {
			much = routine;
			largest = more;
		}
	}
	if (most || much)
		return excess_of(heavy, light, (most ?: much)->key);
	bool few = heavy->samples < SAMPLES_MIN ||
		   in_quadrature(margin(heavy, NULL, 0.5), margin(light, NULL, 0.5)) > MOST * difference;
	return (struct excess){.state = few ? EXCESS_TOO_FEW : EXCESS_SPREAD};
}

struct excess excess_find(const struct mix *heavy, const struct mix *light, const struct mix *all)
{
	struct mix running[2] = {on_processor(heavy), on_processor(light)};
	double difference = total(heavy) - total(light), working = total(&running[0]) - total(&running[1]);
	struct excess excess = find_routine(&running[0], &running[1], all);
	if (difference <= 0 || working >= (excess.state == EXCESS_NAMED ? SOME : 1 - MOST) * difference)
		return excess;
	struct excess off = excess_of(heavy, light, word_of(ROUTINE_OFF_CPU));
	return off.state == EXCESS_NAMED ? off : (struct excess){.state = EXCESS_TOO_FEW};
}

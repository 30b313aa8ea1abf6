#include "filters/diagnosis/hot_lines.h"

#include <math.h>

#define CHANCE_MARGIN 6.0 /* on two nodes, about two and a half standard deviations */

struct hot_line {
	struct hot_line_key {
		const struct word *routine, *site, *after;
		int64_t in_stretch;
	} key;
	double time;
	double squares; /* of each node's time, less those of its single samples */
	double chance;	/* the latter, which is what counting at random would add */
	int32_t node;	/* the latest, and its time */
	double own;
};

struct map hot_lines_new(void)
{
	return (struct map)MAP_OF(struct hot_line);
}

static void add_to(struct hot_line *line, int32_t node, double time)
{
	line->own = line->node == node ? line->own : 0;
	line->node = node;
	line->squares += 2 * line->own * time;
	line->chance += time * time;
	line->own += time;
	line->time += time;
}

void hot_lines_add(struct map *lines, const struct stack_frame *path, const struct event *sample,
		   const struct word *after)
{
	for (const struct stack_frame *frame = path; frame; frame = frame->caller) {
		const struct word *site = frame->site ?: sample->site;
		if (frame->flags & FRAME_RUNTIME || !site_is_line(site))
			continue;
		const struct hot_line_key keys[] = {{frame->routine, site, NULL, false},
						    {frame->routine, site, after, true}};
		for (size_t i = 0; i < COUNT(keys); i++)
			add_to(map_get(lines, &keys[i]), sample->node, (double)sample_time(sample));
	}
}

/* How far the nodes' times scatter, beyond what chance may give. */
static double unevenness(const struct hot_line *line, double nodes)
{
	return line->squares - (line->time * line->time - line->chance) / nodes -
	       CHANCE_MARGIN * line->chance / sqrt(2 * nodes);
}

static bool ranks_higher(const struct hot_line *line, const struct hot_line *other, bool uneven, double nodes)
{
	return (ORDER(uneven * fmax(unevenness(line, nodes), 0), uneven * fmax(unevenness(other, nodes), 0))
			?: ORDER(line->time, other->time)) > 0;
}

const struct word *hot_line_in(const struct map *lines, const struct word *routine, struct line_choice choice,
			       size_t nodes)
{
	const struct hot_line *best = NULL;
	MAP_EACH (lines, struct hot_line, line)
		if (line->key.routine == routine && line->key.in_stretch == choice.in_stretch &&
		    line->key.after == choice.after &&
		    (!best || ranks_higher(line, best, choice.uneven, (double)nodes)))
			best = line;
	if (best || !choice.in_stretch)
		return best ? best->key.site : NULL;
	return hot_line_in(lines, routine, (struct line_choice){.uneven = choice.uneven}, nodes);
}

#include "viewers/svg/stack.h"

#include <math.h>

enum { STEPS_PER_PIXEL = 2 };

static enum state state_at(int level, enum stack_base base)
{
	return base == COMPUTING_BELOW ? level : STATES - 1 - level;
}

static int height_through(const struct cell *cell, int level, enum stack_base base, double steps_per_time)
{
	double time = 0;
	for (; level >= 0; level--)
		time += cell->time[state_at(level, base)];
	return (int)lround(time * steps_per_time);
}

/* Where a layer has no height of its own the layers below will cover it, so there its outline need not follow theirs:
 * it only has to stay under it. That keeps the path short. */
static void draw_layer(struct sink *sink, const struct cell *cells, size_t count, int level, enum stack_base base,
		       double steps_per_time)
{
	int drawn = 0;
	bool begun = false;
	for (size_t i = 0; i < count; i++) {
		int top = height_through(&cells[i], level, base, steps_per_time);
		bool shows = top > height_through(&cells[i], level - 1, base, steps_per_time);
		if (top == drawn || (!shows && top > drawn))
			continue;
		if (!begun)
			sink_print(sink, "<path fill=\"%s\" d=\"M%zu 0", state_looks[state_at(level, base)].colour, i);
		begun = true;
		drawn = shows ? top : 0;
		sink_print(sink, "H%zuV%d", i, drawn);
	}
	if (begun)
		sink_print(sink, "H%zuV0z\"/>\n", count);
}

/* Each layer reaches down to the base and is painted over the higher ones, so that no seam shows between them. */
void svg_stacks(struct sink *sink, struct box box, const struct cell *cells, size_t count, double full,
		enum stack_base base)
{
	sink_print(sink, "<g transform=\"matrix(%.6g 0 0 %g %.1f %.1f)\">\n", box.width / (double)count,
		   -1.0 / STEPS_PER_PIXEL, box.x, box.y + box.height);
	for (int level = STATES - 1; level >= 0; level--)
		draw_layer(sink, cells, count, level, base, box.height * STEPS_PER_PIXEL / full);
	sink_text(sink, "</g>\n");
}

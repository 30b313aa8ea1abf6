/* Flame graphs: one of regions and calls, and one of sampled stacks if there are any. */
#include <string.h>

#include "filters/calltree.h"
#include "viewers/axis.h"
#include "viewers/pictures.h"

enum { LEVELS_MAX = 64, LEVEL_HEIGHT = 22, HEADING_HEIGHT = 26, NAME_MAX_SHOWN = 200, FRAMES_MAX = 6000 };
enum { LEFT_EDGE = MARGIN, WIDTH = FIGURE_WIDTH - 2 * MARGIN };
static const double width_min = 0.5;

struct flame {
	const struct calltree *tree;
	const char *title;
	double narrowest; /* the share of the whole below which a frame is left out */
	size_t levels;
	bool cut; /* there are deeper levels */
};

static double share_of(const struct flame *flame, const struct call_path *path)
{
	return (double)path->inclusive / (double)flame->tree->paths[0].inclusive;
}

static enum state state_of(const struct call_path *path)
{
	enum state state = call_state(path->name);
	return path->kind == KIND_CALL || (path->kind == KIND_SAMPLE && state != STATE_OTHER) ? state : STATE_COMPUTING;
}

static size_t measure(struct flame *flame)
{
	size_t frames = 0;
	flame->levels = 0;
	flame->cut = false;
	for (size_t i = 0; i < flame->tree->count; i++) {
		const struct call_path *path = &flame->tree->paths[i];
		if (share_of(flame, path) < flame->narrowest)
			continue;
		flame->cut |= path->depth >= LEVELS_MAX;
		flame->levels = GREATER(flame->levels, LESSER(path->depth + 1, LEVELS_MAX));
		frames += path->depth < LEVELS_MAX;
	}
	return frames;
}

static double lay_out(struct flame *flame)
{
	if (flame->tree->paths[0].inclusive == 0)
		return 0;
	flame->narrowest = width_min / WIDTH;
	while (measure(flame) > FRAMES_MAX)
		flame->narrowest *= 2;
	return HEADING_HEIGHT + (double)flame->levels * LEVEL_HEIGHT + AXIS_HEIGHT;
}

static void draw_frame(struct sink *sink, const struct flame *flame, const struct call_path *path, struct box box)
{
	enum state state = state_of(path);
	const char *name = path->depth ? word_text(path->name) : "all nodes";
	struct phrase share = phrase_share(share_of(flame, path));
	sink_text(sink, "<g><title>");
	svg_escaped(sink, name, NAME_MAX_SHOWN);
	sink_print(sink, ": %s, ", human_time((double)path->inclusive).text);
	svg_escaped(sink, share.text, NAME_MAX_SHOWN);
	sink_print(sink, ", %s</title>",
		   phrase_count(path->calls, path->kind == KIND_SAMPLE ? "sample"
					     : path->depth	       ? "call"
								       : "thread")
			   .text);
	box.width -= box.width > 3;
	svg_rect(sink, box, state_looks[state].colour);
	const char *style = state_looks[state].dark ? " fill=\"#fff\"" : "";
	double room = box.width - 8, needed = CHARACTER_WIDTH * (double)(strlen(name) + strlen(share.text) + 3);
	if (path->kind == KIND_CALL && room < 1.08 * CHARACTER_WIDTH * (double)strlen(name) && strchr(name, '_'))
		name = strchr(name, '_') + 1; /* "Recv" says more than "MPI_R" */
	if (room >= 4 * CHARACTER_WIDTH)
		svg_text_within(sink, box.x + 4, box.y + 15, room / 1.08, style, name);
	if (room >= 1.08 * needed) {
		struct phrase right = phrase_of(FLUSH_RIGHT "%s", style);
		svg_text(sink, box.x + box.width - 4, box.y + 15, right.text, share.text);
	}
	sink_text(sink, "</g>\n");
}

static void draw_flame(struct sink *sink, const struct flame *flame, double top)
{
	struct box plot = {LEFT_EDGE, top + HEADING_HEIGHT, WIDTH, (double)flame->levels * LEVEL_HEIGHT};
	double next[LEVELS_MAX + 1] = {plot.x}; /* where the next frame of each level starts */
	struct phrase cut = phrase_of("%s (the outer %d levels)", flame->title, LEVELS_MAX);
	svg_text(sink, plot.x, top + 15, BOLD, flame->cut ? cut.text : flame->title);
	for (const struct call_path *path = flame->tree->paths; path < flame->tree->paths + flame->tree->count;
	     path++) {
		if (path->depth >= flame->levels)
			continue;
		struct box box = {next[path->depth], plot.y + plot.height - (double)(path->depth + 1) * LEVEL_HEIGHT,
				  plot.width * share_of(flame, path), LEVEL_HEIGHT - 1};
		next[path->depth + 1] = box.x;
		next[path->depth] += box.width;
		if (share_of(flame, path) >= flame->narrowest)
			draw_frame(sink, flame, path, box);
	}
	axis_time(sink, plot, BELOW, 0, (double)flame->tree->paths[0].inclusive, "time summed over nodes");
}

static size_t list_keys(struct key *keys, const struct flame *flames, size_t count)
{
	bool used[STATES] = {0};
	for (const struct flame *flame = flames; flame < flames + count; flame++)
		for (size_t i = 0; flame->levels && i < flame->tree->count; i++)
			used[state_of(&flame->tree->paths[i])] |=
				share_of(flame, &flame->tree->paths[i]) >= flame->narrowest;
	size_t key_count = 0;
	for (int state = 0; state < STATES; state++)
		if (used[state])
			keys[key_count++] = (struct key){
				.label = phrase_of("%s", state ? state_looks[state].label : "the program's code"),
				.colour = state_looks[state].colour};
	return key_count;
}

int flame_svg(struct trace *trace, struct sink *sink)
{
	struct flame flames[] = {{.tree = calltree_of_spans(trace), .title = "Regions and calls"},
				 {.tree = calltree_of_samples(trace), .title = "Sampled stacks"}};
	if (!flames[0].tree || !flames[1].tree)
		return -1;
	double heights[] = {lay_out(&flames[0]), lay_out(&flames[1])}, top = PLOT_TOP - 8;
	double legend = top + GREATER(heights[0] + heights[1], AXIS_HEIGHT);
	struct key keys[STATES];
	size_t key_count = list_keys(keys, flames, COUNT(flames));
	svg_begin_run(sink, legend + svg_legend(NULL, legend, keys, key_count) + 12, trace, "Flame graph",
		      "each frame stands on its caller, and a call includes its waits");
	if (!key_count)
		svg_nothing(sink, (struct box){LEFT_EDGE, top, WIDTH, AXIS_HEIGHT}, "no time passes in this trace");
	for (size_t i = 0; i < COUNT(flames); top += heights[i++])
		if (heights[i] > 0)
			draw_flame(sink, &flames[i], top);
	svg_legend(sink, legend, keys, key_count);
	svg_end(sink);
	return 0;
}

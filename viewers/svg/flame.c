/* Flame graphs: one of regions and calls, and one of sampled stacks if there are any. */
#include <string.h>

#include "filters/model/calls.h"
#include "filters/model/wording.h"
#include "filters/tables/calltree.h"
#include "viewers/data/pictures.h"
#include "viewers/svg/axis.h"

enum { LEVELS_MAX = 64, LEVEL_HEIGHT = 22, HEADING_HEIGHT = 26, NAME_MAX_SHOWN = 200, FRAMES_MAX = 6000 };
enum { LEFT_EDGE = MARGIN, WIDTH = FIGURE_WIDTH - 2 * MARGIN, PADDING = 4, LABELLED_WIDTH_MIN = 36 };
static const double width_min = 0.5;

struct flame {
	const struct calltree *tree;
	const char *title, *axis;
	bool sampled;
	size_t trunk;	  /* the outermost frames that are left out */
	double narrowest; /* the share of the whole below which a frame is left out */
	size_t levels;
	bool cut; /* there are deeper levels */
	bool used[STATES];
};

static double share_of(const struct flame *flame, const struct call_path *path)
{
	return (double)path->inclusive / (double)flame->tree->paths[0].inclusive;
}

/* Where the root is 0. The trunk lies there too. */
static size_t level_of(const struct flame *flame, const struct call_path *path)
{
	return path->depth - LESSER(path->depth, flame->trunk);
}

/* What a library does within a sampled call is that call's time. */
static enum state state_of(const struct flame *flame, const struct call_path *path)
{
	const struct word *call = path->kind == KIND_CALL ? path->name : NULL;
	for (; flame->sampled && path->depth; path = &flame->tree->paths[path->parent])
		call = call_of_routine(path->name) ?: call;
	return call ? call_state(call) : STATE_COMPUTING;
}

/* Every stack starts with the C library's way to `main`. Of the frames that all share, only the last says something. */
static size_t trunk_of(const struct calltree *tree)
{
	size_t shared = 0;
	while (shared + 1 < tree->count && tree->paths[shared + 1].depth == shared + 1 &&
	       tree->paths[shared + 1].inclusive == tree->paths->inclusive)
		shared++;
	return shared ? shared - 1 : 0;
}

/* A single sample of a deep stack would raise a spire that takes most of the picture, and holds no name. */
static size_t levels_worth_showing(const struct flame *flame)
{
	size_t levels = 0;
	bool framed = false;
	for (const struct call_path *path = flame->tree->paths; path < flame->tree->paths + flame->tree->count;
	     path++) {
		framed |= path->kind == KIND_SAMPLE;
		if (WIDTH * share_of(flame, path) >= LABELLED_WIDTH_MIN)
			levels = GREATER(levels, level_of(flame, path) + 2);
	}
	return framed ? LESSER(levels, LEVELS_MAX) : LEVELS_MAX;
}

static size_t measure(struct flame *flame, size_t most_levels)
{
	size_t frames = 0;
	flame->levels = 0;
	flame->cut = false;
	memset(flame->used, 0, sizeof flame->used);
	for (const struct call_path *path = flame->tree->paths; path < flame->tree->paths + flame->tree->count;
	     path++) {
		if (share_of(flame, path) < flame->narrowest)
			continue;
		if (level_of(flame, path) >= most_levels) {
			flame->cut = true;
			continue;
		}
		flame->levels = GREATER(flame->levels, level_of(flame, path) + 1);
		flame->used[state_of(flame, path)] = true;
		frames++;
	}
	return frames;
}

static double lay_out(struct flame *flame)
{
	if (flame->tree->paths[0].inclusive == 0)
		return 0;
	flame->trunk = flame->sampled ? trunk_of(flame->tree) : 0;
	flame->narrowest = width_min / WIDTH;
	for (size_t most_levels = levels_worth_showing(flame); measure(flame, most_levels) > FRAMES_MAX;)
		flame->narrowest *= 2;
	return HEADING_HEIGHT + (double)flame->levels * LEVEL_HEIGHT + AXIS_HEIGHT;
}

/* "Recv" says more than "MPI_R", and "Pair::compute" more than "LAMMPS_NS::Pa". */
static const char *shortened(const struct call_path *path, const char *name, double room)
{
	if (svg_text_width(name) > room && call_of_routine(path->name) && strchr(name, '_'))
		return strchr(name, '_') + 1;
	for (const char *scope; svg_text_width(name) > room && (scope = strstr(name, "::"));) {
		if (scope > name + strcspn(name, "<("))
			break;
		name = scope + strlen("::");
	}
	return name;
}

static void draw_frame(struct sink *sink, const struct flame *flame, const struct call_path *path, struct box box)
{
	const struct look *look = &state_looks[state_of(flame, path)];
	const char *name = path->depth ? word_text(path->name) : "the whole run";
	struct phrase share = phrase_share(share_of(flame, path));
	sink_text(sink, "<g><title>");
	svg_escaped(sink, name, NAME_MAX_SHOWN);
	sink_print(sink, ": %s, ", human_time((double)path->inclusive).text);
	svg_escaped(sink, share.text, NAME_MAX_SHOWN);
	const char *counted = flame->sampled ? "sample" : path->depth ? "call" : "thread";
	sink_print(sink, ", %s</title>", path->calls ? phrase_count(path->calls, counted).text : "calls not counted");
	bool labelled = box.width >= LABELLED_WIDTH_MIN;
	box.width -= box.width > 3;
	svg_rect(sink, box, look->colour);
	const char *style = look->dark ? " fill=\"#fff\"" : "";
	double room = box.width - 2 * PADDING;
	name = shortened(path, name, room);
	if (labelled)
		svg_text_within(sink, box.x + PADDING, box.y + 15, room, style, name);
	if (room >= svg_text_width(name) + svg_text_width(share.text) + 3 * PADDING)
		svg_text(sink, box.x + box.width - PADDING, box.y + 15, phrase_of(FLUSH_RIGHT "%s", style).text,
			 share.text);
	sink_text(sink, "</g>\n");
}

static void draw_flame(struct sink *sink, const struct flame *flame, double top)
{
	struct box plot = {LEFT_EDGE, top + HEADING_HEIGHT, WIDTH, (double)flame->levels * LEVEL_HEIGHT};
	double next[LEVELS_MAX + 1] = {plot.x}; /* where the next frame of each level starts */
	struct phrase cut = phrase_of("%s (the outer %zu levels)", flame->title, flame->levels);
	svg_text(sink, plot.x, top + 15, BOLD, flame->cut ? cut.text : flame->title);
	for (const struct call_path *path = flame->tree->paths; path < flame->tree->paths + flame->tree->count;
	     path++) {
		size_t level = level_of(flame, path);
		if (level >= flame->levels || (path->depth && !level))
			continue;
		struct box box = {next[level], plot.y + plot.height - (double)(level + 1) * LEVEL_HEIGHT,
				  plot.width * share_of(flame, path), LEVEL_HEIGHT - 1};
		next[level + 1] = box.x;
		next[level] += box.width;
		if (share_of(flame, path) >= flame->narrowest)
			draw_frame(sink, flame, path, box);
	}
	axis_time(sink, plot, BELOW, 0, (double)flame->tree->paths[0].inclusive, flame->axis);
}

static size_t list_keys(struct legend_key *keys, const struct flame flames[2])
{
	size_t count = 0;
	for (int state = 0; state < STATES; state++)
		if (flames[0].used[state] || flames[1].used[state])
			keys[count++] = (struct legend_key){
				.label = phrase_of("%s", state ? state_looks[state].label : "the program's code"),
				.colour = state_looks[state].colour};
	return count;
}

int flame_svg(struct trace *trace, struct sink *sink)
{
	struct flame flames[] = {
		{calltree_of_spans(trace), "Regions and calls", .axis = worded(trace, "time summed over nodes")},
		{calltree_of_samples(trace), "Sampled stacks", worded(trace, "CPU time summed over nodes"),
		 .sampled = true}};
	if (!flames[0].tree || !flames[1].tree)
		return -1;
	bool merged = calltree_holds_samples(flames[0].tree, trace);
	flames[0].title = merged && flames[1].tree->count > 1 ? "Routines and calls" : flames[0].title;
	double heights[] = {lay_out(&flames[0]), merged ? 0 : lay_out(&flames[1])}, top = PLOT_TOP - 8;
	double legend = top + GREATER(heights[0] + heights[1], AXIS_HEIGHT);
	struct legend_key keys[STATES];
	size_t key_count = list_keys(keys, flames);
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

#include "filters/tables/calltree.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "filters/model/memo.h"
#include "filters/model/paths.h"
#include "filters/model/spans.h"
#include "monitor/base/decimal.h"
#include "monitor/base/map.h"
#include "monitor/trace/scan.h"

/* A path while the tree grows. Its number is its place in the map, where the root is first. */
struct path_branch {
	struct {
		size_t parent;
		const struct word *name;
	} key;
	struct call_path path;
	size_t number, first_child, next_sibling, final_index;
};

static struct path_branch *branch_at(const struct map *branches, size_t number)
{
	return BUFFER_ITEMS(&branches->items, struct path_branch) + number;
}

static struct path_branch *branch_below(struct map *branches, size_t parent, const struct word *name, enum kind kind,
					const struct word *site)
{
	size_t known = branches->count;
	struct path_branch *branch = map_get(branches, &(typeof(branch->key)){parent, name});
	if (branches->count > known) {
		branch->number = known;
		branch->path = (struct call_path){.name = name, .site = site, .kind = kind};
		branch->path.depth = known ? branch_at(branches, parent)->path.depth + 1 : 0;
	}
	return branch;
}

static struct map plant(enum kind kind)
{
	struct map branches = MAP_OF(struct path_branch);
	branch_below(&branches, SIZE_MAX, NULL, kind, NULL);
	return branches;
}

static void add_visit(struct call_path *path, int64_t calls, int64_t time)
{
	path->calls = capped_sum(path->calls, calls);
	path->inclusive = capped_sum(path->inclusive, time);
}

static int by_name_falling(const void *a, const void *b)
{
	return word_compare((*(struct path_branch *const *)b)->path.name, (*(struct path_branch *const *)a)->path.name);
}

static void link_siblings(struct map *branches)
{
	struct buffer order = {0};
	for (size_t i = 1; i < branches->count; i++)
		*BUFFER_PUSH(&order, struct path_branch *) = branch_at(branches, i);
	BUFFER_SORT(&order, struct path_branch *, by_name_falling);
	BUFFER_EACH (&order, struct path_branch *, child) {
		struct path_branch *parent = branch_at(branches, (*child)->key.parent);
		(*child)->next_sibling = parent->first_child;
		parent->first_child = (*child)->number;
	}
	buffer_free(&order);
}

/* Depth first, and 0 after the last. */
static size_t next_branch(const struct map *branches, const struct path_branch *branch)
{
	if (branch->first_child)
		return branch->first_child;
	while (branch->number && !branch->next_sibling)
		branch = branch_at(branches, branch->key.parent);
	return branch->next_sibling;
}

/* Frees the branches. NULL if the reading that grew them failed. */
static struct calltree *harvest(struct map *branches, int result)
{
	if (result < 0) {
		map_free(branches);
		return NULL;
	}
	struct calltree *tree = allocate(1, sizeof *tree);
	tree->paths = allocate(branches->count, sizeof *tree->paths);
	link_siblings(branches);
	for (size_t number = 0; tree->count < branches->count;) {
		struct path_branch *branch = branch_at(branches, number);
		struct call_path *path = &tree->paths[branch->final_index = tree->count++];
		*path = branch->path;
		if (number)
			path->parent = branch_at(branches, branch->key.parent)->final_index;
		number = next_branch(branches, branch);
	}
	map_free(branches);
	return tree;
}

/* The frames by which a path leads on from a branch, and the time that has gone that way. */
struct path_route {
	struct {
		size_t from;
		const struct stack_frame *path;
	} key;
	size_t to;
	int64_t time;
};

struct tree_growth {
	struct map branches, routes;
	const struct paths *paths;
	struct buffer regions; /* of const struct word *: those that are open */
};

static void count_thread(void *context, const struct track *track, int64_t start, int64_t end)
{
	(void)track;
	struct call_path *root = &branch_at(&((struct tree_growth *)context)->branches, 0)->path;
	add_visit(root, 1, end - start);
	root->exclusive = capped_sum(root->exclusive, end - start);
}

/* An instrumentor may leave out a routine's module or class, and names a loop after its routine. */
static bool names_routine(const char *region, const char *routine)
{
	for (const char *name = routine; name; name = strstr(name, "::") ? strstr(name, "::") + 2 : NULL) {
		size_t length = strlen(name);
		if (strncasecmp(region, name, length) == 0 && !isalnum((unsigned char)region[length]) &&
		    region[length] != '_')
			return true;
	}
	return false;
}

/* How many of the path's outer frames the tree shows already: as open regions, or as the way to the call around. */
static uint32_t frames_shown(const struct tree_growth *growth, const struct stack_frame *path, const struct span *outer)
{
	if (outer && outer->event.kind == KIND_CALL) {
		const struct stack_frame *around = path_of(growth->paths, &outer->event);
		return around ? around->depth : 0;
	}
	for (size_t i = BUFFER_COUNT(&growth->regions, const struct word *); i-- > 0;)
		for (const struct stack_frame *frame = path; frame; frame = frame->caller)
			if (names_routine(word_text(BUFFER_ITEMS(&growth->regions, const struct word *)[i]),
					  frame->routine->text))
				return frame->depth;
	return 0;
}

static size_t branch_of_frame(struct map *branches, size_t from, const struct stack_frame *frame, uint32_t shown)
{
	if (!frame || frame->depth <= shown)
		return from;
	size_t parent = branch_of_frame(branches, from, frame->caller, shown);
	if (branch_at(branches, parent)->path.depth + 1 >= CALL_PATH_DEPTH_MAX)
		return parent;
	return branch_below(branches, parent, frame->routine, KIND_SAMPLE, NULL)->number;
}

static struct path_route *route_of(struct tree_growth *growth, const struct event *line, const struct span *outer)
{
	size_t known = growth->routes.count, from = outer ? outer->label : 0;
	const struct stack_frame *path = path_of(growth->paths, line);
	struct path_route *route = map_get(&growth->routes, &(typeof(route->key)){from, path});
	if (growth->routes.count > known)
		route->to = branch_of_frame(&growth->branches, from, path, frames_shown(growth, path, outer));
	return route;
}

static bool has_own_path(const struct span *span)
{
	return span->event.kind != KIND_FLUSH && span->depth < CALL_PATH_DEPTH_MAX;
}

static void open_path(void *context, struct span *span, const struct span *outer)
{
	struct tree_growth *growth = context;
	const struct event *event = &span->event;
	span->label = outer ? outer->label : 0;
	if (!has_own_path(span))
		return;
	if (event->path && event->kind == KIND_CALL) {
		struct path_route *route = route_of(growth, event, outer);
		route->time = capped_sum(route->time, span->time);
		span->label = route->to;
	}
	if (event->kind == KIND_ENTER)
		*BUFFER_PUSH(&growth->regions, const struct word *) = event->name;
	struct path_branch *branch =
		branch_below(&growth->branches, span->label, event->name, event->kind, event->site);
	branch->path.kind = branch->path.kind == KIND_SAMPLE ? event->kind : branch->path.kind;
	span->label = branch->number;
}

static void take_from_root(struct map *branches, int64_t time)
{
	struct call_path *root = &branch_at(branches, 0)->path;
	root->exclusive = GREATER(root->exclusive - time, 0);
}

static void close_path(void *context, const struct span *span, const struct span *outer)
{
	struct tree_growth *growth = context;
	if (span->event.kind == KIND_FLUSH)
		return;
	struct call_path *path = &branch_at(&growth->branches, span->label)->path;
	if (has_own_path(span)) {
		add_visit(path, span->calls, span->time);
		growth->regions.length -= span->event.kind == KIND_ENTER ? sizeof(const struct word *) : 0;
	}
	path->exclusive = capped_sum(path->exclusive, GREATER(span->time - span->inner, 0));
	if (!outer)
		take_from_root(&growth->branches, span->time);
}

static void take_moment(void *context, const struct event *line)
{
	struct tree_growth *growth = context;
	if (line->kind != KIND_SAMPLE || sample_is_covered(line, growth->regions.length) || !sample_is_outside(line) ||
	    !path_of(growth->paths, line))
		return;
	struct path_route *route = route_of(growth, line, NULL);
	struct call_path *running = &branch_at(&growth->branches, route->to)->path;
	route->time = capped_sum(route->time, sample_time(line));
	running->exclusive = capped_sum(running->exclusive, sample_time(line));
	running->self_calls += event_repeat(line);
	take_from_root(&growth->branches, sample_time(line));
}

static void *grow_from_spans(struct trace *trace)
{
	struct tree_growth growth = {plant(KIND_ENTER), MAP_OF(struct path_route), .paths = paths_of(trace)};
	struct span_visitor visitor = {count_thread, open_path, close_path,
				       trace->kinds & KIND_BIT(KIND_SAMPLE) ? take_moment : NULL, .context = &growth};
	int result = growth.paths ? 0 : -1;
	for (size_t i = 0; i < trace->node_count && result == 0; i++)
		result = spans_walk(trace, &trace->nodes[i], 0, TIME_MAX, &visitor);
	MAP_EACH (&growth.routes, struct path_route, route)
		for (size_t at = route->to; at != route->key.from; at = branch_at(&growth.branches, at)->key.parent)
			add_visit(&branch_at(&growth.branches, at)->path, 0, route->time);
	map_free(&growth.routes);
	buffer_free(&growth.regions);
	return harvest(&growth.branches, result);
}

static void add_sample(struct map *branches, const struct event *sample)
{
	const struct word *stack = attrs_word(sample, ATTR_STACK);
	int64_t period = sample_time(sample);
	const char *frames = word_text(stack ? stack : sample->name);
	struct path_branch *branch = branch_at(branches, 0);
	for (size_t depth = 0;; depth++) {
		add_visit(&branch->path, event_repeat(sample), period);
		frames += strspn(frames, ";");
		size_t length = strcspn(frames, ";");
		if (!length || depth == CALL_PATH_DEPTH_MAX)
			break;
		branch = branch_below(branches, branch->number, word_intern(frames, length), KIND_SAMPLE, NULL);
		frames += length;
	}
	branch->path.self_calls += event_repeat(sample);
	branch->path.exclusive = capped_sum(branch->path.exclusive, period);
}

static void *grow_from_samples(struct trace *trace)
{
	struct map branches = plant(KIND_SAMPLE);
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SAMPLE), .by_thread = true});
	for (const struct event *event; (event = scan_next(scan));)
		add_sample(&branches, event);
	return harvest(&branches, scan_close(scan));
}

static void free_tree(void *tree)
{
	free(((struct calltree *)tree)->paths);
	free(tree);
}

REMEMBERED(const struct calltree, calltree_of_spans, grow_from_spans, free_tree)
REMEMBERED(const struct calltree, calltree_of_samples, grow_from_samples, free_tree)

bool calltree_holds_samples(const struct calltree *spans, const struct trace *trace)
{
	bool framed = false;
	for (size_t i = 1; i < spans->count; i++)
		framed |= spans->paths[i].kind == KIND_SAMPLE;
	return !(trace->kinds & KIND_BIT(KIND_SAMPLE)) || (framed && !(trace->kinds & KIND_BIT(KIND_ENTER)));
}

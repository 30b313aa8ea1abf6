#include "filters/tables/calltree.h"

#include <stdlib.h>
#include <string.h>

#include "filters/model/memo.h"
#include "filters/model/spans.h"
#include "monitor/base/decimal.h"
#include "monitor/base/map.h"
#include "monitor/trace/event/attrs.h"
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
		if (number) {
			path->parent = branch_at(branches, branch->key.parent)->final_index;
			path->depth = tree->paths[path->parent].depth + 1;
		}
		number = next_branch(branches, branch);
	}
	map_free(branches);
	return tree;
}

static void count_thread(void *branches, const struct track *track, int64_t start, int64_t end)
{
	(void)track;
	struct call_path *root = &branch_at(branches, 0)->path;
	add_visit(root, 1, end - start);
	root->exclusive = capped_sum(root->exclusive, end - start);
}

static bool has_own_path(const struct span *span)
{
	return span->event.kind != KIND_FLUSH && span->depth < CALL_PATH_DEPTH_MAX;
}

static void open_path(void *branches, struct span *span, const struct span *outer)
{
	const struct event *event = &span->event;
	span->label = outer ? outer->label : 0;
	if (has_own_path(span))
		span->label = branch_below(branches, span->label, event->name, event->kind, event->site)->number;
}

static void close_path(void *branches, const struct span *span, const struct span *outer)
{
	if (span->event.kind == KIND_FLUSH)
		return;
	struct call_path *path = &branch_at(branches, span->label)->path, *root = &branch_at(branches, 0)->path;
	if (has_own_path(span))
		add_visit(path, span->calls, span->time);
	path->exclusive = capped_sum(path->exclusive, GREATER(span->time - span->inner, 0));
	if (!outer)
		root->exclusive = GREATER(root->exclusive - span->time, 0);
}

static void *grow_from_spans(struct trace *trace)
{
	struct map branches = plant(KIND_ENTER);
	struct span_visitor visitor = {
		.thread = count_thread, .open = open_path, .close = close_path, .context = &branches};
	int result = 0;
	for (size_t i = 0; i < trace->node_count && result == 0; i++)
		result = spans_walk(trace, &trace->nodes[i], 0, TIME_MAX, &visitor);
	return harvest(&branches, result);
}

static void add_sample(struct map *branches, const struct event *sample)
{
	const struct word *stack = attrs_word(sample, ATTR_STACK);
	int64_t period = GREATER(0, attrs_number(sample, ATTR_PERIOD, 0));
	const char *frames = word_text(stack ? stack : sample->name);
	struct path_branch *branch = branch_at(branches, 0);
	for (size_t depth = 0;; depth++) {
		add_visit(&branch->path, 1, period);
		frames += strspn(frames, ";");
		size_t length = strcspn(frames, ";");
		if (!length || depth == CALL_PATH_DEPTH_MAX)
			break;
		branch = branch_below(branches, branch->number, word_intern(frames, length), KIND_SAMPLE, NULL);
		frames += length;
	}
	branch->path.self_calls++;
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

const struct calltree *calltree_of_spans(struct trace *trace)
{
	static const struct memo memo = {grow_from_spans, free_tree};
	return memo_get(trace, &memo);
}

const struct calltree *calltree_of_samples(struct trace *trace)
{
	static const struct memo memo = {grow_from_samples, free_tree};
	return memo_get(trace, &memo);
}

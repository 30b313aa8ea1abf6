/* tally/calltree, tally/stacks, tally/samples and tally/paths: the readings of call paths. */
#include "filters/model/paths.h"
#include "filters/tables/calltree.h"
#include "filters/tables/inside.h"
#include "monitor/trace/event/total.h"
#include "monitor/trace/scan.h"

struct routine {
	const struct word *key;
	int64_t samples, self, inclusive;
};

/* Paths come depth first, so each one's text is that of an earlier one, cut and extended. */
struct trail {
	struct buffer text, ends;
};

static const char *trail_to(struct trail *trail, const struct call_path *path)
{
	trail->ends.length = (path->depth - 1) * sizeof(size_t);
	trail->text.length = path->depth > 1 ? BUFFER_ITEMS(&trail->ends, size_t)[path->depth - 2] : 0;
	buffer_print(&trail->text, "%s%s", path->depth > 1 ? ";" : "", word_text(path->name));
	*BUFFER_PUSH(&trail->ends, size_t) = trail->text.length;
	return must_alloc(trail->text.data);
}

static void trail_free(struct trail *trail)
{
	buffer_free(&trail->text);
	buffer_free(&trail->ends);
}

int calltree_table(struct trace *trace, struct table *table)
{
	const struct calltree *tree = calltree_of_spans(trace);
	if (!tree)
		return -1;
	table_begin(table, TABLE_ALIGNED, "name depth calls inclusive exclusive percent path");
	struct trail trail = {0};
	for (const struct call_path *path = tree->paths + 1; path < tree->paths + tree->count; path++) {
		table_word(table, path->name);
		table_integer(table, (int64_t)path->depth);
		table_optional(table, path->kind == KIND_SAMPLE ? NONE : path->calls, NONE);
		table_seconds(table, path->inclusive);
		table_seconds(table, path->exclusive);
		table_percent(table, (double)path->inclusive, (double)tree->paths->inclusive);
		table_text(table, trail_to(&trail, path));
	}
	trail_free(&trail);
	return 0;
}

int stacks_file(struct trace *trace, struct sink *sink)
{
	const struct calltree *tree = calltree_of_spans(trace);
	if (tree && !calltree_holds_samples(tree, trace))
		tree = calltree_of_samples(trace);
	if (!tree)
		return -1;
	struct trail trail = {0};
	struct buffer token = {0};
	for (const struct call_path *path = tree->paths + 1; path < tree->paths + tree->count; path++) {
		const char *text = trail_to(&trail, path);
		if (!path->exclusive)
			continue;
		char *room = must_alloc(buffer_room(&token, 4 * trail.text.length));
		sink_bytes(sink, room, token_escape(room, text, trail.text.length, ""));
		sink_text(sink, " ");
		sink_integer(sink, path->exclusive);
		sink_text(sink, "\n");
	}
	buffer_free(&token);
	trail_free(&trail);
	return 0;
}

static bool is_recursive(const struct calltree *tree, const struct call_path *path)
{
	for (size_t outer = path->parent; outer; outer = tree->paths[outer].parent)
		if (tree->paths[outer].name == path->name)
			return true;
	return false;
}

static int by_self(const void *a, const void *b)
{
	const struct routine *x = a, *y = b;
	if (x->self != y->self)
		return ORDER(y->self, x->self);
	return x->inclusive != y->inclusive ? ORDER(y->inclusive, x->inclusive) : word_compare(x->key, y->key);
}

int samples_table(struct trace *trace, struct table *table)
{
	const struct calltree *tree = calltree_of_samples(trace);
	if (!tree)
		return -1;
	struct map routines = MAP_OF(struct routine);
	int64_t all = 0;
	for (const struct call_path *path = tree->paths + 1; path < tree->paths + tree->count; path++) {
		struct routine *routine = map_get(&routines, &path->name);
		routine->samples += path->self_calls;
		routine->self += path->exclusive;
		routine->inclusive += is_recursive(tree, path) ? 0 : path->inclusive;
		all += path->exclusive;
	}
	map_sort(&routines, by_self);
	table_begin(table, TABLE_ALIGNED, "name samples self percent inclusive");
	MAP_EACH (&routines, struct routine, routine) {
		table_word(table, routine->key);
		table_integer(table, routine->samples);
		table_seconds(table, routine->self);
		table_percent(table, (double)routine->self, (double)all);
		table_seconds(table, routine->inclusive);
	}
	map_free(&routines);
	return 0;
}

struct path_use {
	struct {
		int64_t number;
		const struct stack_frame *path;
	} key;
	int64_t calls, samples;
};

static int by_number(const void *a, const void *b)
{
	return ORDER(((const struct path_use *)a)->key.number, ((const struct path_use *)b)->key.number);
}

static void print_frames(struct buffer *text, const struct stack_frame *frame)
{
	if (frame->caller)
		print_frames(text, frame->caller);
	buffer_print(text, "%s%s%s%s", frame->caller ? ";" : "", frame->routine->text, frame->site ? "@" : "",
		     frame->site ? frame->site->text : "");
}

void table_frames(struct table *table, const struct stack_frame *path)
{
	struct buffer frames = {0};
	if (path)
		print_frames(&frames, path);
	table_text(table, frames.data);
	buffer_free(&frames);
}

static int count_uses(struct trace *trace, const struct paths *paths, struct map *uses)
{
	struct scan *scan = scan_open(
		trace, (struct selection){.kinds = KIND_BIT(KIND_CALL) | KIND_BIT(KIND_SAMPLE), .by_thread = true});
	for (const struct event *line; (line = scan_next(scan));) {
		if (!line->path)
			continue;
		struct path_use *use = map_get(uses, &(typeof(use->key)){line->path, path_of(paths, line)});
		int64_t *uses_so_far = line->kind == KIND_CALL ? &use->calls : &use->samples;
		*uses_so_far = capped_sum(*uses_so_far, event_repeat(line));
	}
	map_sort(uses, by_number);
	return scan_close(scan);
}

int paths_table(struct trace *trace, struct table *table)
{
	const struct paths *paths = paths_of(trace);
	struct map uses = MAP_OF(struct path_use);
	int result = paths ? count_uses(trace, paths, &uses) : -1;
	table_begin(table, TABLE_ALIGNED, "path calls samples frames");
	MAP_EACH (&uses, struct path_use, use) {
		table_integer(table, use->key.number);
		table_integer(table, use->calls);
		table_integer(table, use->samples);
		table_frames(table, use->key.path);
	}
	map_free(&uses);
	return result;
}

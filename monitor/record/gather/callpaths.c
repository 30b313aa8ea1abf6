#include "monitor/record/gather/callpaths.h"

#include "monitor/trace/event/attrs.h"
#include "monitor/trace/event/sample.h"

enum {
	TRACE_PATHS_MAX = 1 << 20,	/* beyond these a new path is cut to its last frame */
	STACK_BYTES_MAX = WORD_MAX / 8, /* with room for escapes; a longer stack loses its outer frames */
	WRAPPER_PERCENT_MAX = 2,
};

struct routine_use {
	const struct word *key;
	const struct word *caller, *site; /* the first found */
	bool has_several_sites;
	int64_t beneath;
	const struct trace_path *counted; /* the latest that `beneath` has, so that recursion counts once */
};

struct call_paths call_paths_open(struct sites *sites)
{
	return (struct call_paths){frame_namer_open(sites), MAP_OF(struct trace_path)};
}

void call_paths_close(struct call_paths *paths)
{
	frame_namer_close(&paths->namer);
	map_free(&paths->paths);
}

static uint32_t number_of(struct call_paths *paths, struct trace_path sought)
{
	const struct trace_path *path = map_get(&paths->paths, &sought);
	return (uint32_t)(path - call_path_at(paths, 1)) + 1;
}

uint32_t call_path_cut(struct call_paths *paths)
{
	return number_of(paths, (struct trace_path){.key.frame.routine = word_of(ROUTINE_CUT)});
}

uint32_t call_path_below(struct call_paths *paths, uint32_t parent, struct named_frame frame)
{
	struct trace_path sought = {.key = {parent, frame}};
	if (parent && paths->paths.count >= TRACE_PATHS_MAX && !map_find(&paths->paths, &sought))
		sought.key.parent = call_path_cut(paths);
	return number_of(paths, sought);
}

static struct trace_path *caller_of(const struct call_paths *paths, const struct trace_path *path)
{
	return path->key.parent ? call_path_at(paths, path->key.parent) : NULL;
}

static void print_stack(const struct call_paths *paths, const struct trace_path *path, size_t room, struct buffer *text)
{
	const struct word *routine = path->key.frame.routine;
	if (path->key.parent && routine->length < room)
		print_stack(paths, caller_of(paths, path), room - routine->length - 1, text);
	else if (path->key.parent)
		buffer_print(text, ROUTINE_CUT);
	buffer_print(text, "%s%s", text->length ? ";" : "", routine->text);
}

const struct word *call_path_stack(struct call_paths *paths, uint32_t number)
{
	struct trace_path *path = call_path_at(paths, number);
	if (path->stack)
		return path->stack;
	struct buffer text = {0};
	print_stack(paths, path, STACK_BYTES_MAX, &text);
	return path->stack = word_take(&text);
}

static void add_beneath(const struct call_paths *paths, const struct trace_path *leaf, struct map *uses)
{
	for (const struct trace_path *path = leaf; path; path = caller_of(paths, path)) {
		struct routine_use *use = map_get(uses, &path->key.frame.routine);
		use->beneath += use->counted == leaf ? 0 : leaf->sampled;
		use->counted = leaf;
	}
}

static void add_call_site(const struct named_frame *caller, const struct named_frame *frame, struct map *uses)
{
	if (!caller->site || caller->routine == frame->routine)
		return;
	struct routine_use *use = map_get(uses, &frame->routine);
	use->has_several_sites |= use->caller && (use->caller != caller->routine || use->site != caller->site);
	use->caller = caller->routine;
	use->site = caller->site;
}

/* What a wrapper alone calls is one too. */
void call_paths_find_wrappers(struct call_paths *paths)
{
	struct map uses = MAP_OF(struct routine_use);
	int64_t sampled = 0;
	for (size_t number = paths->paths.count; number; number--) {
		struct trace_path *path = call_path_at(paths, number), *caller = caller_of(paths, path);
		sampled += path->sampled;
		if (path->sampled)
			add_beneath(paths, path, &uses);
		if (path->has_calls && caller) {
			caller->has_calls = true;
			add_call_site(&caller->key.frame, &path->key.frame, &uses);
		}
	}
	MAP_EACH (&paths->paths, struct trace_path, path) {
		const struct routine_use *use = map_get(&uses, &path->key.frame.routine);
		path->is_wrapper = path->has_calls && path->key.parent &&
				   (double)use->beneath * 100 < (double)sampled * WRAPPER_PERCENT_MAX &&
				   (use->has_several_sites || caller_of(paths, path)->is_wrapper);
	}
	map_free(&uses);
}

/* Code of C++'s own library or of TBB, which starts threads and waits for them. Unlike other wrappers it also runs the
 * program's work, so what it calls is no wrapper for that. */
static bool is_threading_library(const struct named_frame *frame)
{
	static const char *const prefixes[] = {"std::", "__gthread_", "tbb::", "libtbb."};
	for (size_t i = 0; frame->owner == CODE_LIBRARY && i < COUNT(prefixes); i++)
		if (starts_with(frame->routine->text, prefixes[i]))
			return true;
	return false;
}

void call_path_describe(const struct call_paths *paths, uint32_t number, struct event *event)
{
	const struct trace_path *path = call_path_at(paths, number);
	const struct named_frame *frame = &path->key.frame;
	event->site = frame->site;
	event->path = number;
	if (path->key.parent)
		attrs_set_number(event, ATTR_PARENT, (int64_t)path->key.parent);
	attrs_set_word(event, ATTR_ROUTINE, frame->routine);
	if (frame->is_inlined)
		attrs_set_number(event, ATTR_INLINED, 1);
	if (frame->owner != CODE_OWN)
		attrs_set_text(event, ATTR_CODE, frame->owner == CODE_RUNTIME ? "runtime" : "library");
	if (path->is_wrapper || (path->has_calls && is_threading_library(frame)))
		attrs_set_number(event, ATTR_WRAPPER, 1);
}

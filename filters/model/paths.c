#include "filters/model/paths.h"

#include <stdlib.h>

#include "filters/model/cut.h"
#include "filters/model/memo.h"
#include "monitor/trace/scan.h"

struct interned_frame {
	struct stack_frame key;
	const struct stack_frame *frame;
};

const struct stack_frame *frame_below(const struct stack_frame *caller, const struct word *routine,
				      const struct word *site, uint32_t flags)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct map all = MAP_OF(struct interned_frame);
	if (caller && caller->depth == PATH_FRAMES_MAX)
		caller = frame_below(NULL, word_of(ROUTINE_CUT), NULL, FRAME_LIBRARY | FRAME_RUNTIME);
	struct stack_frame key = {caller, routine, site, flags, caller ? caller->depth + 1 : 1};
	pthread_mutex_lock(&lock);
	struct interned_frame *known = map_get(&all, &key);
	const struct stack_frame *frame = known->frame = known->frame ?: duplicate(&key, sizeof key);
	pthread_mutex_unlock(&lock);
	return frame;
}

const struct stack_frame *frame_without(const struct stack_frame *frame, uint32_t flags)
{
	while (frame && frame->flags & flags)
		frame = frame->caller;
	return frame;
}

const struct stack_frame *frame_of(const struct stack_frame *frame, const struct word *routine)
{
	while (frame && frame->routine != routine)
		frame = frame->caller;
	return frame;
}

/* A stripped `main` that only enters a library says less than the library's own routine does. */
const struct stack_frame *frame_asking(const struct stack_frame *path)
{
	const struct stack_frame *own = frame_without(path, FRAME_WRAPPER | FRAME_LIBRARY);
	if (own && site_is_line(own->site))
		return own;
	return frame_without(path, FRAME_WRAPPER | FRAME_RUNTIME) ?: path;
}

int frame_compare(const struct stack_frame *a, const struct stack_frame *b)
{
	if (a == b || !a || !b)
		return ORDER(!!a, !!b);
	return word_compare(a->routine, b->routine) ?: word_compare(a->site, b->site) ?: ORDER(a->flags, b->flags) ?: frame_compare(a->caller, b->caller);
}

struct paths paths_open(void)
{
	return (struct paths){.numbered = MAP_OF(struct numbered_path)};
}

struct paths paths_copy(const struct paths *paths)
{
	return (struct paths){map_copy(&paths->numbered), buffer_copy(&paths->early), paths->clashing, paths->wrapped};
}

void paths_close(struct paths *paths)
{
	buffer_free(&paths->early);
	map_free(&paths->numbered);
}

const struct stack_frame *path_numbered(const struct paths *paths, int64_t number, int32_t node)
{
	const struct numbered_path *found =
		paths->clashing ? map_find(&paths->numbered, &(struct path_number){number, node}) : NULL;
	found = found ?: map_find(&paths->numbered, &(struct path_number){number, NONE});
	return found ? found->path : NULL;
}

static uint32_t flags_of(const struct event *line)
{
	const char *code = word_text(attrs_word(line, ATTR_CODE));
	return (attrs_has(line, ATTR_INLINED) ? FRAME_INLINED : 0) |
	       (attrs_has(line, ATTR_WRAPPER) ? FRAME_WRAPPER : 0) |
	       (strcmp(code, "runtime") == 0 ? FRAME_LIBRARY | FRAME_RUNTIME : 0) |
	       (strcmp(code, "library") == 0 ? FRAME_LIBRARY : 0);
}

static void note_early(struct paths *paths, int64_t number, const struct stack_frame *path)
{
	enum { EARLY_MAX = 1 << 18 };
	if (number < 0 || number >= EARLY_MAX)
		return;
	while (BUFFER_COUNT(&paths->early, const struct stack_frame *) <= (size_t)number)
		BUFFER_PUSH(&paths->early, const struct stack_frame *);
	BUFFER_ITEMS(&paths->early, const struct stack_frame *)[number] = path;
}

void paths_take(struct paths *paths, const struct event *line)
{
	if (!line->path || !event_defines(line, "path"))
		return;
	int64_t parent = attrs_number(line, ATTR_PARENT, 0);
	const struct stack_frame *caller = path_numbered(paths, parent, line->node);
	if (parent && !caller)
		caller = frame_below(NULL, word_of(ROUTINE_CUT), NULL, FRAME_LIBRARY | FRAME_RUNTIME);
	const struct stack_frame *path =
		frame_below(caller, attrs_word(line, ATTR_ROUTINE) ?: word_of("(unnamed)"), line->site, flags_of(line));
	const struct stack_frame *known = path_of(paths, line);
	paths->clashing |= known && known != path;
	paths->wrapped |= path->site && path->flags & (FRAME_WRAPPER | FRAME_RUNTIME);
	if (!known)
		note_early(paths, line->path, path);
	if (known != path)
		((struct numbered_path *)map_get(&paths->numbered,
						 &(struct path_number){line->path, known ? line->node : NONE}))
			->path = path;
}

static void release(void *paths)
{
	paths_close(paths);
	free(paths);
}

static bool defines_path(const struct event *form)
{
	return event_defines(form, "path");
}

static void *read_paths(struct trace *trace)
{
	struct paths *paths = duplicate((struct paths[]){paths_open()}, sizeof *paths);
	struct scan *scan = scan_open(
		trace, (struct selection){.kinds = KIND_BIT(KIND_DEF), .by_thread = true, .wants = defines_path});
	for (const struct event *line; (line = scan_next(scan));)
		paths_take(paths, line);
	if (scan_close(scan) == 0)
		return paths;
	release(paths);
	return NULL;
}

REMEMBERED(const struct paths, paths_of, read_paths, release)

/* Call paths: the routines through which a thread came to a call or a sample. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/event/sample.h"
#include "monitor/trace/trace.h"

enum { PATH_FRAMES_MAX = 1024 }; /* a longer path loses its outer frames */

enum frame_flag {
	FRAME_INLINED = 1,
	FRAME_LIBRARY = 2, /* not the user's own code */
	FRAME_RUNTIME = 4, /* the language's own library, such as libc; it is FRAME_LIBRARY too */
	FRAME_WRAPPER = 8, /* many callers make their calls through it, and it computes next to nothing */
};

/* A path is its innermost frame. Like words, equal paths are one pointer, which lasts for ever. NULL is none. */
struct stack_frame {
	const struct stack_frame *caller;
	const struct word *routine;
	const struct word *site; /* where in the routine it calls on; NULL at the end of a sample's path */
	uint32_t flags;
	uint32_t depth; /* 1 for the outermost */
};

const struct stack_frame *frame_below(const struct stack_frame *caller, const struct word *routine,
				      const struct word *site, uint32_t flags);

/* False for NULL, and for a mere address such as solve+0x1c. */
static inline bool site_is_line(const struct word *site)
{
	return site && !strstr(site->text, "+0x");
}

/* The innermost frame with none of these flags, or NULL. */
const struct stack_frame *frame_without(const struct stack_frame *, uint32_t flags);

/* The innermost frame of this routine, or NULL. */
const struct stack_frame *frame_of(const struct stack_frame *, const struct word *routine);

/* Where the program itself asked for a call: the innermost frame outside wrappers and, if the path has any of the
 * user's own code, outside libraries. */
const struct stack_frame *frame_asking(const struct stack_frame *);

/* Orders by the frames' texts, from the innermost. */
int frame_compare(const struct stack_frame *, const struct stack_frame *);

/* The paths that some `def path` lines have numbered. */
struct paths {
	struct map numbered; /* of struct numbered_path */
	struct buffer early; /* of const struct stack_frame *: those with small numbers, which are no node's own */
	bool clashing;	     /* some are a node's own */
	bool wrapped;	     /* some end in a wrapper, or in the language's own library */
};

struct numbered_path {
	struct path_number {
		int64_t number;
		int64_t node; /* NONE, unless lines from different runs give one number to different paths */
	} key;
	const struct stack_frame *path;
};

struct paths paths_open(void);
struct paths paths_copy(const struct paths *);
void paths_close(struct paths *);

/* Takes any line, and heeds those that define a path. */
void paths_take(struct paths *, const struct event *);

/* All of a trace's, remembered on it. NULL with a fault. */
const struct paths *paths_of(struct trace *);

const struct stack_frame *path_numbered(const struct paths *, int64_t number, int32_t node);

/* The line's path. NULL if it has none, or its definition is missing. */
static inline const struct stack_frame *path_of(const struct paths *paths, const struct event *line)
{
	if (!paths->clashing && (uint64_t)line->path < BUFFER_COUNT(&paths->early, const struct stack_frame *))
		return BUFFER_ITEMS(&paths->early, const struct stack_frame *)[line->path];
	return line->path ? path_numbered(paths, line->path, line->node) : NULL;
}

/* A call's site as the analyses know it: outside any wrapper, so that each of a wrapper's callers has its own. */
static inline const struct word *site_outside_wrappers(const struct paths *paths, const struct event *call)
{
	const struct stack_frame *frame =
		paths->wrapped ? frame_without(path_of(paths, call), FRAME_WRAPPER | FRAME_RUNTIME) : NULL;
	return frame && frame->site ? frame->site : call->site;
}

/* The trace's call paths, which have one number on all nodes. Whoever asks while parts are being written holds the
 * run's lock. */
#pragma once

#include "monitor/record/gather/frames.h"

struct trace_path {
	struct {
		uint64_t parent;
		struct named_frame frame;
	} key;
	const struct word *stack;
	int64_t sampled; /* nanoseconds of the samples that end here */
	bool has_calls;	 /* it leads to calls */
	bool is_wrapper;
};

struct call_paths {
	struct frame_namer namer;
	struct map paths;
};

struct call_paths call_paths_open(struct sites *);
void call_paths_close(struct call_paths *);

/* The number of a path. A caller's is smaller than those below it, and 0 is none. */
uint32_t call_path_below(struct call_paths *, uint32_t parent, struct named_frame);

/* That of the path `...`. */
uint32_t call_path_cut(struct call_paths *);

/* Good until the next is added. */
static inline struct trace_path *call_path_at(const struct call_paths *paths, uint64_t number)
{
	return &BUFFER_ITEMS(&paths->paths.items, struct trace_path)[number - 1];
}

/* Its routines, outermost first, for `stack=`. */
const struct word *call_path_stack(struct call_paths *, uint32_t number);

/* Once `sampled` is complete, and `has_calls` where calls are made. */
void call_paths_find_wrappers(struct call_paths *);

/* Gives a `def path` line its site, attributes and number. */
void call_path_describe(const struct call_paths *, uint32_t number, struct event *);

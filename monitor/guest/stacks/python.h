/* The frames of the Python program that this thread runs. They are read without the interpreter's lock, also in a
 * signal handler: only the thread itself changes them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PYTHON_CACHE_BITS = 10 };

struct stack_walker;

struct python_cache {
	uintptr_t state; /* the thread's, when it last looked */
	struct python_place {
		/* A code object's address may be used again, so some of what it holds is part of the key. */
		struct python_key {
			uintptr_t code, name, file, lines;
			int64_t offset;
		} key;
		uint64_t frame; /* 0: it belongs in no path */
	} places[1 << PYTHON_CACHE_BITS];
};

struct python_walk {
	int count;
	bool is_whole;
};

/* Zeroed if the process has no Python that we can read. */
extern struct interpreter {
	uintptr_t loop, loop_size; /* the function that runs Python code */

	/* Gives up to WALK_FRAMES_MAX, innermost first. After a signal the frames may be half made. */
	struct python_walk (*frames)(struct stack_walker *, uint64_t *frames, bool after_signal);
} python;

/* The same for another thread, which may wake and change them meanwhile. */
struct python_walk python_frames_of(struct stack_walker *own, uintptr_t state, uint64_t *frames);

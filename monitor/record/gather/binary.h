/* What an executable or a library says about an address in it. Without libdw it says nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "monitor/base/word.h"

struct binary;

/* NULL if the file cannot be read, or is not the build with this id. An id of "-" fits any. */
struct binary *binary_open(const char *path, const char *build);
void binary_close(struct binary *);

/* Addresses are those in the file. Each gives NULL if it does not know, also for a NULL binary. */
const struct word *binary_line(struct binary *, uintptr_t address, int *line);
const struct word *binary_function(struct binary *, uintptr_t address, uintptr_t *offset);

enum { INLINED_MAX = 64 };

struct source_frame {
	const struct word *routine, *file; /* either may be NULL */
	int line;
};

/* The routine at the address and then those inlined into it, each with its line. Gives their count, at least 1. Without
 * `in_detail` it reads only the symbols. */
int binary_frames(struct binary *, uintptr_t address, bool in_detail, struct source_frame frames[INLINED_MAX]);

/* Where the function begins, by the table for unwinding; or 0. */
uintptr_t binary_function_start(struct binary *, uintptr_t address);

/* Whether the address is in the PLT, whose entries only jump on to a library. */
bool binary_is_stub(struct binary *, uintptr_t address);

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

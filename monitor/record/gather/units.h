/* What a binary's debug information says about an address: its line, and the routines that were inlined there. */
#pragma once

#include <elfutils/libdwfl.h>

#include "monitor/record/gather/binary.h"

struct units;

/* It reads nothing until it is asked. */
struct units *units_open(Dwfl_Module *);
void units_close(struct units *);

const struct word *units_line(struct units *, uintptr_t address, int *line);

/* As binary_frames. The first frame has the name that its symbol gave, unless the source has a better one. */
int units_frames(struct units *, uintptr_t address, struct source_frame frames[INLINED_MAX]);

/* The nodes along a matrix's sides: those of the trace, and any others that they send to. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/trace.h"

/* A set of int64_t, rising. Remembered on the trace, which owns it. NULL with a fault. */
const struct map *roster_of(struct trace *);

/* The place of a node that is in the roster. */
size_t roster_place(const struct map *, int32_t node);

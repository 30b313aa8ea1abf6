/* The nodes along a matrix's sides: those of the trace, and any others that they send to. */
#pragma once

#include "monitor/trace/trace.h"

struct roster {
	int32_t *nodes; /* rising */
	size_t count;
};

/* Remembered on the trace, which owns it. NULL with a fault. */
const struct roster *roster_of(struct trace *);

/* The place of a node that is in the roster. */
size_t roster_place(const struct roster *, int32_t node);

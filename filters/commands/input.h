/* What a filter or `aimsfs pack` is given: a trace, event lines or an OTF2 archive. NULL or "-" is standard input. */
#pragma once

#include "monitor/trace/writer.h"

/* A trace is opened in place, and the others are packed into a temporary one. NULL with a fault. */
struct trace *input_open(const char *path);

/* Adds the input's events to a trace. Of a damaged trace it adds what survives, says on standard error what does not,
 * and sets the fact `complete no`. -1 with a fault. */
int input_pack(const char *path, struct writer *);

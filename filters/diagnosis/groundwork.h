/* The passes that the facts rest on, in an order in which several threads can share them. Each is remembered on the
 * trace, so whoever needs one first makes it, and this only keeps the cores busy. */
#pragma once

#include "monitor/trace/trace.h"

enum { GROUNDWORK_PASSES = 7 };

/* Does first what keeps all cores busy by itself. Each gives -1 with a fault. */
int groundwork_begin(struct trace *);
int groundwork_pass(struct trace *, size_t number);

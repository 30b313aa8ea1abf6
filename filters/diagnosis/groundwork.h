/* The passes that the facts rest on, in an order in which several threads can share them. Each is remembered on the
 * trace, so whoever needs one first makes it, and this only keeps the cores busy. */
#pragma once

#include "monitor/trace/trace.h"

enum { GROUNDWORK_PASSES = 8 };

struct groundwork {
	struct trace *trace;
	bool efficiency;    /* the run's fact gets its slots from tune/efficiency, which takes a replay */
	int (*job)(void *); /* a further one, or NULL */
	void *context;
};

/* Does first what keeps all cores busy by itself. Each gives -1 with a fault. */
int groundwork_begin(const struct groundwork *);
int groundwork_pass(const struct groundwork *, size_t number);

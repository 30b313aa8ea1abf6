/* Remembers an analysis on its trace, so that the files that share it pay for it once.
 *
 *	REMEMBERED(const struct waits, waits_of, find_waits, free_waits)
 */
#pragma once

#include "monitor/trace/trace.h"

struct memo {
	void *(*make)(struct trace *); /* NULL with a fault. It may ask for other memos. */
	void (*release)(void *);       /* called by trace_close; may be NULL */
};

/* The result, which all threads share and which lasts until the trace is closed. One thread makes it while the
 * others wait. NULL with a fault if that fails or the wait is interrupted; the next call then tries again. */
void *memo_get(struct trace *, const struct memo *);

/* Defines `type *name(struct trace *)` as such a memo. */
#define REMEMBERED(type, name, make, release) \
	type *name(struct trace *trace) \
	{ \
		static const struct memo memo = {make, release}; \
		return memo_get(trace, &memo); \
	}

/* Time by call path, summed over nodes and threads. Memory grows with the distinct paths. */
#pragma once

#include "monitor/trace/trace.h"

/* What lies deeper is the exclusive time of the last path. The text of all paths grows as the square of their depth. */
enum { CALL_PATH_DEPTH_MAX = 1024 };

struct call_path {
	const struct word *name; /* NULL at the root */
	const struct word *site; /* where it was first met; NULL for a sampled frame */
	enum kind kind;		 /* KIND_ENTER, KIND_CALL, or KIND_SAMPLE for a frame, whose entries nobody counted */
	size_t parent, depth;	 /* the parent's index. The root is its own parent, at depth 0. */
	int64_t calls;		 /* entries; or samples that hold the path */
	int64_t self_calls;	 /* samples that end here */
	int64_t inclusive, exclusive;
};

/* The root comes first, each path before those below it, and siblings by name. */
struct calltree {
	struct call_path *paths;
	size_t count;
};

/* Both are remembered on the trace, which owns them. NULL with a fault. */

/* Of regions and calls, with the frames that lead to calls and the samples outside both. The root's inclusive time is
 * the life of all threads, so its exclusive time is that outside any span. A recursive region has a path for each
 * depth. Entries that were throttled are not counted. */
const struct calltree *calltree_of_spans(struct trace *);

/* Of `sample` lines, each worth its `period`. Without samples it has only a root. */
const struct calltree *calltree_of_samples(struct trace *);

/* Whether the tree of spans shows all that the other would. */
bool calltree_holds_samples(const struct calltree *spans, const struct trace *);

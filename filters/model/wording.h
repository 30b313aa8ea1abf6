/* What a trace's sentences call a process. Paths, columns, keys and event lines always say "node".
 *
 *	sink_print(sink, worded(trace, "Node %d waits."), number);
 */
#pragma once

#include "monitor/base/noun.h"
#include "monitor/trace/trace.h"

/* NOUN_RANK if every node's number is its rank in the one MPI world, NOUN_TASK under PVM, and otherwise NOUN_NODE,
 * which is never wrong. */
const char *node_noun(const struct trace *);

/* with_noun, for that noun. */
__attribute__((format_arg(2))) const char *worded(const struct trace *, const char *text);

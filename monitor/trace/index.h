/* Finds the chunks of a trace file. */
#pragma once

#include "monitor/trace/trace.h"

enum index_state { INDEX_SOUND, INDEX_DAMAGED, INDEX_CUT_OFF };

/* Lists them in `trace->chunks`: from the index or, if that is lost, by a scan, which also marks those that are
 * damaged. */
enum index_state index_load(struct trace *);

/* For a file without an index, whose chunks need not tile it. */
void index_take(struct trace *, const struct buffer *entries);

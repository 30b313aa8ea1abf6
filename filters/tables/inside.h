/* The tables that look inside the computation. aimsfs(4) gives their columns. */
#pragma once

#include "filters/text/provider.h"

table_function calltree_table, paths_table, lines_table, samples_table, counters_table, buffers_table;
file_function stacks_file;
extern const struct subtree source_subtree;

/* A path's cell: ROUTINE@SITE from the outermost frame on, joined by semicolons. NULL is none. */
struct stack_frame;
void table_frames(struct table *, const struct stack_frame *);

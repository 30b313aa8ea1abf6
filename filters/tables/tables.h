/* This folder turns a trace into tables, where that takes no replay.
 *
 * The tables that count and add up. aimsfs(4) gives their columns. */
#pragma once

#include "filters/text/table.h"
#include "monitor/trace/trace.h"

table_function info_table, profile_table;
int node_info_table(struct trace *, const struct node *, struct table *);
int node_profile_table(struct trace *, const struct node *, struct table *);

/* tally/ */
table_function nodes_table, threads_table, sites_table, io_table, memory_table, handles_table;

/* comm/ */
table_function messages_table, matrix_table, sizes_table, collectives_table, comms_table, windows_table;
table_function unmatched_table, pending_table;

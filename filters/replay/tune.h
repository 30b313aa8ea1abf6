/* The replay's files under tune/. aimsfs(4) gives their columns. */
#pragma once

#include "filters/text/provider.h"

table_function waits_table, causes_table, critpath_table, efficiency_table, coverage_table;
table_function model_table, links_table, sensitivity_table;

extern const struct subtree tuning_tree;
extern const char whatif_usage[];

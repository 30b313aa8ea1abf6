/* tally/calltree, less its smallest paths if there are very many. */
#include <inttypes.h>
#include <stdlib.h>

#include "filters/tables/calltree.h"
#include "viewers/data/state.h"
#include "viewers/page/hot_lines.h"
#include "viewers/page/report.h"

enum { PATHS_MAX = 4000 };

static int longest_first(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)b, *(const int64_t *)a);
}

/* A path is kept if its time is more. */
static int64_t time_left_out(const struct calltree *tree)
{
	if (tree->count <= PATHS_MAX)
		return NONE;
	int64_t *times = allocate(tree->count, sizeof *times);
	for (size_t i = 0; i < tree->count; i++)
		times[i] = tree->paths[i].inclusive;
	qsort(times, tree->count, sizeof *times, longest_first);
	int64_t time = times[PATHS_MAX];
	free(times);
	return time;
}

static void write_path(struct report *report, const struct call_path *path, const struct hot_lines *hot)
{
	bool sampled = path->kind == KIND_SAMPLE;
	size_t name = string_table_name(&report->string_table, path->name);
	size_t site = string_table_site(&report->string_table, sampled ? hottest_site(hot, path->name) : path->site);
	sink_print(report->sink, "[%zu,%zu,%zu,%d,%" PRId64 ",%" PRId64 ",%" PRId64 "],", path->depth, name, site,
		   path->kind == KIND_CALL ? call_state(path->name) : STATE_COMPUTING, sampled ? NONE : path->calls,
		   path->inclusive, path->exclusive);
}

int report_tree(struct report *report)
{
	const struct calltree *tree = calltree_of_spans(report->totals);
	const struct hot_lines *hot = hot_lines_of(report->totals);
	if (!tree || !hot)
		return -1;
	int64_t least = time_left_out(tree), left_out = 0;
	size_t deepest = 0; /* that the next path may have, if its parent is kept */
	sink_text(report->sink, "\"tree\":[");
	for (const struct call_path *path = tree->paths; path < tree->paths + tree->count; path++) {
		bool keeps = path->depth <= deepest && (path->inclusive > least || !path->depth);
		deepest = keeps ? path->depth + 1 : LESSER(deepest, path->depth);
		left_out += !keeps;
		if (keeps)
			write_path(report, path, hot);
	}
	json_close(report->sink, "],");
	json_number(report->sink, "pathsLeftOut", left_out);
	return 0;
}

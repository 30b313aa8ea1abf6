/* tally/lines: sampled time by the line that was running, and the path that led there. */
#include "filters/model/paths.h"
#include "filters/tables/inside.h"
#include "monitor/trace/scan.h"

struct sampled_line {
	const struct stack_frame *key; /* its last frame has the sample's site */
	int64_t samples, time;
};

static int by_time(const void *a, const void *b)
{
	const struct sampled_line *x = a, *y = b;
	return ORDER(y->time, x->time) ?: frame_compare(x->key, y->key);
}

static int count_lines(struct trace *trace, const struct paths *paths, struct map *lines)
{
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SAMPLE), .by_thread = true});
	for (const struct event *sample; (sample = scan_next(scan));) {
		const struct stack_frame *path = path_of(paths, sample);
		if (!path)
			continue;
		if (!path->site)
			path = frame_below(path->caller, path->routine, sample->site, path->flags);
		struct sampled_line *line = map_get(lines, &path);
		line->samples = capped_sum(line->samples, event_repeat(sample));
		line->time = capped_sum(line->time, sample_time(sample));
	}
	map_sort(lines, by_time);
	return scan_close(scan);
}

int lines_table(struct trace *trace, struct table *table)
{
	const struct paths *paths = paths_of(trace);
	struct map lines = MAP_OF(struct sampled_line);
	int result = paths ? count_lines(trace, paths, &lines) : -1;
	table_begin(table, TABLE_ALIGNED, "site samples time frames");
	MAP_EACH (&lines, struct sampled_line, line) {
		table_word(table, line->key->site);
		table_integer(table, line->samples);
		table_seconds(table, line->time);
		table_frames(table, line->key);
	}
	map_free(&lines);
	return result;
}

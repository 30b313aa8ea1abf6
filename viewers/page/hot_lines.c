#include "viewers/page/hot_lines.h"

#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/model/paths.h"
#include "monitor/trace/scan.h"

struct routine_line {
	struct {
		const struct word *routine, *site;
	} key;
	int64_t time;
};

struct hottest_line {
	const struct word *key, *site;
	int64_t time;
};

static void count_line(struct hot_lines *hot, const struct word *routine, const struct word *site, int64_t time)
{
	struct routine_line *line = map_get(&hot->lines, &(typeof(line->key)){routine, site});
	struct hottest_line *hottest = map_get(&hot->hottest, &routine);
	line->time = capped_sum(line->time, time);
	if (line->time > hottest->time)
		*hottest = (struct hottest_line){routine, site, line->time};
}

static void release(void *memory)
{
	struct hot_lines *hot = memory;
	map_free(&hot->lines);
	map_free(&hot->hottest);
	free(hot);
}

static void *make(struct trace *trace)
{
	const struct paths *paths = paths_of(trace);
	if (!paths)
		return NULL;
	struct hot_lines *hot = allocate(1, sizeof *hot);
	*hot = (struct hot_lines){MAP_OF(struct routine_line), MAP_OF(struct hottest_line)};
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SAMPLE), .by_thread = true});
	for (const struct event *sample; (sample = scan_next(scan));) {
		const struct stack_frame *path = sample_is_outside(sample) ? path_of(paths, sample) : NULL;
		for (const struct stack_frame *frame = path; frame; frame = frame->caller)
			count_line(hot, frame->routine, frame == path ? sample->site : frame->site,
				   sample_time(sample));
	}
	if (scan_close(scan) == 0)
		return hot;
	release(hot);
	return NULL;
}

REMEMBERED(const struct hot_lines, hot_lines_of, make, release)

const struct word *hottest_site(const struct hot_lines *hot, const struct word *routine)
{
	const struct hottest_line *hottest = map_find(&hot->hottest, &routine);
	return hottest ? hottest->site : NULL;
}

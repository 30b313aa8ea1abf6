/* Curves of resident size: that of the largest node first, and then those of a few others. */
#include <inttypes.h>

#include "filters/model/footprints.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"
#include "viewers/data/frame.h"
#include "viewers/page/report.h"

enum { CURVES_MAX = 32, POINTS = 256 };

/* The highest size in each part of the run; 0 outside the node's readings and life. */
static int write_curve(struct trace *trace, const struct node *node, struct sink *sink)
{
	int64_t sizes[POINTS] = {0}, latest = 0, span = trace->end - trace->start + 1, point = 0;
	struct scan *scan = scan_open(trace, (struct selection){node, KIND_BIT(KIND_COUNT), .quiet = true});
	for (const struct event *line; (line = scan_next(scan));) {
		if (!is_memory_reading(line))
			continue;
		while (point < time_share(POINTS, line->time - trace->start, span))
			sizes[++point] = latest;
		latest = attrs_number(line, ATTR_VALUE, 0);
		sizes[point] = GREATER(sizes[point], latest);
	}
	while (point < time_share(POINTS, node->end - trace->start, span))
		sizes[++point] = latest;
	sink_print(sink, "{\"node\":%d,\"sizes\":", node->number);
	json_runs(sink, sizes, POINTS);
	json_close(sink, "},");
	return scan_close(scan);
}

int report_memory(struct report *report)
{
	struct trace *trace = report->totals;
	const struct node_memory *nodes = footprints_of(trace);
	size_t largest = 0;
	if (!nodes)
		return -1;
	for (size_t i = 0; i < trace->node_count; i++)
		largest = nodes[i].peak > nodes[largest].peak ? i : largest;
	sink_print(report->sink, "\"curves\":{\"from\":%" PRId64 ",\"until\":%" PRId64 ",\"points\":%d,\"nodes\":[",
		   trace->start, trace->end + 1, POINTS);
	int result =
		trace->node_count && nodes[largest].peak ? write_curve(trace, &trace->nodes[largest], report->sink) : 0;
	for (size_t i = 0; i < trace->node_count && result == 0; i += group_count(trace->node_count, CURVES_MAX))
		if (i != largest && nodes[i].peak)
			result = write_curve(trace, &trace->nodes[i], report->sink);
	json_close(report->sink, "]},");
	return result;
}

/* raw/: each node's times as its own clock gave them, by its `def clock` line. */
#include <stdlib.h>

#include "filters/model/cut.h"
#include "filters/views/by_node.h"
#include "filters/views/views.h"
#include "monitor/trace/scan.h"

struct node_offset {
	int64_t offset, drift;
	bool defined;
};

struct raw_source {
	struct trace *trace;
	const struct node_offset *clocks;
};

static __int128 clock_reading(const struct node_offset *clock, int64_t time)
{
	return (__int128)time + clock->offset + (__int128)time * clock->drift / SECOND;
}

static int read_clocks(struct trace *trace, struct node_offset *clocks)
{
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_DEF), .by_thread = true});
	for (const struct event *event; (event = scan_next(scan));) {
		struct node_offset *clock = &clocks[trace_node(trace, event->node) - trace->nodes];
		if (event_defines(event, "clock") && !clock->defined)
			*clock = (struct node_offset){attrs_number(event, ATTR_OFFSET, 0),
						      attrs_number(event, ATTR_DRIFT, 0), true};
	}
	return scan_close(scan);
}

/* No time may be negative, so all clocks are moved on together by as much as that takes. */
static int shift_clocks(struct trace *trace, struct node_offset *clocks, struct writer *writer)
{
	__int128 shift = 0;
	for (size_t i = 0; i < trace->node_count; i++)
		shift = GREATER(shift, -clock_reading(&clocks[i], trace->nodes[i].start));
	for (size_t i = 0; i < trace->node_count; i++) {
		__int128 offset = clocks[i].offset + shift;
		if (clocks[i].drift <= -SECOND || offset >= TIME_MAX ||
		    clock_reading(&clocks[i], trace->nodes[i].end) + shift >= TIME_MAX)
			return fault("the clock of node %d runs backwards, or out of range", trace->nodes[i].number);
		clocks[i].offset = (int64_t)offset;
	}
	writer_fact(writer, "clocks", "raw");
	if (shift)
		writer_fact(writer, "clocks-shift", "%.9Lf", (long double)shift / SECOND);
	return 0;
}

static struct event as_read(struct event event, const struct node_offset *clock)
{
	int64_t time = (int64_t)clock_reading(clock, event.time);
	if (event.kind == KIND_LEAVE)
		event.dur = (int64_t)LESSER(time - clock_reading(clock, event.time - event.dur), TIME_MAX - 1);
	else
		event.dur = (int64_t)clock_reading(clock, event_end(&event)) - time;
	event.time = time;
	if (event_defines(&event, "clock")) {
		attrs_set_number(&event, ATTR_OFFSET, 0);
		attrs_set_number(&event, ATTR_DRIFT, 0);
	}
	return event;
}

static int copy_node(const struct node *node, struct writer *writer, void *context)
{
	const struct raw_source *source = context;
	struct scan *scan = scan_open(source->trace, (struct selection){node, .by_thread = true, .quiet = true});
	int result = 0;
	for (const struct event *event; result == 0 && (event = scan_next(scan));) {
		struct event raw = as_read(*event, &source->clocks[node - source->trace->nodes]);
		result = writer_add(writer, &raw);
	}
	return scan_close(scan) | result;
}

int raw_view(struct trace *trace, const char *argument, struct writer *writer)
{
	(void)argument;
	struct node_offset *clocks = allocate(trace->node_count, sizeof *clocks);
	bool failed = writer_inherit(writer, trace) < 0 || read_clocks(trace, clocks) < 0 ||
		      shift_clocks(trace, clocks, writer) < 0 ||
		      write_by_node(trace, writer, copy_node, &(struct raw_source){trace, clocks}) < 0;
	free(clocks);
	return failed ? -1 : 0;
}

/* Linked with `aimsfs`, it counts the costly work through the linker's --wrap, and prints the counts at exit. */
#include <stdatomic.h>
#include <stdio.h>

#include "filters/replay/engine/flow.h"
#include "filters/replay/graph/builder.h"
#include "filters/replay/predict/retime.h"

static atomic_ulong graphs, matched, replays, lanes, rewrites;

#define WRAPPED(name) \
	typeof(name) real_##name __asm__("__real_" #name); \
	typeof(name) counted_##name __asm__("__wrap_" #name)

WRAPPED(messages_open);
WRAPPED(points_take);
WRAPPED(flow_run);
WRAPPED(rewrite_events);

void counted_messages_open(struct builder *builder)
{
	graphs++;
	real_messages_open(builder);
}

void counted_points_take(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	matched++;
	real_points_take(builder, reading, event);
}

int64_t counted_flow_run(const struct partition *partition, struct flow_pass pass)
{
	replays++;
	lanes += pass.lanes;
	return real_flow_run(partition, pass);
}

int counted_rewrite_events(const struct graph *graph, const struct timing *timing, bool unmonitored,
			   struct writer *writer)
{
	rewrites++;
	return real_rewrite_events(graph, timing, unmonitored, writer);
}

__attribute__((destructor)) static void print_counts(void)
{
	fprintf(stderr, "graphs %lu\nmatched %lu\nreplays %lu\nlanes %lu\nrewrites %lu\n", (unsigned long)graphs,
		(unsigned long)matched, (unsigned long)replays, (unsigned long)lanes, (unsigned long)rewrites);
}

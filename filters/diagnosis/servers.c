#include "filters/diagnosis/servers.h"

#include <stdlib.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/replay/analysis/analysis.h"

enum { CLIENTS_MIN = 3, FEW_SHARE = 4 /* of the nodes, at most */ };

/* The nodes that make each call, as the `count` of a row that has no node. */
static struct map count_callers(const struct costs *spending)
{
	struct map callers = MAP_OF(struct cost);
	COSTS_EACH (spending, row)
		if (row->key.use == USE_TRANSFER)
			cost_add(&callers, &(struct cost){{.code = row->key.code}, .count = 1});
	return callers;
}

/* By node: its waiting for messages, in calls that few nodes make. */
static double *waits_apart(const struct trace *trace, const struct costs *spending)
{
	struct map callers = count_callers(spending);
	double *waits = allocate(trace->node_count + 1, sizeof *waits);
	COSTS_EACH (spending, row) {
		const struct cost *all = map_find(&callers, &(struct cost_key){.code = row->key.code});
		if ((row->key.use == WAIT_LATE_SENDER || row->key.use == WAIT_WRONG_ORDER) && all &&
		    FEW_SHARE * all->count <= (int64_t)trace->node_count)
			waits[node_index(trace, row->key.node)] += (double)row->time;
	}
	map_free(&callers);
	return waits;
}

int servers_fact(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	double *waits = waits_apart(trace, spending_of(trace)), waiting = 0;
	bool *marked = allocate(trace->node_count + 1, sizeof *marked);
	size_t count = 0;
	for (size_t i = 0; i < trace->node_count; i++) {
		const struct node_survey *node = &survey->nodes[i];
		marked[i] = node->partners >= CLIENTS_MIN && waits[i] > (double)spent_running(node->spent) / 2;
		waiting += marked[i] * waits[i];
		count += marked[i];
	}
	if (count && FEW_SHARE * count <= trace->node_count) {
		fact_begin(sink, "servers");
		fact_nodes(sink, "nodes", trace, marked);
		fact_seconds(sink, "waiting", waiting);
		fact_end(sink);
	}
	free(marked);
	free(waits);
	return 0;
}

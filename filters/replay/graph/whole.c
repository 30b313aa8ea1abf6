/* The graph for one process. Threads make it as the ranks of `analyze` do, and their parts are then joined. */
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/engine/threads.h"
#include "filters/replay/graph/graph.h"

struct graph_parts {
	struct trace *trace;
	struct graph *of_rank[GROUP_THREADS_MAX];
};

static int make_part(const struct group *group, void *context)
{
	struct graph_parts *parts = context;
	return (parts->of_rank[group->rank] = graph_make(parts->trace, group)) ? 0 : -1;
}

/* The first part becomes the whole. */
static struct graph *join(struct graph_parts *parts, const struct paths *paths)
{
	struct graph *graph = parts->of_rank[0];
	struct tapes *own = graph->tapes;
	parts->of_rank[0] = NULL;
	graph->partition = partition_of(parts->trace, &group_of_one);
	graph->tapes = tapes_open(&graph->partition);
	tapes_adopt(graph->tapes, own, NULL);
	for (struct graph **part = parts->of_rank + 1; part < parts->of_rank + GROUP_THREADS_MAX && *part; part++) {
		tapes_adopt(graph->tapes, (*part)->tapes, activities_join(&graph->activities, &(*part)->activities));
		(*part)->tapes = NULL;
	}
	paths_close(&graph->paths);
	graph->paths = paths_copy(paths);
	return graph;
}

/* If a thread has one node, every message passes between threads. That pays only while half the cores are left over. */
size_t graph_threads(const struct trace *trace)
{
	size_t cores = passes_at_once(trace), nodes = trace->node_count;
	size_t worth = GREATER(LESSER(nodes / 2, cores), LESSER(nodes, cores / 2));
	return GREATER(LESSER(worth, GROUP_THREADS_MAX), 1);
}

struct shared_pass {
	const struct graph *graph;
	int (*pass)(const struct graph *, void *);
	void *context;
};

static int pass_over_part(const struct group *group, void *context)
{
	const struct shared_pass *shared = context;
	struct graph part = *shared->graph;
	part.partition = partition_of(part.partition.trace, group);
	part.tapes = tapes_of_part(part.tapes, &part.partition);
	int result = shared->pass(&part, shared->context);
	free(part.tapes);
	return result;
}

int graph_share_out(const struct graph *graph, int (*pass)(const struct graph *, void *), void *context)
{
	size_t threads = LESSER(passes_at_once(graph->partition.trace), graph->partition.node_count);
	return group_on_threads(threads, pass_over_part, &(struct shared_pass){graph, pass, context});
}

static void *make(struct trace *trace)
{
	size_t threads = graph_threads(trace);
	if (threads == 1)
		return graph_make(trace, &group_of_one);
	struct graph_parts parts = {.trace = trace};
	const struct paths *paths = group_on_threads(threads, make_part, &parts) < 0 ? NULL : paths_of(trace);
	struct graph *graph = paths ? join(&parts, paths) : NULL;
	for (size_t i = 0; i < GROUP_THREADS_MAX; i++)
		graph_free(parts.of_rank[i]);
	return graph;
}

static void release(void *graph)
{
	graph_free(graph);
}

REMEMBERED(const struct graph, graph_of, make, release)

/* The facts about hosts: the most crowded ones, and among equals the busiest. */
#include <stdlib.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/facts.h"

enum { HOSTS_SHOWN = 8 };

struct host_survey {
	const struct word *key;
	int64_t cores, nodes, alive, peak, workers;
	double computing, used; /* the latter in cores */
};

/* A node starts or ends. */
struct crowd_change {
	int64_t time, step;
	size_t node;
};

static int by_time(const void *first, const void *second)
{
	const struct crowd_change *a = first, *b = second;
	return ORDER(a->time, b->time) ?: ORDER(a->step, b->step);
}

static int64_t surplus(const struct host_survey *host)
{
	return host->cores > 0 ? GREATER(0, host->peak - host->cores) : 0;
}

static int by_trouble(const void *first, const void *second)
{
	const struct host_survey *a = first, *b = second;
	return ORDER(surplus(b), surplus(a))
		       ?: ORDER(b->computing / b->nodes, a->computing / a->nodes) ?: word_compare(a->key, b->key);
}

/* Spawned processes come and go, so a host's crowd is the most that lived at once. */
static void gather(struct trace *trace, const struct survey *survey, struct map *hosts)
{
	struct buffer changes = {0};
	for (size_t i = 0; i < trace->node_count; i++) {
		const struct node_survey *node = &survey->nodes[i];
		if (!node->host)
			continue;
		struct host_survey *host = map_get(hosts, &node->host);
		host->cores = GREATER(host->cores, node->cores);
		host->nodes++;
		host->workers += GREATER(node->workers, LESSER(node->team_size, THREADS_MAX));
		host->used += ((double)node->user + (double)node->system + (double)node->other_threads) /
			      (double)GREATER(trace->nodes[i].end - node->begun, 1);
		host->computing += node->spent[USE_COMPUTING];
		*BUFFER_PUSH(&changes, struct crowd_change) = (struct crowd_change){trace->nodes[i].start, 1, i};
		*BUFFER_PUSH(&changes, struct crowd_change) = (struct crowd_change){trace->nodes[i].end, -1, i};
	}
	BUFFER_SORT(&changes, struct crowd_change, by_time);
	BUFFER_EACH (&changes, struct crowd_change, change) {
		struct host_survey *host = map_find(hosts, &survey->nodes[change->node].host);
		host->alive += change->step;
		host->peak = GREATER(host->peak, host->alive);
	}
	buffer_free(&changes);
}

int host_facts(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	struct map hosts = MAP_OF(struct host_survey);
	bool *marked = allocate(trace->node_count + 1, sizeof *marked);
	int64_t rank = 0, crowded = 0;
	gather(trace, survey, &hosts);
	map_sort(&hosts, by_trouble);
	MAP_EACH (&hosts, struct host_survey, host)
		crowded += surplus(host) > 0;
	MAP_EACH (&hosts, struct host_survey, host) {
		if (++rank > HOSTS_SHOWN)
			break;
		for (size_t i = 0; i < trace->node_count; i++)
			marked[i] = survey->nodes[i].host == host->key;
		fact_begin(sink, "host");
		fact_integer(sink, "rank", rank);
		fact_word(sink, "name", host->key);
		fact_nodes(sink, "nodes", trace, marked);
		fact_integer(sink, "crowd", host->peak);
		fact_integer(sink, "cores", host->cores);
		fact_integer(sink, "threads", host->workers);
		fact_ratio(sink, "used", host->used, (double)host->cores);
		fact_seconds(sink, "computing", host->computing / host->nodes);
		fact_integer(sink, "hosts", hosts.count);
		fact_integer(sink, "crowded-hosts", crowded);
		fact_end(sink);
	}
	free(marked);
	map_free(&hosts);
	return 0;
}

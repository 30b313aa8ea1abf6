/* What a run takes and does not give back: memory, and MPI's handles. */
#include <stdlib.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/step_facts.h"
#include "filters/model/footprints.h"
#include "filters/model/gaps.h"
#include "filters/tables/handles.h"

enum { LEAKS_TOLD = 6, LEAKS_IN_STEPS = 10, LEAKS_WITHOUT_STEPS = 100 };
#define FULL 0.9 /* of a limit. The kernel's own pages, and other processes', count against it too. */

/* The nodes of one host. */
struct host_memory {
	const struct word *key;
	double own, shared, rate; /* at the end. They mostly share the same pages, so `shared` is one node's. */
	double available, allowed;
	size_t rising; /* the largest node that was stopped while its memory rose, plus one */
};

static double limit_of(const struct host_memory *host)
{
	return host->allowed && (host->allowed < host->available || !host->available) ? host->allowed : host->available;
}

static bool was_rising(const struct node *node, const struct node_survey *seen, const struct node_memory *memory)
{
	return seen->stopped && !seen->exited && !seen->dismissed && memory->peak && memory->last == memory->peak &&
	       node->end - memory->changed < GREATER(SECOND, (node->end - node->start) / 20);
}

static struct map hosts_in(const struct trace *trace, const struct survey *survey, const struct node_memory *nodes)
{
	struct map hosts = MAP_OF(struct host_memory);
	for (size_t i = 0; i < trace->node_count; i++) {
		struct host_memory *host = map_get(&hosts, &survey->nodes[i].host);
		host->own += (double)(nodes[i].last - nodes[i].shared);
		host->shared = GREATER(host->shared, (double)nodes[i].shared);
		host->rate += nodes[i].rate;
		host->available = GREATER(host->available, (double)nodes[i].available);
		host->allowed = GREATER(host->allowed, (double)nodes[i].allowed);
		if (was_rising(&trace->nodes[i], &survey->nodes[i], &nodes[i]) &&
		    (!host->rising || nodes[i].last > nodes[host->rising - 1].last))
			host->rising = i + 1;
	}
	return hosts;
}

static int memory_fact(struct trace *trace, const struct survey *survey, const struct host_memory *host, size_t index,
		       bool killed, struct sink *sink)
{
	const struct node_memory *nodes = footprints_of(trace), *memory = &nodes[index];
	const struct node *node = &trace->nodes[index];
	const struct stack_frame *path;
	if (routine_touching_pages(trace, node, memory->growth ? memory->from : node->start, killed ? 0 : memory->until,
				   &path) < 0)
		return -1;
	bool *marked = allocate(trace->node_count, sizeof *marked);
	for (size_t i = 0; i < trace->node_count; i++)
		marked[i] = i == index || nodes[i].rate > memory->rate / 4;
	fact_begin(sink, "memory");
	fact_symbol(sink, "killed", killed ? "yes" : "no");
	fact_integer(sink, "node", node->number);
	fact_nodes(sink, "nodes", trace, marked);
	fact_integer(sink, "size", memory->peak);
	fact_ratio(sink, "per-step", memory->per_step, 1);
	fact_ratio(sink, "rate", memory->rate, 1);
	fact_seconds(sink, "span", (double)(memory->until - memory->from));
	path_slots(survey, path, sink);
	fact_word(sink, "host", host->key);
	fact_ratio(sink, "host-size", host->own + host->shared, 1);
	fact_ratio(sink, "host-rate", host->rate, 1);
	fact_ratio(sink, "limit", limit_of(host), 1);
	fact_symbol(sink, "whose", limit_of(host) == host->allowed ? "job" : "host");
	fact_end(sink);
	free(marked);
	return 0;
}

/* Memory is read in the gaps too. So the last window tells of the whole run's, and the others of none. */
int memory_facts(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	struct trace *whole = whole_of_last_window(trace);
	if (trace_fact(trace, FACT_OF_WINDOW) && !whole)
		return 0;
	if (whole && whole->node_count == trace->node_count)
		trace = whole;
	const struct node_memory *nodes = footprints_of(trace);
	if (!nodes)
		return -1;
	struct map hosts = hosts_in(trace, survey, nodes);
	const struct host_memory *full = NULL;
	size_t worst = 0;
	MAP_EACH (&hosts, struct host_memory, host)
		if (!full && host->rising && limit_of(host) && host->own + host->shared >= FULL * limit_of(host))
			full = host;
	for (size_t i = 0; i < trace->node_count; i++)
		worst = nodes[i].rate > nodes[worst].rate ? i : worst;
	int result = 0;
	if (full)
		result = memory_fact(trace, survey, full, full->rising - 1, true, sink);
	else if (nodes[worst].rate)
		result = memory_fact(trace, survey, map_find(&hosts, &survey->nodes[worst].host), worst, false, sink);
	map_free(&hosts);
	return result;
}

/* The steps over which a node has made what it keeps, if that is a leak; 1 for a leak in a run without steps; else 0.
 */
static uint64_t leaking_steps(const struct steps *steps, const struct handle_leak *leak)
{
	if (!steps->count)
		return leak->count >= LEAKS_WITHOUT_STEPS &&
		       leak->last - leak->first > (leak->node->end - leak->node->start) / 4;
	uint64_t first = GREATER(steps_at(steps, leak->node, leak->first), 1);
	uint64_t last = LESSER(steps_at(steps, leak->node, leak->last), steps->count);
	bool spread = last > first && 4 * (last - first + 1) >= steps->count;
	return spread && leak->count >= LEAKS_IN_STEPS ? last - first + 1 : 0;
}

static bool leak_fact(const struct steps *steps, const struct handle_site *site, int64_t order, struct sink *sink)
{
	const struct trace *trace = steps->trace;
	bool *marked = allocate(trace->node_count, sizeof *marked);
	const struct handle_leak *worst = NULL;
	BUFFER_EACH (&site->leaks, struct handle_leak, leak)
		if ((marked[leak->node - trace->nodes] = leaking_steps(steps, leak)) &&
		    (!worst || leak->count > worst->count))
			worst = leak;
	if (worst) {
		fact_begin(sink, "leak");
		fact_integer(sink, "order", order);
		fact_symbol(sink, "kind", handle_kind_names[site->key.kind]);
		fact_word(sink, "name", site->key.name);
		fact_word(sink, "site", site->key.site);
		fact_nodes(sink, "nodes", trace, marked);
		fact_integer(sink, "count", worst->count);
		fact_integer(sink, "steps", steps->count ? (int64_t)leaking_steps(steps, worst) : 0);
		fact_end(sink);
	}
	free(marked);
	return worst;
}

/* What a part of a run does not free, the rest may. */
int handle_facts(struct trace *trace, const struct survey *survey, struct sink *sink)
{
	if (survey->totals || survey->spent[USE_PAUSED] || trace_fact(trace, "window"))
		return 0;
	const struct steps *steps = steps_of(trace);
	const struct map *sites = steps ? handle_sites_of(trace) : NULL;
	int64_t told = 0;
	if (!sites)
		return -1;
	MAP_EACH (sites, struct handle_site, site)
		told += told < LEAKS_TOLD && !site->unsure && site->leaks.length &&
			leak_fact(steps, site, told + 1, sink);
	return 0;
}

#include "filters/replay/predict/network.h"

#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"

enum { MOMENTS = 256 }; /* into which the run is cut; tracks that send in the same one do so at the same time */

const int64_t range_starts[SIZE_RANGES] = {0, 1 << 10, 1 << 16};

/* Bytes that leave a host, by moment: of all its tracks, and of the one that sends most. */
struct link_load {
	double all[MOMENTS], most[MOMENTS];
};

static int load_link(const struct graph *graph, const struct hosts *hosts, size_t index, struct link_load *link)
{
	const struct trace *trace = graph->partition.trace;
	double own[MOMENTS] = {0};
	struct cursor cursor = cursor_open(graph->tapes, index, FORWARD, NULL);
	for (struct step step; cursor_next(&cursor, &step);)
		STEP_EACH (&step, edge)
			if (edge->type == RECORD_SOURCE && !(edge->flags & EDGE_HANDSHAKE) && edge->bytes > 0 &&
			    reach_of(graph, hosts, index, edge) == REACH_BETWEEN)
				own[time_share(MOMENTS, step.point->time - trace->start,
					       trace->end - trace->start + 1)] += (double)edge->bytes;
	for (int moment = 0; moment < MOMENTS; moment++) {
		link->all[moment] += own[moment];
		link->most[moment] = fmax(link->most[moment], own[moment]);
	}
	return cursor_close(&cursor);
}

static void share_links(const struct link_load *links, size_t count, struct sharing *sharing)
{
	double bytes = 0, weighed = 0;
	for (size_t host = 0; host < count; host++) {
		double all = 0, most = 0;
		for (int moment = 0; links && moment < MOMENTS; moment++) {
			all += links[host].all[moment];
			most += links[host].most[moment];
		}
		sharing->of_host[host] = most > 0 ? all / most : 1;
		bytes += all;
		weighed += all * sharing->of_host[host];
	}
	sharing->mean = bytes > 0 ? weighed / bytes : 1;
}

static void *find_sharing(struct trace *trace)
{
	const struct hosts *hosts = hosts_of(trace);
	const struct graph *graph = hosts ? graph_of(trace) : NULL;
	if (!graph)
		return NULL;
	bool shared = hosts->count > 1 && hosts->count < trace->node_count;
	struct link_load *links = shared ? allocate(hosts->count, sizeof *links) : NULL;
	int result = 0;
	for (size_t i = 0; shared && result == 0 && i < trace->track_count; i++)
		result = load_link(graph, hosts, i, &links[hosts->of_track[i]]);
	struct sharing *sharing = result < 0 ? NULL : allocate(1, sizeof *sharing + hosts->count * sizeof(double));
	if (sharing)
		share_links(links, hosts->count, sharing);
	free(links);
	return sharing;
}

REMEMBERED(const struct sharing, sharing_of, find_sharing, free)

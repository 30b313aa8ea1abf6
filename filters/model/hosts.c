#include "filters/model/hosts.h"

#include <stdlib.h>

#include "filters/model/memo.h"
#include "monitor/trace/totals.h"

struct host_naming {
	struct trace *trace;
	struct map names;
	const struct word **of_node;
};

static void take_name(const struct total *total, int32_t node, void *context)
{
	struct host_naming *naming = context;
	if (total->key.type == TOTAL_HOST && map_get(&naming->names, &total->key.name))
		naming->of_node[trace_node(naming->trace, node) - naming->trace->nodes] = total->key.name;
}

static void *find_hosts(struct trace *trace)
{
	struct host_naming naming = {trace, SET_OF(const struct word *),
				     allocate(trace->node_count, sizeof(const struct word *))};
	struct hosts *hosts = NULL;
	if (!(trace->kinds & KIND_BIT(KIND_DEF)) || totals_each(trace, NULL, false, take_name, &naming) == 0) {
		hosts = allocate(1, sizeof *hosts + trace->track_count * sizeof *hosts->of_track);
		hosts->count = naming.names.count;
	}
	for (size_t i = 0, track = 0; hosts && i < trace->node_count; i++) {
		const struct word **named = naming.of_node[i] ? map_find(&naming.names, &naming.of_node[i]) : NULL;
		size_t host = named ? (size_t)(named - BUFFER_ITEMS(&naming.names.items, const struct word *))
				    : hosts->count++;
		for (size_t thread = 0; thread < trace->nodes[i].track_count; thread++)
			hosts->of_track[track++] = (int32_t)host;
	}
	map_free(&naming.names);
	free(naming.of_node);
	return hosts;
}

REMEMBERED(const struct hosts, hosts_of, find_hosts, free)

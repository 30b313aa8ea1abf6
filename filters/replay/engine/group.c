#include "filters/replay/engine/group.h"

#include <stdlib.h>

#include "monitor/base/jobs.h"

const struct group group_of_one = {.size = 1};

void group_least(const struct group *group, int64_t *values, int count)
{
	if (group->size > 1)
		group->least(group, values, count);
}

void group_sum(const struct group *group, int64_t *values, int count)
{
	if (group->size > 1)
		group->sum(group, values, count);
}

void group_gather(const struct group *group, struct buffer *bytes, bool everywhere)
{
	if (group->size == 1)
		return;
	struct buffer *outboxes = allocate((size_t)group->size, sizeof *outboxes);
	int readers = everywhere ? group->size : 1;
	for (int rank = 0; rank < readers && bytes->length; rank++) {
		buffer_add(&outboxes[rank], bytes->data, bytes->length);
		must_alloc(outboxes[rank].data);
	}
	group->swap(group, outboxes, bytes);
	for (int rank = 0; rank < readers; rank++)
		buffer_free(&outboxes[rank]);
	free(outboxes);
}

size_t passes_at_once(const struct trace *trace)
{
	enum { EVENTS_WORTH_THREADS = 1 << 16 };
	return trace->events < EVENTS_WORTH_THREADS || trace->track_count > WIDE_TRACKS ? 1 : jobs_cores();
}

static size_t first_of(const struct trace *trace, const struct group *group, int rank)
{
	return (trace->node_count * (size_t)rank + (size_t)group->size - 1) / (size_t)group->size;
}

struct partition partition_of(struct trace *trace, const struct group *group)
{
	size_t first = first_of(trace, group, group->rank), end = first_of(trace, group, group->rank + 1);
	if (first == end)
		return (struct partition){group, trace, .nodes = NULL};
	const struct node *nodes = trace->nodes + first, *last = trace->nodes + end - 1;
	return (struct partition){group,
				  trace,
				  nodes,
				  end - first,
				  (size_t)(nodes->tracks - trace->tracks),
				  (size_t)(last->tracks - nodes->tracks) + last->track_count};
}

void progress_of_nodes(const struct trace *trace, size_t done, size_t count)
{
	progress_tell((uint64_t)((double)trace->events * (double)done / (double)count), trace->events);
}

int node_owner(const struct partition *partition, int32_t number)
{
	const struct node *node = partition->group->size > 1 ? trace_node(partition->trace, number) : NULL;
	if (!node)
		return partition->group->rank;
	return (int)((size_t)(node - partition->trace->nodes) * (size_t)partition->group->size /
		     partition->trace->node_count);
}

#include "filters/replay/engine/group.h"

#include <stdlib.h>
#include <string.h>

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

int64_t group_before(const struct group *group, int64_t value)
{
	return group->size > 1 ? group->before(group, value) : 0;
}

/* Sends the bytes unless `to` is NONE. True if some have come for this rank, which are then added to its own. */
static bool pass_on(const struct group *group, struct buffer *outboxes, struct buffer *bytes, int to)
{
	struct buffer inbox = {0};
	if (to != NONE)
		outboxes[to] = *bytes;
	group->swap(group, outboxes, &inbox);
	if (to != NONE)
		outboxes[to] = (struct buffer){0};
	bool came = inbox.length;
	if (came)
		memcpy(must_alloc(buffer_extend(bytes, inbox.length)), inbox.data, inbox.length);
	buffer_free(&inbox);
	return came;
}

void group_merge(const struct group *group, struct buffer *bytes, void (*merge)(struct buffer *, void *), void *context)
{
	struct buffer *outboxes = allocate((size_t)group->size, sizeof *outboxes);
	int rank = group->rank, stride = 1;
	for (; stride < group->size; stride *= 2)
		if (pass_on(group, outboxes, bytes, rank % (2 * stride) == stride ? rank - stride : NONE))
			merge(bytes, context);
	bytes->length = rank ? 0 : bytes->length;
	while (stride /= 2)
		pass_on(group, outboxes, bytes,
			rank % (2 * stride) == 0 && rank + stride < group->size ? rank + stride : NONE);
	free(outboxes);
}

size_t passes_at_once(const struct trace *trace)
{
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

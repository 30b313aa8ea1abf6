#include "filters/replay/crew.h"

#include <stdlib.h>

const struct crew crew_of_one = {.size = 1};

void crew_least(const struct crew *crew, int64_t *values, int count)
{
	if (crew->size > 1)
		crew->least(crew, values, count);
}

void crew_sum(const struct crew *crew, int64_t *values, int count)
{
	if (crew->size > 1)
		crew->sum(crew, values, count);
}

void crew_gather(const struct crew *crew, struct buffer *bytes, bool everywhere)
{
	if (crew->size == 1)
		return;
	struct buffer *outboxes = allocate((size_t)crew->size, sizeof *outboxes);
	int readers = everywhere ? crew->size : 1;
	for (int rank = 0; rank < readers && bytes->length; rank++) {
		buffer_add(&outboxes[rank], bytes->data, bytes->length);
		need(outboxes[rank].data);
	}
	crew->swap(crew, outboxes, bytes);
	for (int rank = 0; rank < readers; rank++)
		buffer_free(&outboxes[rank]);
	free(outboxes);
}

static size_t first_of(const struct trace *trace, const struct crew *crew, int rank)
{
	return (trace->node_count * (size_t)rank + (size_t)crew->size - 1) / (size_t)crew->size;
}

struct share share_of(struct trace *trace, const struct crew *crew)
{
	size_t first = first_of(trace, crew, crew->rank), end = first_of(trace, crew, crew->rank + 1);
	return (struct share){crew, trace, first < end ? trace->nodes + first : NULL, end - first};
}

void progress_of_nodes(const struct trace *trace, size_t done, size_t count)
{
	progress_tell((uint64_t)((double)trace->events * (double)done / (double)count), trace->events);
}

int share_owner(const struct share *share, int32_t number)
{
	const struct node *node = share->crew->size > 1 ? trace_node(share->trace, number) : NULL;
	if (!node)
		return share->crew->rank;
	return (int)((size_t)(node - share->trace->nodes) * (size_t)share->crew->size / share->trace->node_count);
}

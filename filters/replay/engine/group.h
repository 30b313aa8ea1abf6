/* The processes that replay a trace together. Each has a rank, and a run of the trace's nodes as its partition. */
#pragma once

#include "monitor/trace/trace.h"

/* Every rank calls these functions together. A group of one has none. */
struct group {
	int rank, size;
	/* Empties outboxes[r] into the inbox of rank r, where the ranks' bytes lie in the ranks' order. */
	void (*swap)(const struct group *, struct buffer *outboxes, struct buffer *inbox);
	/* Each replaces the values with their least, or their sum, over all ranks. */
	void (*least)(const struct group *, int64_t *values, int count);
	void (*sum)(const struct group *, int64_t *values, int count);
};

extern const struct group group_of_one;

void group_least(const struct group *, int64_t *values, int count);
void group_sum(const struct group *, int64_t *values, int count);

/* Replaces `bytes` with those of all ranks, in their order: on every rank, or else on rank 0 alone. */
void group_gather(const struct group *, struct buffer *bytes, bool everywhere);

struct partition {
	const struct group *group;
	struct trace *trace;
	const struct node *nodes; /* this rank's; a node's place here is its `index` throughout the replay */
	size_t count;
};

struct partition partition_of(struct trace *, const struct group *);

/* Tells how far a pass has come that takes `count` nodes one after another. */
void progress_of_nodes(const struct trace *, size_t done, size_t count);

/* The rank that has the node. A node that the trace lacks is everyone's own. */
int partition_owner(const struct partition *, int32_t node);

/* The index of one of this rank's nodes. */
static inline size_t partition_index(const struct partition *partition, int32_t node)
{
	size_t guess = (size_t)(node - partition->nodes[0].number);
	if (guess < partition->count && partition->nodes[guess].number == node)
		return guess;
	return (size_t)(trace_node(partition->trace, node) - partition->nodes);
}

/* The rank that looks after something which belongs to no node. */
static inline int partition_home(const struct partition *partition, uint64_t key)
{
	return partition->group->size == 1 ? 0
					   : (int)((key * 0x9e3779b97f4a7c15 >> 32) % (unsigned)partition->group->size);
}

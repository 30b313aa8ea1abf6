/* The processes that replay a trace together. Each has a rank, and a run of the trace's nodes as its share. */
#pragma once

#include "monitor/trace/trace.h"

/* Every rank calls these functions together. A crew of one has none. */
struct crew {
	int rank, size;
	/* Empties outboxes[r] into the inbox of rank r, where the ranks' bytes lie in the ranks' order. */
	void (*swap)(const struct crew *, struct buffer *outboxes, struct buffer *inbox);
	/* Each replaces the values with their least, or their sum, over all ranks. */
	void (*least)(const struct crew *, int64_t *values, int count);
	void (*sum)(const struct crew *, int64_t *values, int count);
};

extern const struct crew crew_of_one;

void crew_least(const struct crew *, int64_t *values, int count);
void crew_sum(const struct crew *, int64_t *values, int count);

/* Replaces `bytes` with those of all ranks, in their order: on every rank, or else on rank 0 alone. */
void crew_gather(const struct crew *, struct buffer *bytes, bool everywhere);

struct share {
	const struct crew *crew;
	struct trace *trace;
	const struct node *nodes; /* this rank's; a node's place here is its `index` throughout the replay */
	size_t count;
};

struct share share_of(struct trace *, const struct crew *);

/* Tells how far a pass has come that takes `count` nodes one after another. */
void progress_of_nodes(const struct trace *, size_t done, size_t count);

/* The rank that has the node. A node that the trace lacks is everyone's own. */
int share_owner(const struct share *, int32_t node);

/* The index of one of this rank's nodes. */
static inline size_t share_index(const struct share *share, int32_t node)
{
	size_t guess = (size_t)(node - share->nodes[0].number);
	if (guess < share->count && share->nodes[guess].number == node)
		return guess;
	return (size_t)(trace_node(share->trace, node) - share->nodes);
}

/* The rank that looks after something which belongs to no node. */
static inline int share_home(const struct share *share, uint64_t key)
{
	return share->crew->size == 1 ? 0 : (int)((key * 0x9e3779b97f4a7c15 >> 32) % (unsigned)share->crew->size);
}

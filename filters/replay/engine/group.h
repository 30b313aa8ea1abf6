/* The processes that replay a trace together. Each has a rank, and the tracks of a run of the trace's nodes as its
 * partition. */
#pragma once

#include "monitor/trace/trace.h"

/* Every rank calls these functions together. A group of one has none. */
struct group {
	int rank, size;
	/* Empties outboxes[r] into the inbox of rank r, where each rank's bytes lie together. */
	void (*swap)(const struct group *, struct buffer *outboxes, struct buffer *inbox);
	/* Each replaces the values with their least, or their sum, over all ranks. */
	void (*least)(const struct group *, int64_t *values, int count);
	void (*sum)(const struct group *, int64_t *values, int count);
	int64_t (*before)(const struct group *, int64_t value); /* the sum over the lower ranks */
	/* NULL if a rank that fails ends all. Else whether one has left: the calls above then reach no other. */
	bool (*is_broken)(const struct group *);
};

extern const struct group group_of_one;

void group_least(const struct group *, int64_t *values, int count);
void group_sum(const struct group *, int64_t *values, int count);
int64_t group_before(const struct group *, int64_t value);

/* Gives every rank the union of all ranks' `bytes`, by way of a tree. `merge` gets two ranks' bytes, one after the
 * other, and replaces them with what stands for both. So no rank handles more than a few times the result. */
void group_merge(const struct group *, struct buffer *bytes, void (*merge)(struct buffer *, void *), void *context);

struct partition {
	const struct group *group;
	struct trace *trace;
	const struct node *nodes; /* this rank's */
	size_t node_count;
	/* Their tracks. One has a place in the trace, and an `index` on this rank, which is that place less `first`. */
	size_t first, count;
};

enum { EVENTS_WORTH_THREADS = 1 << 16 };

/* How many passes over the trace are worth running side by side. */
size_t passes_at_once(const struct trace *);

struct partition partition_of(struct trace *, const struct group *);

/* Tells how far a pass has come that takes `count` nodes or tracks one after another. */
void progress_of_nodes(const struct trace *, size_t done, size_t count);

/* The rank that has the node. A node that the trace lacks is everyone's own. */
int node_owner(const struct partition *, int32_t node);

/* The same for the track at a place. */
static inline int track_owner(const struct partition *partition, int32_t place)
{
	if ((size_t)place - partition->first < partition->count)
		return partition->group->rank;
	return node_owner(partition, partition->trace->tracks[place].node);
}

static inline const struct track *track_at(const struct partition *partition, size_t index)
{
	return &partition->trace->tracks[partition->first + index];
}

/* The index of the first track of one of this rank's nodes. */
static inline size_t first_index(const struct partition *partition, int32_t node)
{
	return (size_t)(trace_node(partition->trace, node)->tracks - track_at(partition, 0));
}

/* A thread's place among its node's tracks. */
static inline int32_t thread_place(const struct node *node, int32_t thread)
{
	size_t low = 0;
	for (size_t high = node->track_count - 1; low < high;) {
		size_t middle = (low + high) / 2;
		if (node->tracks[middle].thread < thread)
			low = middle + 1;
		else
			high = middle;
	}
	return (int32_t)low;
}

/* The rank that looks after something which belongs to no node. */
static inline int partition_home(const struct partition *partition, uint64_t key)
{
	return partition->group->size == 1 ? 0
					   : (int)((key * 0x9e3779b97f4a7c15 >> 32) % (unsigned)partition->group->size);
}

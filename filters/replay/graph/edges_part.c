/* Works out a node's part in a collective, or in another meeting. */
#include <stdlib.h>
#include <string.h>

#include "filters/model/pvm_rounds.h"
#include "filters/replay/graph/builder.h"

/* One node's calls of one name on one communicator or window. */
struct series {
	struct series_key {
		const struct ident *comm;
		int32_t node, use;
		const struct word *name;
		int64_t variant;
	} key;
	uint64_t hash, count;
	struct meeting_part part; /* what is the same each time; no members if the node is none */
};

void parts_open(struct builder *builder)
{
	builder->series = PAGED_MAP_OF(struct series, 2 * COMMS_IN_USE * builder->graph->partition.node_count);
}

int parts_close(struct builder *builder)
{
	paged_map_free(&builder->series);
	return paged_map_status(&builder->series);
}

static enum use use_of(struct call_type type)
{
	static const enum use by_shape[] = {
		[SHAPE_BARRIER] = WAIT_BARRIER,		[SHAPE_ONE_TO_ALL] = WAIT_LATE_BROADCAST,
		[SHAPE_ALL_TO_ONE] = WAIT_EARLY_REDUCE, [SHAPE_ALL_TO_ALL] = WAIT_NXN,
		[SHAPE_SCAN] = WAIT_EARLY_SCAN,		[SHAPE_NEIGHBOUR] = WAIT_NXN,
	};
	if (type.class == CALL_COLLECTIVE)
		return by_shape[type.shape];
	if (type.class == CALL_FINALIZE)
		return WAIT_FINALIZE;
	if (type.class == CALL_WIN_FENCE)
		return WAIT_FENCE;
	return call_synchronizes_window(type) ? WAIT_WINDOW : WAIT_NXN;
}

/* How the usual algorithm moves the data. */
static enum algorithm algorithm_of(struct call_type type)
{
	if (type.shape == SHAPE_NEIGHBOUR || (type.operation >= OP_GATHER && type.operation <= OP_ALLGATHERV) ||
	    type.operation == OP_REDUCE_SCATTER || type.operation == OP_REDUCE_SCATTER_BLOCK)
		return ALGORITHM_SPREAD;
	return type.operation >= OP_ALLTOALL && type.operation <= OP_ALLTOALLW ? ALGORITHM_PAIRWISE : ALGORITHM_TREE;
}

static struct comm_place membership_in(struct builder *builder, const struct ident *comm, int32_t node)
{
	struct comm_place membership = {0};
	builder->failed = builder->failed || membership_of(builder->members, comm, node, &membership) < 0;
	return membership;
}

static void describe(struct builder *builder, struct series *series, const struct ident *comm_name)
{
	const struct word *name = series->key.name;
	struct comm_place member = membership_in(builder, comm_name, series->key.node);
	struct call_type type = call_type(name);
	struct meeting_part *part = &series->part;
	*part = (struct meeting_part){
		PACKET_PART,	       series->key.node, member.rank, member.count, .group = hash_ident(0, comm_name),
		.use = series->key.use};
	part->together = type.shape == SHAPE_BARRIER || type.shape == SHAPE_ALL_TO_ALL || type.shape == SHAPE_NEIGHBOUR;
	/* Where sizes vary, a member with nothing to get from another need not wait for it. */
	part->strict = type.class == CALL_COLLECTIVE && !member.inter && !collective_sizes_vary(type);
	part->algorithm = algorithm_of(type);
}

/* Good until the next. */
static struct series *series_with(struct builder *builder, struct series_key key)
{
	struct series *series = paged_map_get(&builder->series, &key);
	if (!series->count)
		series->hash = hash_word(hash_ident(hash_number((uint64_t)key.use, (uint64_t)key.variant), key.comm),
					 key.name);
	return series;
}

/* Keys leave room for a scan's ranks between them. */
static struct meeting_part next_part(struct series *series)
{
	series->part.key = series->hash + ++series->count * NODES_MAX;
	return series->part;
}

/* False if the node is no member. `root` is NONE if there is none. */
static bool join(struct builder *builder, struct series_key key, const struct ident *comm, int32_t root,
		 struct meeting_part *part, bool *sources)
{
	struct series *series = series_with(builder, key);
	if (!series->part.packet)
		describe(builder, series, comm);
	*part = next_part(series);
	bool is_root = root == key.node, is_leaf = !is_root && root != NONE;
	*sources = part->use == WAIT_LATE_BROADCAST ? is_root : part->use != WAIT_EARLY_REDUCE || is_leaf;
	part->targets = part->use == WAIT_EARLY_REDUCE ? is_root : part->use != WAIT_LATE_BROADCAST || is_leaf;
	builder->graph->coverage.lone_collectives += !part->members;
	return part->members;
}

/* If the look at the rounds fails, so does the scan that asked for it. */
static void skip_missed_rounds(struct builder *builder, struct series *series, const struct sequence *group,
			       struct meeting_part *part)
{
	const struct waves *waves = waves_of(builder->graph->partition.trace);
	uint64_t missed = waves ? waves_missed(waves, group, series->key.node, series->count - 1) : 0;
	series->count += missed;
	part->key += missed * NODES_MAX;
}

/* A window's calls go by the window, but for the one that makes it. */
static struct series_key key_of(int32_t node, const struct sequence *sequence)
{
	struct call_type type = call_type(sequence->name);
	bool by_window = sequence->window && call_synchronizes_window(type) && type.class != CALL_WIN_CREATE;
	return (struct series_key){by_window ? sequence->window : sequence->comm ?: ident_of("world"), node, use_of(type),
				   sequence->name, sequence->variant ? sequence->number : NONE};
}

/* Until the end of its request, or of its call. */
static void keep_part(struct builder *builder, struct node_reading *reading, const struct event *event,
		      const struct meeting_part *part)
{
	if (!part->blocking)
		absence_watch(reading, event);
	struct open_request *request = request_begin(builder, reading, event);
	if (request)
		request->part = duplicate(part, sizeof *part);
	else
		parts_send(builder, part);
}

void parts_coll(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct sequence sequence = {0};
	sequence_of(event, &sequence);
	struct call_type type = call_type(sequence.name);
	if (type.class != CALL_COLLECTIVE)
		return;
	if (sequence.variant == VARIANT_CUT) {
		builder->graph->coverage.lone_collectives++;
		return;
	}
	int64_t in = attrs_number(event, ATTR_IN, NONE);
	struct meeting_part own, *part = &own;
	bool sources;
	struct series_key key = key_of(event->node, &sequence);
	if (!join(builder, key, key.comm, event->peer, part, &sources))
		return;
	if (waves_include(&sequence))
		skip_missed_rounds(builder, series_with(builder, key), &sequence, part);
	if (waves_include(&sequence) && sequence.number != part->members) {
		part->members = (int32_t)LESSER(sequence.number, part->members);
		part->strict = false;
	}
	part->bytes = GREATER(event->bytes, in);
	part->strict &= part->bytes || type.shape == SHAPE_BARRIER;
	part->blocking = !type.nonblocking && sequence.name == event->name;
	part->source = source_at(builder, reading, event);
	bool one_way = type.shape == SHAPE_ONE_TO_ALL || type.shape == SHAPE_ALL_TO_ONE || type.shape == SHAPE_SCAN;
	bool relays = !type.pvm && part->members > 2 &&
		      (one_way || !part->blocking || type.shape == SHAPE_NEIGHBOUR || collective_sizes_vary(type));
	part->may_be_held = relays || (!type.pvm && (one_way || !part->blocking));
	if (relays)
		part->comes[OUTSIDER_ENTERS] = source_here(reading);
	if (!sources || type.shape == SHAPE_SCAN)
		part->outside[OUTSIDER_ENTERS] = sources ? source_here(reading) : part->source;
	part->source.blank = sources ? part->source.blank : NULL;
	keep_part(builder, reading, event, part);
}

void parts_joint(struct builder *builder, struct node_reading *reading, const struct open_call *call,
		 const struct event *event)
{
	bool sources;
	struct meeting_part part;
	struct series_key key = key_of(event->node, &(struct sequence){.name = call->name, call->comm});
	if (call->polls > 1 || !join(builder, key, call->comm, NONE, &part, &sources))
		return;
	part.blocking = !call->type.nonblocking;
	part.may_be_held = call->type.nonblocking;
	part.source = source_here(reading);
	keep_part(builder, reading, event, &part);
}

/* A spawned node finalizes with a world of its own. */
static const struct ident *own_world(struct builder *builder, const struct node_reading *reading)
{
	bool outside = reading->first_comm && !membership_in(builder, ident_of("world"), reading->node->number).count;
	return outside ? reading->first_comm : ident_of("world");
}

void parts_call(struct builder *builder, struct node_reading *reading, struct open_call *call, const struct ident *comm)
{
	if (call->polls > 1)
		return; /* the total of many calls does not tell when any of them began */
	comm = comm ? comm : own_world(builder, reading);
	struct series_key key =
		key_of(reading->node->number, &(struct sequence){.name = call->name, comm, call->window});
	bool sources;
	struct meeting_part part;
	if (!join(builder, key, comm, call->peer, &part, &sources))
		return;
	part.blocking = true;
	if (sources)
		part.source = source_at_entry(reading, call);
	BUFFER_PUSH(&call->due, struct open_request)->part = duplicate(&part, sizeof part);
}

/* Both sides of a node that is its own peer count apart, yet must come to the same hash. */
static struct series *pair_series(struct builder *builder, int32_t node, enum use use, const struct ident *window,
				  int32_t source_node, int32_t target_node, bool sources)
{
	return series_with(builder, (struct series_key){window, sources ? node : ~node, use, NULL,
							(int64_t)source_node * NODES_MAX + target_node});
}

struct meeting_part parts_pair(struct builder *builder, struct node_reading *reading, enum use use,
			       const struct ident *window, int32_t source_node, int32_t target_node, bool sources)
{
	int32_t node = reading->node->number;
	struct series *series = pair_series(builder, node, use, window, source_node, target_node, sources);
	series->part = (struct meeting_part){PACKET_PART, node, .members = 2, .use = use};
	return next_part(series);
}

/* The others' parts in these rounds find no part of this node. */
void parts_skip(struct builder *builder, const struct event *skip)
{
	struct sequence sequence;
	uint64_t count = (uint64_t)sequence_of(skip, &sequence);
	int32_t node = skip->node, peer = skip->peer;
	if (count && (sequence.kind == KIND_COLL || sequence.kind == KIND_CALL)) {
		/* A collective that has a `coll` line does not count a second time, by its call. */
		if (sequence.kind == KIND_COLL || call_type(sequence.name).class != CALL_COLLECTIVE ||
		    !(builder->graph->partition.trace->kinds & KIND_BIT(KIND_COLL)))
			series_with(builder, key_of(node, &sequence))->count += count;
	} else if (count && sequence.kind == KIND_DEF && peer != NONE) {
		bool exposes = sequence.name == word_of("exposure");
		int32_t origin = exposes ? peer : node, target = exposes ? node : peer;
		pair_series(builder, node, WAIT_LATE_POST, sequence.window, target, origin, exposes)->count += count;
		pair_series(builder, node, WAIT_EARLY_WAIT, sequence.window, origin, target, !exposes)->count += count;
	}
}

/* Nobody knows how many nodes claim the child, if any, so this meeting gets its edges at the finish. */
void parts_spawn(struct builder *builder, struct node_reading *reading, int32_t child, struct end source,
		 struct end target)
{
	parts_send(builder, &(struct meeting_part){PACKET_PART, reading->node->number, .members = INT32_MAX,
						   .use = USE_SETUP, .key = hash_number(USE_SETUP, (uint64_t)child),
						   .source = source, .target = target});
}

void parts_send(struct builder *builder, const struct meeting_part *part)
{
	builder->parts_sent++;
	meetings_add(builder, part);
}

/* Without help from the hardware, a one-sided call is served only while its target is inside MPI. So a long one that
 * ends promptly after that node has come back from computing has waited for it.
 *
 * Both ends go to the target's rank, which takes them in order of time. */
#include "filters/replay/graph/builder.h"

#define ONE_SIDED_KINDS (KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC))

/* A node's return to MPI, or the end of a call that may have waited for one. */
struct target_visit {
	enum packet_type packet;
	int32_t target;
	uint64_t key; /* of a return's edge; else 0 */
	struct end end;
};

struct latest_return {
	int64_t key; /* the node */
	struct end end;
	struct record source;
};

void targets_open(struct builder *builder)
{
	builder->has_targets = builder->graph->partition.trace->kinds & ONE_SIDED_KINDS;
	builder->returns = (struct map)MAP_OF(struct latest_return);
}

static void close_return(struct builder *builder, const struct latest_return *latest)
{
	end_fill(builder, &latest->end, latest->source.partners ? &latest->source : NULL);
}

void targets_forget(struct builder *builder)
{
	MAP_EACH (&builder->returns, struct latest_return, latest)
		close_return(builder, latest);
	map_free(&builder->returns);
	buffer_free(&builder->visits.all);
}

void targets_receive(struct builder *builder, const void *packet)
{
	*BUFFER_PUSH(&builder->visits.all, struct target_visit) = *(const struct target_visit *)packet;
}

void targets_return(struct builder *builder, struct node_reading *reading)
{
	targets_receive(builder, &(struct target_visit){PACKET_VISIT, reading->node->number, local_key(reading),
							source_here(reading)});
}

/* A call on all targets is taken to wait for that of the latest transfer. */
void targets_exit(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	const struct partition *partition = &builder->graph->partition;
	int32_t target = call->peer == NONE ? reading->accessed : call->peer;
	if (call->exit - call->entry < ABSENCE_MIN || !builder->has_targets || target == reading->node->number ||
	    !trace_node(partition->trace, target))
		return;
	struct target_visit visit = {PACKET_VISIT, target, 0, target_here(reading)};
	scheduler_send(builder->scheduler, node_owner(partition, target), &visit, sizeof visit);
}

static void take_visit(struct builder *builder, const void *item)
{
	const struct target_visit *visit = item;
	struct latest_return *latest = map_get(&builder->returns, &(int64_t){visit->target});
	if (visit->key) {
		close_return(builder, latest);
		*latest = (struct latest_return){
			visit->target, visit->end, {RECORD_SOURCE, WAIT_LATE_TARGET, .key = visit->key}};
	} else if (held_until(&visit->end, 0, &latest->end)) {
		struct record edge = {.use = WAIT_LATE_TARGET,
				      .peer = end_track(&latest->end),
				      .key = latest->source.key,
				      .given = latest->end.time,
				      .partners = 1};
		target_fill(builder, &visit->end, &edge, &latest->source);
	} else {
		end_fill(builder, &visit->end, NULL);
	}
}

static int latest_first(const void *left, const void *right)
{
	const struct target_visit *a = right, *b = left;
	return ORDER(a->end.time, b->end.time) ?: ORDER(!a->key, !b->key) ?: ORDER((uintptr_t)a->end.blank, (uintptr_t)b->end.blank);
}

void targets_settle(struct builder *builder, int64_t time)
{
	static const struct pile_kind visits = {sizeof(struct target_visit), offsetof(struct target_visit, end.time),
						latest_first, take_visit};
	pile_settle(builder, &builder->visits, &visits, time);
}

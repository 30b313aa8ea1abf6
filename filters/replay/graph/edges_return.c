/* Without help from the hardware, a node serves one-sided calls, and takes in messages that it has not asked for, only
 * while it is inside MPI. So a long call that ends promptly after that node has come back has waited for it.
 * A receiver that is behind holds a sender up likewise, once the buffers are full, though each of its absences is
 * brief.
 *
 * Both ends go to that node's rank, which takes them in order of time. */
#include <stdlib.h>

#include "filters/replay/graph/builder.h"

#define SERVED_KINDS (KIND_BIT(KIND_SEND) | KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC))

/* A node's return to MPI, or the end of a call that may have waited for one. */
struct node_visit {
	enum packet_type packet;
	int32_t node;
	uint64_t key;	 /* of a return's edge; else 0 */
	uint64_t ticket; /* of a send's message; else 0 */
	struct end end;
	bool brief;
};

struct node_return {
	uint64_t key;
	struct end end;
	struct record source;
	int64_t references;
};

void returns_open(struct builder *builder)
{
	builder->notes_returns = builder->graph->partition.trace->kinds & SERVED_KINDS;
	builder->latest_returns = allocate(builder->graph->partition.node_count + 1, sizeof *builder->latest_returns);
	builder->returns = (struct map)MAP_OF(struct node_return);
}

/* Its targets come in any order, so none of several may be its peer. */
static void close_return(struct builder *builder, struct node_return *back)
{
	back->source.peer = back->source.partners == 1 ? back->source.peer : NONE;
	end_fill(builder, &back->end, back->source.partners ? &back->source : NULL);
}

void returns_forget(struct builder *builder)
{
	MAP_EACH (&builder->returns, struct node_return, back)
		close_return(builder, back);
	map_free(&builder->returns);
	buffer_free(&builder->visits.all);
	free(builder->latest_returns);
	builder->latest_returns = NULL;
}

void returns_receive(struct builder *builder, const void *packet)
{
	*BUFFER_PUSH(&builder->visits.all, struct node_visit) = *(const struct node_visit *)packet;
}

void returns_note(struct builder *builder, struct node_reading *reading, bool brief)
{
	returns_receive(builder, &(struct node_visit){PACKET_VISIT, reading->node->number, local_key(reading), 0,
						      source_here(reading), brief});
}

/* A call on all targets is taken to wait for that of the latest transfer. */
void returns_await_target(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	const struct partition *partition = &builder->graph->partition;
	int32_t target = call->peer == NONE ? reading->accessed : call->peer;
	if (call->exit - call->entry < ABSENCE_MIN || target == reading->node->number ||
	    !trace_node(partition->trace, target))
		return;
	struct node_visit visit = {PACKET_VISIT, target, .end = target_here(reading)};
	scheduler_send(builder->scheduler, node_owner(partition, target), &visit, sizeof visit);
}

void returns_await_receiver(struct builder *builder, const struct message *message, const struct end *ended)
{
	returns_receive(builder, &(struct node_visit){PACKET_VISIT, message->to, 0, message->ticket, *ended, false});
}

void returns_release(struct builder *builder, uint64_t key, const struct end *held, enum use use)
{
	struct node_return *back = map_find(&builder->returns, &key);
	if (held) {
		struct record edge = {.use = use,
				      .peer = end_track(&back->end),
				      .key = key,
				      .given = back->end.time,
				      .partners = 1,
				      .presumed = true};
		back->source.use = GREATER(back->source.use, use);
		target_fill(builder, held, &edge, &back->source);
	}
	if (--back->references)
		return;
	close_return(builder, back);
	map_remove(&builder->returns, back);
}

/* The key of the return that has held the call, with a reference; or 0. */
static uint64_t holding_return(struct builder *builder, uint64_t latest, const struct end *end)
{
	struct node_return *back = latest ? map_find(&builder->returns, &latest) : NULL;
	if (!back || !held_until(end, 0, &back->end))
		return 0;
	back->references++;
	return latest;
}

static void take_return(struct builder *builder, const struct node_visit *visit, uint64_t *latest)
{
	if (*latest)
		returns_release(builder, *latest, NULL, 0);
	*(struct node_return *)map_get(&builder->returns, &visit->key) =
		(struct node_return){*latest = visit->key, visit->end, {RECORD_SOURCE, .key = visit->key}, 1};
}

static void take_visit(struct builder *builder, const void *item)
{
	const struct node_visit *visit = item;
	const struct partition *partition = &builder->graph->partition;
	uint64_t *latest = builder->latest_returns[trace_node(partition->trace, visit->node) - partition->nodes];
	uint64_t holder = visit->key ? 0 : holding_return(builder, latest[false], &visit->end);
	if (visit->key)
		take_return(builder, visit, &latest[visit->brief]);
	else if (visit->ticket)
		messages_send_held(builder, visit->ticket, holder ?: holding_return(builder, latest[true], &visit->end),
				   !holder);
	else if (holder)
		returns_release(builder, holder, &visit->end, WAIT_LATE_TARGET);
	else
		end_fill(builder, &visit->end, NULL);
}

static int latest_first(const void *left, const void *right)
{
	const struct node_visit *a = right, *b = left;
	return ORDER(a->end.time, b->end.time) ?: ORDER(!a->key, !b->key) ?: ORDER(a->key, b->key);
}

void returns_settle(struct builder *builder, int64_t time)
{
	static const struct pile_kind visits = {sizeof(struct node_visit), offsetof(struct node_visit, end.time),
						latest_first, take_visit};
	pile_settle(builder, &builder->visits, &visits, time);
}

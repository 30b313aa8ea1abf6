#include "filters/model/call_flow.h"

/* Waiting shows in whichever call comes first, so calls weigh little. They decide only where nothing is computed. */
enum { CALL_DISCOUNT = 64 };

struct call_flow flow_new(struct trace *trace, const struct paths *paths, bool foreign)
{
	struct call_flow flow = {trace, paths, foreign, false, MAP_OF(struct flow_vertex), MAP_OF(struct flow_arc)};
	map_get(&flow.vertices, &(struct flow_call){0});
	return flow;
}

void flow_free(struct call_flow *flow)
{
	map_free(&flow->vertices);
	map_free(&flow->arcs);
}

static uint32_t vertex_of(struct call_flow *flow, const struct flow_call *call, struct call_type type)
{
	struct flow_vertex *vertex = map_get(&flow->vertices, call);
	bool mutual = type.shape == SHAPE_ALL_TO_ALL || type.shape == SHAPE_BARRIER || type.shape == SHAPE_NEIGHBOUR ||
		      type.class == CALL_SENDRECV || type.class == CALL_START;
	vertex->reduces = type.shape == SHAPE_ALL_TO_ALL;
	vertex->gives = mutual || type.class == CALL_SEND || type.shape == SHAPE_ONE_TO_ALL;
	vertex->takes = mutual || type.class == CALL_RECV || type.shape == SHAPE_ALL_TO_ONE;
	vertex->starts =
		type.nonblocking && (type.class == CALL_SEND || type.class == CALL_RECV || type.class == CALL_START);
	bool accesses = type.class == CALL_ONE_SIDED || (type.class >= CALL_WIN_LOCK && type.class <= CALL_WIN_FLUSH);
	vertex->contact = call_is_io(type) ? CONTACT_BY_FILE : accesses ? CONTACT_BY_WINDOW : CONTACT_MEETS;
	return (uint32_t)(vertex - flow_vertex(flow, 0));
}

struct flow_arc *flow_find_arc(struct call_flow *flow, uint32_t from, const struct event *line)
{
	struct call_type type = call_type(line->name);
	struct flow_call call = {line->name, line->site, flow->merged ? NULL : path_of(flow->paths, line)};
	struct flow_arc *arc = map_get(&flow->arcs, &(struct flow_ends){from, vertex_of(flow, &call, type)});
	struct flow_exit *exits = flow_vertex(flow, from)->exits;
	exits[1] = exits[0];
	exits[0] =
		(struct flow_exit){line->name, line->site, line->path, line->node, (size_t)(arc - flow_arc(flow, 0))};
	return arc;
}

/* The last frame of a path is where the call is made or the sample taken, so it is never one that stays in a call. */
static size_t shared_depth(const struct stack_frame *a, const struct stack_frame *b)
{
	a = a ? a->caller : NULL;
	b = b ? b->caller : NULL;
	while (a && b && a != b) {
		if (a->depth >= b->depth)
			a = a->caller;
		else
			b = b->caller;
	}
	return a && b ? a->depth : 0;
}

int flow_measure(struct call_flow *flow, const struct track *track)
{
	struct flow_walk walk = flow_walk(flow, track, KIND_BIT(KIND_SAMPLE));
	struct flow_moment since = walk.after;
	size_t sampled = SIZE_MAX;
	for (const struct event *line; (line = flow_next(&walk));) {
		struct flow_arc *arc = walk.arc;
		if (line->kind == KIND_SAMPLE && line->time >= walk.spent.time) {
			/* One that shares not even the outermost frame has a broken stack. */
			size_t depth =
				shared_depth(flow_vertex(flow, walk.vertex)->key.path, path_of(flow->paths, line));
			sampled = depth ? LESSER(sampled, depth) : sampled;
		}
		if (!arc)
			continue;
		if (!arc->count++)
			arc->depth = arc->sampled_depth = shared_depth(flow_vertex(flow, arc->key.from)->key.path,
								       flow_vertex(flow, arc->key.to)->key.path);
		double in_calls = (double)(walk.after.communicating - since.communicating + walk.after.io - since.io);
		arc->weight += (double)(walk.after.time - since.time) - in_calls + in_calls / CALL_DISCOUNT + 1;
		arc->sampled_depth = LESSER(arc->sampled_depth, sampled);
		sampled = SIZE_MAX;
		since = walk.after;
	}
	return flow_close(&walk);
}

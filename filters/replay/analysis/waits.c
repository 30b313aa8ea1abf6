/* Splits each stretch into its waits and the rest. */
#include <stdlib.h>

#include "filters/replay/analysis/passes.h"

struct stretch_piece {
	size_t activity;
	enum use use;
	int32_t peer, peer_thread;
	int64_t from, until;
	bool resumes; /* an earlier piece has counted for it */
};

struct piece_walk {
	const struct graph *graph;
	const struct track *track;
	void *context;
};

/* The walk is inline, so that its visitor can be too. */
typedef int piece_visitor(const struct piece_walk *, const struct stretch_piece *);

ALWAYS_INLINE int visit_piece(const struct piece_walk *walk, piece_visitor *visit, struct stretch_piece piece,
			      enum use use, int64_t from, int64_t until)
{
	piece.use = use;
	piece.from = from;
	piece.until = until;
	return from < until ? visit(walk, &piece) : 0;
}

/* `sent` is the earliest start of a message that the thread receives after this step. */
ALWAYS_INLINE int visit_step(const struct piece_walk *walk, piece_visitor *visit, const struct step *step,
			     int64_t *sent)
{
	const struct record *point = step->point;
	struct stretch_piece piece = {(size_t)point->activity, .peer = NONE, .resumes = point->flags & POINT_RESUMES};
	struct wait waits[2];
	int count = step_has_edges(step) ? step_waits(step, waits) : 0, result = 0;
	if (point->activity != ACTIVITY_IDLE)
		result = visit_piece(walk, visit, piece, point_activity(walk->graph, point)->key.use,
				     count ? waits[count - 1].until : point->since, point->time);
	for (const struct wait *wait = waits + count; wait-- > waits && result == 0;) {
		int64_t split = wait->until;
		if (wait->target->flags & EDGE_DATA && *sent < split)
			split = GREATER(*sent, wait->from);
		piece.peer = walk->graph->partition.trace->tracks[wait->target->peer].node;
		piece.peer_thread = walk->graph->partition.trace->tracks[wait->target->peer].thread;
		result = visit_piece(walk, visit, piece, WAIT_WRONG_ORDER, split, wait->until);
		result = result ? result : visit_piece(walk, visit, piece, wait->target->use, wait->from, split);
	}
	STEP_EACH (step, edge)
		if (edge->type == RECORD_TARGET && edge_delivers(edge))
			*sent = LESSER(*sent, edge->given);
	return result;
}

ALWAYS_INLINE int walk_pieces(struct piece_walk walk, piece_visitor *visit, size_t index)
{
	walk.track = track_at(&walk.graph->partition, index);
	int64_t sent = TIME_MAX;
	struct cursor cursor = cursor_open(walk.graph->tapes, index, BACKWARD, &holding_edges);
	int result = 0;
	for (struct step step; result == 0 && cursor_next(&cursor, &step);)
		result = visit_step(&walk, visit, &step, &sent);
	return cursor_close(&cursor) | result;
}

struct spending_cell {
	size_t key; /* the activity and the use */
	struct cost cost;
	int64_t no_gaps; /* pieces that were none, by the mean of those before them */
};

/* One track's. */
struct spending_cells {
	struct buffer all;
	uint32_t *place_of; /* by key: the cell's place plus one, or 0 */
};

static __attribute__((noinline)) void add_cell(struct spending_cells *cells, size_t key)
{
	BUFFER_PUSH(&cells->all, struct spending_cell)->key = key;
	cells->place_of[key] = (uint32_t)BUFFER_COUNT(&cells->all, struct spending_cell);
}

ALWAYS_INLINE int add_to_cell(const struct piece_walk *walk, const struct stretch_piece *piece)
{
	struct spending_cells *cells = walk->context;
	size_t key = piece->activity * USES + piece->use;
	if (UNLIKELY(!cells->place_of[key]))
		add_cell(cells, key);
	struct spending_cell *cell = BUFFER_ITEMS(&cells->all, struct spending_cell) + cells->place_of[key] - 1;
	struct cost *cost = &cell->cost;
	struct instance instance = {piece->until - piece->from, piece->from, piece->until, piece->peer};
	if (piece->use == USE_COMPUTING) {
		cell->no_gaps *= instance.time / GAP_SHARE <= cost->time;
		cell->no_gaps += (double)instance.time * (double)cost->count * GAP_SHARE >= (double)cost->time;
	}
	cost->count += !piece->resumes;
	cost->time = capped_sum(cost->time, instance.time);
	if (UNLIKELY(instance_is_worse(&instance, &cost->worst)))
		cost->worst = instance;
	return 0;
}

static int64_t count_gaps(const struct graph *graph, const struct spending_cells *cells,
			  const struct spending_cell *cell)
{
	if (cell->cost.key.use != USE_COMPUTING || !code_has_one_site(cell->cost.key.code))
		return 0;
	BUFFER_EACH (&cells->all, struct spending_cell, other) {
		const struct activity *call = activity_at(&graph->activities, other->key / USES);
		if (call->key.code.site == cell->cost.key.code.site && call->key.code.name &&
		    !use_is_work(call->key.use) && call_may_repeat_in_exchange(call->type))
			return GREATER(cell->cost.count - cell->no_gaps, 0);
	}
	return 0;
}

int spending_pass(const struct graph *graph, struct map *rows)
{
	struct spending_cells cells = {.place_of =
					       allocate(graph->activities.all.count * USES, sizeof *cells.place_of)};
	int result = 0;
	for (size_t i = 0; i < graph->partition.count && result == 0; i++) {
		result = walk_pieces((struct piece_walk){graph, .context = &cells}, add_to_cell, i);
		BUFFER_EACH (&cells.all, struct spending_cell, cell) {
			cell->cost.key =
				(struct cost_key){track_at(&graph->partition, i)->node, cell->key % USES,
						  .code = activity_at(&graph->activities, cell->key / USES)->key.code};
			cell->cost.direct = count_gaps(graph, &cells, cell);
			cost_add(rows, &cell->cost);
			cells.place_of[cell->key] = 0;
		}
		cells.all.length = 0;
		progress_of_nodes(graph->partition.trace, i + 1, graph->partition.count);
	}
	buffer_free(&cells.all);
	free(cells.place_of);
	return result;
}

struct wait_visitor {
	interval_visitor *visit;
	void *context;
};

static int tell_wait(const struct piece_walk *walk, const struct stretch_piece *piece)
{
	const struct wait_visitor *caller = walk->context;
	if (!use_is_wait(piece->use))
		return 0;
	struct interval wait = {walk->track->node,
				walk->track->thread,
				piece->peer,
				piece->use,
				piece->from,
				piece->until,
				activity_at(&walk->graph->activities, piece->activity)->key.code,
				piece->peer_thread};
	return caller->visit(&wait, caller->context);
}

int waits_each(struct trace *trace, interval_visitor *visit, void *context)
{
	const struct graph *graph = graph_of(trace);
	struct wait_visitor caller = {visit, context};
	for (size_t i = 0; graph && i < graph->partition.count; i++)
		if (walk_pieces((struct piece_walk){graph, .context = &caller}, tell_wait, i) < 0)
			return -1;
	return graph ? 0 : -1;
}

static int find_wait(const struct graph *graph, size_t index, int64_t until, struct code *call)
{
	struct cursor cursor = cursor_before(graph->tapes, index, until);
	cursor_skip(&cursor, until);
	for (struct step step; cursor_next(&cursor, &step) && step.point->time >= until;) {
		struct wait waits[2];
		for (int i = step_waits(&step, waits); i-- > 0;)
			*call = waits[i].until == until ? point_activity(graph, step.point)->key.code : *call;
	}
	return cursor_close(&cursor);
}

int wait_ending_at(struct trace *trace, int32_t number, int64_t until, struct code *call)
{
	const struct node *node = trace_node(trace, number);
	const struct graph *graph = node ? graph_of(trace) : NULL;
	for (size_t i = 0; graph && i < node->track_count; i++)
		if (find_wait(graph, first_index(&graph->partition, number) + i, until, call) < 0)
			return -1;
	return graph || !node ? 0 : -1;
}

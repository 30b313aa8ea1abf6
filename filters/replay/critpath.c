/* Walks back from the last event, and at the end of each wait crosses to the node that ended it. */
#include <stdlib.h>

#include "filters/replay/passes.h"
#include "filters/replay/rota.h"

struct crossing {
	int64_t node; /* NONE at the run's start */
	int64_t time;
	uint64_t key; /* of the give to arrive at; 0 for the node's last point */
};

struct path {
	const struct graph *graph;
	struct rota *rota;
	struct cursor *cursors; /* they only go back, so the walk ends and reads each tape once */
	interval_visitor *visit;
	void *context;
	int result;
	struct interval piece; /* the latest: its `from` is where the walk stands */
};

static void go_back(struct path *path, int64_t time, size_t activity)
{
	const struct activity_key *key = &activity_at(&path->graph->activities, activity)->key;
	struct interval *piece = &path->piece;
	if (time >= piece->from || path->result < 0)
		return;
	piece->until = piece->from;
	piece->from = time;
	piece->use = activity == ACTIVITY_IDLE ? USE_COMPUTING : key->use;
	piece->code = key->code;
	path->result = path->visit(piece, path->context);
}

static bool is_arrival(const struct step *step, struct crossing crossing)
{
	if (step->point->time != crossing.time || !crossing.key)
		return step->point->time <= crossing.time;
	STEP_EACH (step, tie)
		if (tie->type == RECORD_GIVE && tie->key == crossing.key)
			return true;
	return false;
}

/* The need that the step's point came after: the end of its last wait, or the node's spawning. */
static const struct record *holding_need(const struct step *step)
{
	struct wait waits[2];
	int count = step_waits(step, waits);
	if (count)
		return waits[count - 1].need->flags & TIE_CLAIMS ? waits[count - 1].need : NULL;
	STEP_EACH (step, tie)
		if (tie->type == RECORD_NEED && tie->use == USE_SETUP)
			return tie;
	return NULL;
}

static struct crossing walk_node(struct path *path, struct crossing crossing)
{
	enum { ARRIVING = -2, ANY_THREAD = -1 };
	const struct share *share = &path->graph->share;
	size_t index = share_index(share, (int32_t)crossing.node);
	const struct node *node = &share->nodes[index];
	path->piece = (struct interval){node->number, node->strands->thread, NONE, .from = crossing.time};
	int32_t thread = ARRIVING;
	for (struct step step; path->result == 0 && cursor_next(&path->cursors[index], &step);) {
		const struct record *point = step.point;
		if (thread == ARRIVING ? !is_arrival(&step, crossing) : thread != ANY_THREAD && thread != point->thread)
			continue;
		path->piece.thread = node->strands[point->thread].thread;
		go_back(path, point->time, ACTIVITY_IDLE);
		const struct record *need = holding_need(&step);
		if (need) {
			go_back(path, need->given, need->use == USE_SETUP ? ACTIVITY_ABSENT : (size_t)point->activity);
			return (struct crossing){need->peer, path->piece.from, tie_source(need)};
		}
		thread = point->activity == ACTIVITY_IDLE ? ANY_THREAD : point->thread;
		if (thread != ANY_THREAD)
			go_back(path, point->since, (size_t)point->activity);
	}
	path->result |= path->cursors[index].failed ? -1 : 0;
	go_back(path, share->trace->start, ACTIVITY_ABSENT);
	return (struct crossing){.node = NONE};
}

static void arrive(void *context, const void *letter)
{
	struct path *path = context;
	const struct share *share = &path->graph->share;
	struct crossing crossing = *(const struct crossing *)letter;
	while (crossing.node != NONE && share_owner(share, (int32_t)crossing.node) == share->crew->rank)
		crossing = walk_node(path, crossing);
	if (crossing.node != NONE)
		rota_send(path->rota, share_owner(share, (int32_t)crossing.node), &crossing, sizeof crossing);
}

static enum outcome rest(void *context, struct turn *turn)
{
	(void)context, (void)turn;
	return TURN_DONE;
}

static int walk_path(const struct graph *graph, interval_visitor *visit, void *context)
{
	const struct share *share = &graph->share;
	struct path path = {graph, .cursors = allocate(share->count, sizeof *path.cursors), .visit = visit,
			    .context = context};
	path.rota = rota_open(share, (struct pass){rest, arrive, .context = &path});
	for (size_t i = 0; i < share->count; i++)
		path.cursors[i] = cursor_open(graph->tapes, i, BACKWARD);
	for (size_t i = 0; i < share->trace->node_count && share->crew->rank == 0; i++)
		if (share->trace->nodes[i].end == share->trace->end) {
			arrive(&path, &(struct crossing){share->trace->nodes[i].number, share->trace->end, 0});
			break;
		}
	rota_run(path.rota);
	rota_close(path.rota);
	for (size_t i = 0; i < share->count; i++)
		cursor_close(&path.cursors[i]);
	free(path.cursors);
	return path.result;
}

static int add_piece(const struct interval *piece, void *rows)
{
	int64_t time = piece->until - piece->from;
	cost_add(rows, &(struct cost){{piece->node, piece->use, 0, piece->code},
				      1,
				      time,
				      .worst = {time, piece->from, piece->until, NONE}});
	return 0;
}

int critical_path_pass(const struct graph *graph, struct map *rows)
{
	return walk_path(graph, add_piece, rows);
}

int critical_path_each(struct trace *trace, interval_visitor *visit, void *context)
{
	const struct graph *graph = graph_of(trace);
	return graph ? walk_path(graph, visit, context) : -1;
}

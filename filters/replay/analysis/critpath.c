/* Walks back from the last event, and at the end of each wait crosses to the track that ended it. */
#include <stdlib.h>

#include "filters/replay/analysis/passes.h"
#include "filters/replay/engine/scheduler.h"

struct crossing {
	int64_t track; /* its place; NONE at the run's start */
	int64_t time;
	uint64_t key; /* of the source to arrive at; 0 for the track's last point */
};

struct path {
	const struct graph *graph;
	struct scheduler *scheduler;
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
	STEP_EACH (step, edge)
		if (edge->type == RECORD_SOURCE && edge->key == crossing.key)
			return true;
	return false;
}

/* The target that the step's point came after: the end of its last wait, or what started or woke its track. */
static const struct record *holding_target(const struct step *step)
{
	struct wait waits[2];
	int count = step_waits(step, waits);
	if (count)
		return waits[count - 1].target->flags & EDGE_CLAIMS ? waits[count - 1].target : NULL;
	return point_follows(step->point) ? step_follows(step) : NULL;
}

static struct crossing walk_track(struct path *path, struct crossing crossing)
{
	const struct partition *partition = &path->graph->partition;
	size_t index = (size_t)crossing.track - partition->first;
	const struct track *track = track_at(partition, index);
	path->piece = (struct interval){track->node, track->thread, NONE, .from = crossing.time};
	bool arrived = false;
	cursor_skip(&path->cursors[index], crossing.time);
	for (struct step step; path->result == 0 && cursor_next(&path->cursors[index], &step);) {
		const struct record *point = step.point;
		if (!(arrived = arrived || is_arrival(&step, crossing)))
			continue;
		go_back(path, point->time, ACTIVITY_IDLE);
		const struct record *target = holding_target(&step);
		if (target) {
			go_back(path, target->given,
				target->flags & EDGE_STARTS ? ACTIVITY_ABSENT : (size_t)point->activity);
			return (struct crossing){target->peer, path->piece.from, edge_source(target)};
		}
		go_back(path, point->since, (size_t)point->activity);
	}
	path->result |= path->cursors[index].failed ? -1 : 0;
	go_back(path, partition->trace->start, ACTIVITY_ABSENT);
	return (struct crossing){.track = NONE};
}

static void arrive(void *context, const void *packet)
{
	struct path *path = context;
	const struct partition *partition = &path->graph->partition;
	struct crossing crossing = *(const struct crossing *)packet;
	while (crossing.track != NONE && track_owner(partition, (int32_t)crossing.track) == partition->group->rank)
		crossing = walk_track(path, crossing);
	if (crossing.track != NONE)
		scheduler_send(path->scheduler, track_owner(partition, (int32_t)crossing.track), &crossing,
			       sizeof crossing);
}

static int walk_path(const struct graph *graph, interval_visitor *visit, void *context)
{
	const struct partition *partition = &graph->partition;
	struct path path = {graph, .cursors = allocate(partition->count, sizeof *path.cursors), .visit = visit,
			    .context = context};
	path.scheduler = scheduler_open(partition, (struct pass){.receive = arrive, .context = &path});
	for (size_t i = 0; i < partition->count; i++)
		path.cursors[i] = cursor_open(graph->tapes, i, BACKWARD, NULL);
	for (size_t i = 0; i < partition->trace->node_count && partition->group->rank == 0; i++)
		if (partition->trace->nodes[i].end == partition->trace->end) {
			arrive(&path, &(struct crossing){partition->trace->nodes[i].tracks - partition->trace->tracks,
							 partition->trace->end, 0});
			break;
		}
	scheduler_run(path.scheduler);
	scheduler_close(path.scheduler);
	for (size_t i = 0; i < partition->count; i++)
		cursor_close(&path.cursors[i]);
	free(path.cursors);
	return path.result;
}

static int add_piece(const struct interval *piece, void *rows)
{
	int64_t time = piece->until - piece->from;
	cost_add(rows, &(struct cost){{piece->node, piece->use, .code = piece->code},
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

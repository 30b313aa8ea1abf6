/* The controlled logical clock. Going forward, a point comes after all that it needs, and its track's clock then runs
 * slightly slow until the jump is used up. Going backward, each jump is spread over the time before it, as far as the
 * track's earlier messages allow. */
#include <stdlib.h>

#include "filters/replay/engine/flow.h"
#include "filters/replay/predict/retime.h"

enum {
	SLACK = 100000,		  /* a clock may run slow or fast by one part in so many */
	LEAST_LATENCY_MAX = 1000, /* with clocks far apart, even the quickest message may seem to take minutes */
};

struct latest_point {
	bool known;
	int64_t time, measured;
	int64_t remainder; /* of the measured time, too little yet to gain or lose a nanosecond on */
	/* Going backward: the point waits for the one before it, unless it is the track's first. */
	struct record unwritten;
	int64_t pushed; /* its time after the forward pass */
	bool loose;
};

struct repair {
	const struct partition *partition;
	struct tape_head *out;
	struct latest_point *latest;
	int64_t least_latency;
};

static bool follows(void *context, const struct record *edge)
{
	(void)context;
	return edge->flags & EDGES_FIRM;
}

static int64_t slack_in(struct latest_point *latest, int64_t stretch)
{
	latest->remainder += stretch;
	int64_t slack = latest->remainder / SLACK;
	latest->remainder %= SLACK;
	return slack;
}

/* A collective's last member needs its own source, which takes no time to reach it. */
static int64_t least_transit(const struct repair *repair, const struct record *edge)
{
	return edge_delivers(edge) ? repair->least_latency : 0;
}

/* A node's tracks have one clock, so a jump on one of them moves the others too. */
static int64_t kept_distance(const struct repair *repair, size_t index, const struct record *target, int64_t time)
{
	const struct track *own = track_at(repair->partition, index),
			   *peer = &repair->partition->trace->tracks[target->peer];
	int64_t distance = time - target->given;
	return peer != own && peer->node == own->node ? GREATER(distance - distance / SLACK, 0)
						      : least_transit(repair, target);
}

static void push_forward(void *context, size_t index, const struct step *step, int64_t *values)
{
	struct repair *repair = context;
	struct latest_point *latest = &repair->latest[index];
	struct record point = *step->point;
	point.measured = point.time;
	if (latest->known) {
		int64_t stretch = point.measured - latest->measured,
			time = latest->time + stretch - slack_in(latest, stretch);
		point.time = GREATER(point.time, time);
	}
	STEP_EACH (step, edge)
		if (edge->type == RECORD_TARGET && values[edge - step->point] != NO_VALUE)
			point.time = GREATER(point.time, values[edge - step->point] +
								 kept_distance(repair, index, edge, point.measured));
	point.time = LESSER(point.time, TIME_MAX - 1);
	*latest = (struct latest_point){true, point.time, point.measured, .remainder = latest->remainder};
	*tape_add_point(&repair->out[index]) = point;
	STEP_EACH (step, edge) {
		values[edge - step->point] = point.time;
		if (follows(repair, edge))
			*tape_add_edge(&repair->out[index]) = *edge;
	}
}

/* An exit that needs nothing stays with an entry that was held back, so that the jump does not land in the call. */
static void write_later_point(struct repair *repair, size_t index, const struct record *entry)
{
	struct latest_point *latest = &repair->latest[index];
	struct record *later = &latest->unwritten;
	if (latest->loose)
		later->time =
			GREATER(latest->pushed, LESSER(later->time, entry->time + later->measured - entry->measured));
	*tape_add_point(&repair->out[index]) = *later;
}

/* Values are negated times here, so that the greatest is the earliest. */
static void spread_backward(void *context, size_t index, const struct step *step, int64_t *values)
{
	struct repair *repair = context;
	struct latest_point *latest = &repair->latest[index];
	struct record point = *step->point;
	if (latest->known) {
		int64_t stretch = latest->measured - point.measured;
		int64_t time = latest->time - stretch - slack_in(latest, stretch);
		STEP_EACH (step, edge) {
			int64_t value = values[edge - step->point];
			if (edge->type == RECORD_SOURCE)
				time = value == NO_VALUE ? point.time : LESSER(time, -value);
		}
		point.time = GREATER(point.time, time);
		write_later_point(repair, index, &point);
	}
	bool targets = step_has_target(step);
	*latest = (struct latest_point){true,
					point.time,
					point.measured,
					latest->remainder,
					point,
					step->point->time,
					.loose = point.flags & POINT_IN_CALL && !targets};
	STEP_EACH (step, edge)
		values[edge - step->point] = least_transit(repair, edge) - point.time;
	if (!point.line)
		*tape_add_point(&repair->out[index]) = point;
}

/* The tapes that the pass writes, or NULL with a fault. */
static struct tapes *run(const struct graph *graph, struct flow_pass pass, int64_t *given_up)
{
	const struct partition *partition = &graph->partition;
	struct tapes *out = tapes_open(partition);
	struct repair repair = {partition, tapes_heads(out), allocate(partition->count, sizeof *repair.latest),
				LESSER(graph->quickest, LEAST_LATENCY_MAX)};
	pass.follows = follows;
	pass.context = &repair;
	pass.lanes = 1;
	*given_up = flow_run(partition, pass);
	free(repair.latest);
	if (*given_up >= 0 && tapes_finish(out) == 0)
		return out;
	tapes_close(out);
	return NULL;
}

int retime_clocks(const struct graph *graph, struct timing *timing)
{
	*timing = (struct timing){.order = BACKWARD};
	struct tapes *pushed =
		run(graph, (struct flow_pass){graph->tapes, FORWARD, .step = push_forward}, &timing->given_up);
	if (pushed)
		timing->tapes =
			run(graph, (struct flow_pass){pushed, BACKWARD, .step = spread_backward}, &(int64_t){0});
	tapes_close(pushed);
	return timing->tapes ? 0 : -1;
}

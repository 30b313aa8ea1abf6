/* The controlled logical clock. Going forward, a point comes after all that it needs, and its node's clock then runs
 * slightly slow until the jump is used up. Going backward, each jump is spread over the time before it, as far as the
 * node's earlier messages allow. */
#include <stdlib.h>

#include "filters/replay/flow.h"
#include "filters/replay/retime.h"

enum {
	SLACK = 100000,		  /* a clock may run slow or fast by one part in so many */
	LEAST_LATENCY_MAX = 1000, /* with clocks far apart, even the quickest message may seem to take minutes */
};

struct latest {
	bool known;
	int64_t time, measured;
	int64_t remainder; /* of the measured time, too little yet to gain or lose a nanosecond on */
	/* Going backward: the point waits for the one before it, unless it is the node's first. */
	struct record unwritten;
	int64_t pushed; /* its time after the forward pass */
	bool loose;
};

struct repair {
	struct tapes *out;
	struct latest *latest;
	int64_t least_latency;
};

static bool follows(void *context, const struct record *tie)
{
	(void)context;
	return tie->use == WAIT_LATE_SENDER || tie->flags & TIE_CERTAIN;
}

static int64_t slack_in(struct latest *latest, int64_t stretch)
{
	latest->remainder += stretch;
	int64_t slack = latest->remainder / SLACK;
	latest->remainder %= SLACK;
	return slack;
}

/* A collective's last member needs its own give, which takes no time to reach it. */
static int64_t least_transit(const struct repair *repair, const struct record *tie)
{
	return tie->use == WAIT_LATE_SENDER && !(tie->flags & TIE_PROBE) ? repair->least_latency : 0;
}

static void push_forward(void *context, size_t index, const struct step *step, int64_t *values)
{
	struct repair *repair = context;
	struct latest *latest = &repair->latest[index];
	struct record point = *step->point;
	point.measured = point.time;
	if (latest->known) {
		int64_t stretch = point.measured - latest->measured,
			time = latest->time + stretch - slack_in(latest, stretch);
		point.time = GREATER(point.time, time);
	}
	STEP_EACH (step, tie)
		if (tie->type == RECORD_NEED && values[tie - step->point] != NO_VALUE)
			point.time = GREATER(point.time, values[tie - step->point] + least_transit(repair, tie));
	point.time = LESSER(point.time, TIME_MAX - 1);
	*latest = (struct latest){true, point.time, point.measured, .remainder = latest->remainder};
	tape_add(repair->out, index, &point);
	STEP_EACH (step, tie) {
		values[tie - step->point] = point.time;
		if (follows(repair, tie))
			tape_add(repair->out, index, tie);
	}
}

/* An exit that needs nothing stays with an entry that was held back, so that the jump does not land in the call. */
static void write_later_point(struct repair *repair, size_t index, const struct record *entry)
{
	struct latest *latest = &repair->latest[index];
	struct record *later = &latest->unwritten;
	if (latest->loose && later->thread == entry->thread)
		later->time =
			GREATER(latest->pushed, LESSER(later->time, entry->time + later->measured - entry->measured));
	tape_add(repair->out, index, later);
}

/* Values are negated times here, so that the greatest is the earliest. */
static void spread_backward(void *context, size_t index, const struct step *step, int64_t *values)
{
	struct repair *repair = context;
	struct latest *latest = &repair->latest[index];
	struct record point = *step->point;
	if (latest->known) {
		int64_t stretch = latest->measured - point.measured;
		int64_t time = latest->time - stretch - slack_in(latest, stretch);
		STEP_EACH (step, tie) {
			int64_t value = values[tie - step->point];
			if (tie->type == RECORD_GIVE)
				time = value == NO_VALUE ? point.time : LESSER(time, -value);
		}
		point.time = GREATER(point.time, time);
		write_later_point(repair, index, &point);
	}
	bool needs = step->end > step->point + 1 && step->point[1].type == RECORD_NEED;
	*latest = (struct latest){true,
				  point.time,
				  point.measured,
				  latest->remainder,
				  point,
				  step->point->time,
				  .loose = point.flags & POINT_IN_CALL && !needs};
	STEP_EACH (step, tie)
		values[tie - step->point] = least_transit(repair, tie) - point.time;
	if (!point.line)
		tape_add(repair->out, index, &point);
}

/* The tapes that the pass writes, or NULL with a fault. */
static struct tapes *run(const struct graph *graph, struct flow_pass pass, int64_t *given_up)
{
	const struct share *share = &graph->share;
	struct repair repair = {tapes_open(share), allocate(share->count, sizeof *repair.latest),
				LESSER(graph->quickest, LEAST_LATENCY_MAX)};
	pass.follows = follows;
	pass.context = &repair;
	*given_up = flow_run(share, pass);
	free(repair.latest);
	if (*given_up >= 0 && tapes_finish(repair.out) == 0)
		return repair.out;
	tapes_close(repair.out);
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

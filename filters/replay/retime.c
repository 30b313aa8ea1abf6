/* Replays a run with other costs. Every time is the measured one plus what the settings change in the fitted model, so
 * that what they leave alone stays exactly as it was. */
#include "filters/replay/retime.h"

#include <math.h>
#include <stdlib.h>

#include "filters/replay/balance.h"
#include "filters/replay/counterparts.h"
#include "filters/replay/flow.h"

/* New times count from the trace's start. Sums of a few such times do not overflow. Reaching it fails the replay. */
#define HORIZON (TIME_MAX >> 1)
#define CHANGE_MAX 0x1p60

struct thread_clock {
	int64_t time;
	int64_t debt;	/* probes that were charged to a stretch too short for them */
	int64_t starts; /* messages that its latest point started */
};

struct node_clock {
	struct thread_clock *threads;
	bool started, initialized, finalizing;
	int64_t start, time, measured; /* the last two are of its latest point */
	int64_t link_free;
};

struct treatment {
	uint32_t speedups; /* a bit for each that applies, if the node is right */
	bool free;	   /* the call takes no time of its own */
	bool skipped;
};

struct replay {
	const struct graph *graph;
	const struct model *model;
	const struct settings *settings;
	struct timing *timing;
	double more_latency, more_overhead, more_per_byte;
	int64_t overhead;
	struct treatment *treatments; /* by activity */
	struct node_clock *nodes;
	struct balance *balance;
};

static int64_t whole(double nanoseconds)
{
	return (int64_t)fmax(fmin(nanoseconds + (nanoseconds < 0 ? -0.5 : 0.5), CHANGE_MAX), -CHANGE_MAX);
}

/* Whether the message's data left only once its receive was posted. */
static bool was_rendezvous(const struct replay *replay, const struct record *tie)
{
	return tie->flags & TIE_HELD &&
	       (tie->flags & (TIE_SYNCHRONOUS | TIE_STALLED) || tie->bytes > replay->model->eager);
}

static bool is_rendezvous(const struct replay *replay, const struct record *tie)
{
	const struct setting *eager = &replay->settings->eager;
	if (!eager->set)
		return was_rendezvous(replay, tie);
	return tie->flags & TIE_POSTED && (tie->flags & TIE_SYNCHRONOUS || (double)tie->bytes > eager->value);
}

static bool follows(void *context, const struct record *tie)
{
	return tie->use != WAIT_LATE_RECEIVER || is_rendezvous(context, tie);
}

/* When the need's transfer could begin in the trace, or NONE if it held nothing up. */
static int64_t measured_ready(const struct replay *replay, const struct record *point, const struct record *need)
{
	bool rendezvous = was_rendezvous(replay, need);
	if (need->use == USE_TRANSFER || (need->use == WAIT_LATE_RECEIVER && !rendezvous))
		return NONE;
	return LESSER(rendezvous ? GREATER(need->given, need->begun) : need->given, point->time);
}

/* A call, or a bare line of no length, and what its needs did to it in the trace. */
struct call {
	const struct record *point;
	int64_t entry;
	int64_t ready; /* the latest of its needs */
};

/* From ready to arrival: as measured for what the call was waiting for, else as fitted. The receiver's overhead comes
 * after it, and so does all of a collective's time. */
static int64_t measured_transit(const struct replay *replay, const struct call *call, const struct record *need,
				int64_t ready)
{
	if (!tie_of_message(need))
		return 0;
	int64_t room = ready == NONE ? HORIZON : GREATER(call->point->time - ready - replay->overhead, 0);
	if (ready == call->ready && ready >= call->entry)
		return room;
	const struct model *model = replay->model;
	int64_t fitted = whole(model->latency + model->overhead + (double)need->bytes * model->per_byte);
	return LESSER(fitted, room);
}

static int64_t extra_transit(const struct replay *replay, const struct record *need)
{
	int overheads = need->use == WAIT_LATE_RECEIVER ? 0 : need->use == WAIT_LATE_SENDER ? 1 : 2;
	return whole(need->hops * (replay->more_latency + overheads * replay->more_overhead) +
		     (double)need->bytes * replay->more_per_byte);
}

/* The call's own time after its last arrival. `cut` gets the monitor's time that this was too short to hold. */
static int64_t own_work(const struct replay *replay, const struct step *step, struct call *call, int64_t *cut)
{
	const struct record *point = step->point, *need;
	int64_t arrival = call->entry, ready;
	for (need = point + 1; need < step->end && need->type == RECORD_NEED; need++)
		if ((ready = measured_ready(replay, point, need)) > call->ready)
			call->ready = ready;
	for (need = point + 1; need < step->end && need->type == RECORD_NEED; need++)
		if ((ready = measured_ready(replay, point, need)) != NONE &&
		    (ready += measured_transit(replay, call, need, ready)) > arrival)
			arrival = ready;
	int64_t work = point->time - arrival;
	if (replay->settings->unmonitored && point->flags & POINT_IN_CALL)
		work -= GREATER(point->overhead - GREATER(call->ready - call->entry, 0), 0);
	*cut = GREATER(-work, 0);
	return replay->treatments[point->activity].free ? 0 : GREATER(work, 0);
}

/* Ties that the trace itself has in a cycle cannot all be followed. One that was given up holds its call as long as it
 * did, unless the cycle comes from a new eager limit. */
static int64_t ready_as_measured(const struct replay *replay, const struct call *call, const struct record *need,
				 int64_t entry)
{
	int64_t ready = replay->settings->eager.set ? NONE : measured_ready(replay, call->point, need);
	return ready == NONE ? NO_VALUE : entry + (ready - call->entry);
}

/* The new time of the step's point, if the call that it ends is entered at `entry`. */
static int64_t finish_call(const struct replay *replay, const struct step *step, const int64_t *values, int64_t entry,
			   int64_t messages)
{
	const struct record *point = step->point;
	struct call call = {point, point->flags & POINT_IN_CALL ? point->since : point->time, NONE};
	int64_t cut, work = own_work(replay, step, &call, &cut), arrival = entry, saved = 0;
	for (const struct record *need = point + 1; need < step->end && need->type == RECORD_NEED; need++) {
		int64_t ready = values[need - point];
		if (need->use == USE_TRANSFER)
			work += extra_transit(replay, need);
		if (ready == NO_VALUE)
			ready = ready_as_measured(replay, &call, need, entry);
		if (ready == NO_VALUE)
			continue;
		if (is_rendezvous(replay, need))
			ready = GREATER(ready, entry + (need->begun - call.entry));
		int64_t transit = extra_transit(replay, need) - cut;
		if (!replay->settings->ideal)
			transit += measured_transit(replay, &call, need, measured_ready(replay, point, need));
		saved = LESSER(saved, transit + cut);
		arrival = GREATER(arrival, LESSER(ready, HORIZON) + LESSER(GREATER(transit, 0), HORIZON));
		messages += need->use == WAIT_LATE_SENDER && !(need->flags & TIE_PROBE);
	}
	work += saved + (messages ? whole((double)messages * replay->more_overhead) : 0);
	return LESSER(arrival, HORIZON) + GREATER(work, 0);
}

static int64_t sped_up(const struct replay *replay, size_t index, uint32_t speedups, int64_t stretch)
{
	double factor = 1;
	for (; speedups; speedups &= speedups - 1) {
		const struct speedup *speedup = &replay->settings->speedups[__builtin_ctz(speedups)];
		if (speedup->node == NONE || speedup->node == replay->graph->share.nodes[index].number)
			factor *= speedup->factor;
	}
	return factor == 1 || !stretch ? stretch : whole((double)stretch / factor);
}

/* Where the point would be if it were in no call and needed nothing; for one in a call, where its stretch begins. */
static int64_t compute(const struct replay *replay, size_t index, const struct step *step)
{
	const struct record *point = step->point;
	struct node_clock *node = &replay->nodes[index];
	struct thread_clock *thread = &node->threads[point->thread];
	uint32_t speedups = replay->treatments[point->activity].speedups;
	int64_t stretch = point->flags & POINT_IN_CALL ? 0 : point->time - point->since;
	if (replay->balance)
		stretch = balance_stretch(replay->balance, index, point, stretch);
	/* A thread that rests is woken by its node: it keeps its distance from the node's latest point. */
	if (point->activity == ACTIVITY_IDLE)
		return node->time + sped_up(replay, index, speedups, point->time - node->measured);
	if (point->flags & POINT_IN_CALL) {
		thread->debt = 0;
	} else if (replay->settings->unmonitored) {
		int64_t owed = capped_sum(thread->debt, point->overhead);
		thread->debt = GREATER(owed - stretch, 0);
		stretch = GREATER(stretch - owed, 0);
	}
	return thread->time + sped_up(replay, index, speedups, LESSER(stretch, HORIZON));
}

/* A spawned node starts as long after its parent's call as it did. */
static void start_node(struct replay *replay, size_t index, const struct step *step, const int64_t *values)
{
	struct node_clock *node = &replay->nodes[index];
	node->started = true;
	node->start = step->point->time - replay->graph->share.trace->start;
	STEP_EACH (step, tie)
		if (tie->type == RECORD_NEED && tie->use == USE_SETUP && values[tie - step->point] != NO_VALUE)
			node->start = values[tie - step->point] + (step->point->time - tie->given);
	node->measured = step->point->time;
	node->time = node->start;
}

/* Each byte that is slower than it was keeps the node's link busy, and the next message waits for it. */
static void give(const struct replay *replay, struct node_clock *node, const struct step *step, int64_t *values)
{
	struct thread_clock *thread = &node->threads[step->point->thread];
	thread->starts = 0;
	STEP_EACH (step, tie) {
		if (tie->type != RECORD_GIVE)
			continue;
		int64_t *value = &values[tie - step->point];
		*value = node->time;
		thread->starts += tie->use == WAIT_LATE_SENDER;
		if (tie->use == WAIT_LATE_SENDER && replay->more_per_byte > 0) {
			*value = GREATER(node->time, node->link_free);
			node->link_free = LESSER(*value + whole((double)tie->bytes * replay->more_per_byte), HORIZON);
		}
	}
}

static void note_point(struct replay *replay, size_t index, const struct record *point)
{
	struct node_clock *node = &replay->nodes[index];
	struct timing *timing = replay->timing;
	if (point->flags & POINT_INITIALIZED && !node->initialized) {
		node->initialized = true;
		timing->initialized = LESSER(timing->initialized, node->time);
	}
	if (point->flags & POINT_FINALIZING && !node->finalizing) {
		node->finalizing = true;
		timing->finalizing = GREATER(timing->finalizing, node->time);
	}
	if (timing->tapes)
		tape_add(timing->tapes, index,
			 &(struct record){RECORD_POINT, .time = node->time + replay->graph->share.trace->start,
					  .line = point->line, .call = point->call, .measured = point->time});
}

static void replay_step(void *context, size_t index, const struct step *step, int64_t *values)
{
	struct replay *replay = context;
	const struct record *point = step->point;
	struct node_clock *node = &replay->nodes[index];
	struct thread_clock *thread = &node->threads[point->thread];
	bool in_call = point->flags & POINT_IN_CALL;
	if (!node->started)
		start_node(replay, index, step, values);
	int64_t time = compute(replay, index, step);
	bool needs = step->end > point + 1 && point[1].type == RECORD_NEED;
	if ((in_call || needs) && !replay->treatments[point->activity].skipped)
		time = finish_call(replay, step, values, LESSER(time, HORIZON), in_call ? thread->starts : 0);
	/* Threads may have waited for each other unseen, so a node's points keep their order. */
	thread->time = node->time = LESSER(GREATER(time, node->time), HORIZON);
	node->measured = point->time;
	give(replay, node, step, values);
	note_point(replay, index, point);
}

static struct treatment treatment_of(const struct graph *graph, const struct settings *settings, size_t number)
{
	const struct activity *activity = activity_at(&graph->activities, number);
	struct treatment treatment = {0};
	for (size_t i = 0; i < settings->skip_count; i++)
		treatment.skipped |= activity_is_skipped_by(activity, settings->skipped[i]);
	treatment.free = settings->ideal && activity->key.use == USE_TRANSFER && activity->type.class != CALL_PACK;
	return treatment;
}

static int choose_treatments(struct replay *replay)
{
	const struct settings *settings = replay->settings;
	size_t count = replay->graph->activities.all.count;
	for (size_t i = 0; i < count; i++)
		replay->treatments[i] = treatment_of(replay->graph, settings, i);
	for (size_t bit = 0; bit < settings->speedup_count; bit++) {
		const struct word *name = settings->speedups[bit].name;
		bool *named = activities_named(replay->graph, name);
		if (!named)
			return -1;
		for (size_t i = 0; i < count; i++)
			replay->treatments[i].speedups |= (uint32_t)(name ? named[i] : i != ACTIVITY_PAUSED) << bit;
		free(named);
	}
	return 0;
}

static double change(struct setting setting, double fitted, bool ideal)
{
	return setting.set ? setting.value - (ideal ? 0 : fitted) : 0;
}

static void sum_up(const struct replay *replay)
{
	struct timing *timing = replay->timing;
	int64_t least[] = {TIME_MAX, 0, timing->initialized, -timing->finalizing};
	for (const struct node_clock *node = replay->nodes; node < replay->nodes + replay->graph->share.count; node++) {
		least[0] = LESSER(least[0], node->start);
		least[1] = LESSER(least[1], -node->time);
		least[2] = LESSER(least[2], node->initialized ? TIME_MAX : node->start);
		least[3] = LESSER(least[3], node->finalizing ? 0 : -node->time);
	}
	crew_least(replay->graph->share.crew, least, COUNT(least));
	timing->end = -least[1];
	timing->start = LESSER(least[0], timing->end);
	timing->finalizing = -least[3];
	timing->initialized = LESSER(least[2], timing->finalizing);
}

static int run(struct replay *replay)
{
	const struct graph *graph = replay->graph;
	struct timing *timing = replay->timing;
	if (replay->settings->balances && !(replay->balance = balance_open(graph, replay->settings->balanced)))
		return -1;
	timing->given_up =
		flow_run(&graph->share, (struct flow_pass){graph->tapes, FORWARD, follows, replay_step, replay});
	if ((replay->balance && balance_close(replay->balance) < 0) || timing->given_up < 0)
		return -1;
	sum_up(replay);
	if (timing->end >= HORIZON / 2)
		return fault("the replayed run would last longer than 36 years");
	return timing->tapes ? tapes_finish(timing->tapes) : 0;
}

int retime_costs(const struct graph *graph, const struct model *model, const struct settings *settings, bool keep,
		 struct timing *timing)
{
	const struct share *share = &graph->share;
	*timing = (struct timing){keep ? tapes_open(share) : NULL, FORWARD, .initialized = TIME_MAX};
	struct replay replay = {graph,
				model,
				settings,
				timing,
				change(settings->latency, model->latency, settings->ideal),
				change(settings->overhead, model->overhead, settings->ideal),
				change(settings->per_byte, model->per_byte, settings->ideal),
				whole(model->overhead),
				allocate(graph->activities.all.count, sizeof *replay.treatments),
				.nodes = allocate(share->count, sizeof *replay.nodes)};
	for (size_t i = 0; i < share->count; i++)
		replay.nodes[i].threads = allocate(share->nodes[i].strand_count, sizeof(struct thread_clock));
	int result = choose_treatments(&replay) < 0 ? -1 : run(&replay);
	for (size_t i = 0; i < share->count; i++)
		free(replay.nodes[i].threads);
	free(replay.nodes);
	free(replay.treatments);
	return result;
}

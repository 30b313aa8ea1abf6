/* Replays a run with other costs. Every time is the measured one plus what the settings change in the fitted model, so
 * that what they leave alone stays exactly as it was. */
#include "filters/replay/predict/retime.h"

#include <math.h>
#include <stdlib.h>

#include "filters/replay/engine/flow.h"
#include "filters/replay/predict/balance.h"
#include "filters/replay/predict/pokes.h"
#include "filters/replay/predict/shares.h"
#include "filters/replay/predict/speeds.h"

/* New times count from the trace's start. Sums of a few such times do not overflow. Reaching it fails the replay. */
#define HORIZON (TIME_MAX >> 1)
#define CHANGE_MAX 0x1p60

/* What a walk's lanes may take in all, and about what a lane and a balance take for each track. */
enum { LANE_BYTES_IN_ALL = 1 << 27, LANE_BYTES = 256, BALANCE_BYTES = 4096 };

struct track_clock {
	int64_t start, time; /* of its first and latest points */
	int64_t debt;	     /* probes that were charged to a stretch too short for them */
	int64_t starts;	     /* messages that its latest point started */
	int64_t link_free;
	struct poking poking;
	int32_t node;
	bool spared; /* its latest call is as good as gone, and its probes with it */
	struct sample_pace pace;
	struct share_dealing share;
	bool initialized, finalizing; /* kept on a node's first track, for all */
};

struct activity_treatment {
	bool ideal; /* what it waits for takes no time to come */
	bool free;  /* and it takes none of its own */
	bool skipped;
	bool unprobed;
};

/* What a lane may alter, besides making calls free. Each has its own copy of lane_step, with the rest compiled out. */
enum lane_reach { ALTERS_NOTHING, ALTERS_WORK, ALTERS_ANYTHING };

/* Likewise for what a step may hold. The first two have no target, and all but the last are no track's first step, nor
 * follow another track, nor begin or end the program's work. */
enum step_kind { STEP_COMPUTES, STEP_CALLS, STEP_RECEIVES, STEP_ANY };

/* A balance, for all the lanes that have it. It is the last of so many in the settings. */
struct balancer {
	const struct settings *settings;
	size_t count;
	struct balance *balance;
	struct evening evening; /* what that says of the current point */
};

/* The replay under one of the settings. */
struct lane {
	const struct settings *settings;
	struct timing *timing;
	double more_latency, more_overhead, more_per_byte;
	const struct sharing *sharing; /* only if the bandwidth is set */
	bool alters_network, alters_work, alters_calls;
	bool starts_at_once;		       /* a new thread does, when it is created */
	enum lane_reach reach, call_reach;     /* the latter for a step that ends no work */
	struct activity_treatment *treatments; /* by activity */
	const struct balancer *balancers[BALANCES_MAX];
	struct speeds speeds;
	struct tape_head *heads; /* if the timing keeps its tapes */
	struct {
		int number;
		double start, gain; /* in the trace, and by then */
	} part;			    /* of the run, which the first track is in */
};

/* A target that may hold its call up, or that brings data. */
struct arrival {
	const struct record *target;
	int64_t ready, transit; /* as measured */
	bool rendezvous;	/* in the replay */
	uint32_t place;		/* among a lane's values */
};

struct replay {
	const struct graph *graph;
	const struct model *model;
	const struct hosts *hosts;
	int64_t overhead;
	struct setting eager; /* the same for all lanes, since it decides which edges are followed */
	struct lane lanes[LANES_MAX];
	size_t lane_count;
	struct balancer balancers[LANES_MAX * BALANCES_MAX];
	size_t balancer_count;
	struct track_clock *tracks; /* by track, then lane */
	struct buffer arrivals;	    /* room for the current step's */
	double next_part;	    /* no part of the run ends before this time since its start */
	const struct point_observer *observer;
};

static inline int64_t whole(double nanoseconds)
{
	double rounded = nanoseconds + (nanoseconds < 0 ? -0.5 : 0.5);
	return (int64_t)(rounded < CHANGE_MAX ? GREATER(rounded, -CHANGE_MAX) : CHANGE_MAX);
}

/* Whether the message's data left only once its receive was posted. */
static bool was_rendezvous(const struct replay *replay, const struct record *edge)
{
	return edge->flags & EDGE_HELD &&
	       (edge->flags & (EDGE_SYNCHRONOUS | EDGE_STALLED) || edge->bytes > replay->model->eager);
}

static bool is_rendezvous(const struct replay *replay, const struct record *edge)
{
	const struct setting *eager = &replay->eager;
	if (!eager->set)
		return was_rendezvous(replay, edge);
	return edge->flags & EDGE_POSTED && (edge->flags & EDGE_SYNCHRONOUS || (double)edge->bytes > eager->value);
}

static bool follows(void *context, const struct record *edge)
{
	return !(edge->flags & EDGE_HANDSHAKE) || is_rendezvous(context, edge);
}

/* A handshake that held nothing up, and does not now, is none of the replay's business. */
static bool matters(const void *replay, const struct record *form)
{
	return form->type == RECORD_POINT || !(form->flags & EDGE_HANDSHAKE) || was_rendezvous(replay, form) ||
	       is_rendezvous(replay, form);
}

/* When the target's transfer could begin in the trace, or NONE if it held nothing up. */
static int64_t measured_ready(const struct replay *replay, const struct record *point, const struct record *target)
{
	bool rendezvous = was_rendezvous(replay, target);
	if (!target->partners || target->flags & EDGE_ORDERS || (target->flags & EDGE_HANDSHAKE && !rendezvous))
		return NONE;
	return LESSER(rendezvous ? GREATER(target->given, target->begun) : target->given, point->time);
}

/* A call, or a bare line of no length, and what its targets did to it in the trace. It serves all lanes. */
struct retimed_call {
	const struct record *point;
	size_t index;
	int64_t entry;
	int64_t ready; /* the latest of its targets */
	int64_t work;  /* its own time after its last arrival */
	struct arrival *arrivals, *arrivals_end;
	const struct record *sources; /* what follows the targets */
	int64_t stretch;	      /* if it lies outside calls */
	bool in_call, follows;	      /* the latter as in step_follows */
	bool is_timed;		      /* as a call is: it is one, or has a target */
	bool is_weighed;	      /* as balance.h has it */
	enum step_kind kind;
};

/* From ready to arrival: as measured for what the call was waiting for, else as fitted. The receiver's overhead comes
 * after it, and so does all of a collective's time. */
static inline int64_t measured_transit(const struct replay *replay, const struct retimed_call *call,
				       const struct record *target, int64_t ready)
{
	if (!edge_of_message(target))
		return 0;
	int64_t room = ready == NONE ? HORIZON : GREATER(call->point->time - ready - replay->overhead, 0);
	if (ready == call->ready && ready >= call->entry)
		return room;
	const struct model *model = replay->model;
	const struct size_fit *fit =
		&model->fits[reach_of(replay->graph, replay->hosts, call->index, target)][size_range(target->bytes)];
	int64_t fitted = whole(GREATER(fit->empty - model->overhead, 0) + (double)target->bytes * fit->per_byte);
	return LESSER(fitted, room);
}

/* Among many nodes, some will come back to MPI just before a call ends for another reason. Taken for its cause, that
 * would make the call wait for their work. */
static __attribute__((noinline)) bool is_chance(const struct step *step, const struct record *presumed)
{
	int64_t ready = step->point->since;
	STEP_EACH (step, edge)
		if (edge->type == RECORD_TARGET && !edge->presumed && edge->partners && edge_held(edge) &&
		    !(edge->flags & EDGE_ORDERS))
			ready = GREATER(ready, edge->given);
	return !ends_promptly(ready, presumed->given, step->point->time);
}

ALWAYS_INLINE void measure_call(struct replay *replay, const struct step *step, struct retimed_call *call)
{
	const struct record *point = step->point;
	size_t room = (size_t)(step->end - point) * sizeof(struct arrival);
	struct arrival *end = call->arrivals = must_alloc(buffer_room(&replay->arrivals, room));
	const struct record *target = point + 1;
	for (; target < step->end && target->type == RECORD_TARGET; target++) {
		if (UNLIKELY(target->presumed) && is_chance(step, target))
			continue;
		int64_t ready = measured_ready(replay, point, target);
		call->ready = GREATER(call->ready, ready);
		call->is_weighed |= is_weighed(target);
		if (ready != NONE || !target->partners || (!(target->flags & EDGE_ORDERS) && follows(replay, target)))
			*end++ = (struct arrival){target, ready, .rendezvous = is_rendezvous(replay, target),
						  .place = (uint32_t)((size_t)(target - point) * replay->lane_count)};
	}
	call->arrivals_end = end;
	call->sources = target;
	int64_t last = call->entry;
	for (struct arrival *arrival = call->arrivals; arrival < end; arrival++) {
		arrival->transit = measured_transit(replay, call, arrival->target, arrival->ready);
		last = arrival->ready == NONE ? last : GREATER(last, arrival->ready + arrival->transit);
	}
	call->work = point->time - last;
}

/* In a run on one host the network's settings hold for all messages. On several, they leave those within a host alone.
 */
static bool takes_network(const struct replay *replay, size_t index, const struct record *edge)
{
	return replay->hosts->count == 1 || reach_of(replay->graph, replay->hosts, index, edge) == REACH_BETWEEN;
}

/* What the settings add for an edge's bytes, on the link of the track at this place. */
static double extra_bytes(const struct replay *replay, const struct lane *lane, size_t place, const struct record *edge)
{
	return lane->sharing ? (double)edge->bytes * lane->more_per_byte *
				       lane->sharing->of_host[replay->hosts->of_track[place]]
			     : 0;
}

static int64_t extra_transit(const struct replay *replay, const struct lane *lane, size_t index,
			     const struct record *target)
{
	if (!takes_network(replay, index, target))
		return 0;
	size_t sender = target->flags & EDGE_DATA ? (size_t)target->peer : replay->graph->partition.first + index;
	int overheads = target->flags & EDGE_HANDSHAKE ? 0 : target->flags & EDGE_DATA ? 1 : 2;
	return whole(target->hops * (lane->more_latency + overheads * lane->more_overhead) +
		     extra_bytes(replay, lane, sender, target));
}

/* The call's own time after its last arrival. `cut` gets the monitor's time that this was too short to hold. */
static int64_t own_work(const struct replay *replay, const struct lane *lane, const struct retimed_call *call,
			int64_t *cut)
{
	const struct record *point = call->point;
	const struct settings *settings = lane->settings;
	int64_t work = call->work;
	if (settings->unmonitored && point->flags & POINT_IN_CALL)
		work -= GREATER(point->overhead - GREATER(call->ready - call->entry, 0), 0);
	*cut = GREATER(-work, 0);
	if (settings->teams.set && point_activity(replay->graph, point)->key.use == USE_THREADING)
		work = whole((double)work / settings->teams.value);
	if (settings->own_cores && point_activity(replay->graph, point)->key.use == USE_THREADING)
		work = 0;
	if (settings->io.set && point_activity(replay->graph, point)->key.use == USE_IO)
		work = whole((double)work / settings->io.value);
	return work;
}

/* Edges that the trace itself has in a cycle cannot all be followed. One that was given up holds its call as long as it
 * did, unless the cycle comes from a new eager limit. */
static int64_t ready_as_measured(const struct replay *replay, const struct retimed_call *call,
				 const struct arrival *arrival, int64_t entry)
{
	return replay->eager.set || arrival->ready == NONE ? NO_VALUE : entry + (arrival->ready - call->entry);
}

/* The new time of the step's point, if the call that it ends is entered at `entry`. `values` start at the lane's. */
ALWAYS_INLINE int64_t finish_call(const struct replay *replay, const struct lane *lane, const struct retimed_call *call,
				  const int64_t *values, int64_t entry, int64_t messages, enum lane_reach reach)
{
	bool alters_network = reach == ALTERS_ANYTHING && lane->alters_network;
	int64_t cut = GREATER(-call->work, 0), last = entry, saved = 0;
	int64_t work = reach == ALTERS_ANYTHING && lane->alters_calls ? own_work(replay, lane, call, &cut) : call->work;
	struct activity_treatment treatment = lane->treatments[call->point->activity];
	work = treatment.free ? 0 : GREATER(work, 0);
	for (const struct arrival *arrival = call->arrivals; arrival < call->arrivals_end; arrival++) {
		const struct record *target = arrival->target;
		if (reach == ALTERS_ANYTHING && lane->settings->own_cores && edge_is_for_core(target))
			continue;
		int64_t ready = values[arrival->place];
		int64_t extra = alters_network ? extra_transit(replay, lane, call->index, target) : 0;
		work += target->partners ? 0 : extra;
		if (ready == NO_VALUE && (ready = ready_as_measured(replay, call, arrival, entry)) == NO_VALUE)
			continue;
		if (arrival->rendezvous)
			ready = GREATER(ready, entry + (target->begun - call->entry));
		int64_t transit = extra - cut + (treatment.ideal ? 0 : arrival->transit);
		saved = LESSER(saved, transit + cut);
		last = GREATER(last, LESSER(ready, HORIZON) + LESSER(GREATER(transit, 0), HORIZON));
		messages += edge_delivers(target);
	}
	work += saved + (alters_network && messages ? whole((double)messages * lane->more_overhead) : 0);
	return LESSER(last, HORIZON) + GREATER(work, 0);
}

static int64_t sped_up(int64_t stretch, double factor)
{
	return factor == 1 || !stretch ? stretch : whole((double)stretch / factor);
}

ALWAYS_INLINE int64_t without_probes(const struct lane *lane, struct track_clock *track,
				     const struct retimed_call *call, int64_t stretch, enum lane_reach reach)
{
	const struct record *point = call->point;
	if (call->in_call) {
		track->debt = 0;
	} else if ((track->spared || (reach == ALTERS_ANYTHING && lane->settings->unmonitored)) &&
		   point->activity != ACTIVITY_IDLE) {
		int64_t owed = capped_sum(track->debt, point->overhead);
		track->debt = GREATER(owed - stretch, 0);
		stretch = GREATER(stretch - owed, 0);
	}
	return LESSER(stretch, HORIZON);
}

/* A routine's samples change by one factor, and those of other work by another. */
static inline int64_t evened(const struct lane *lane, int64_t stretch, struct sample_pace *pace)
{
	int64_t work[2] = {0}, even[2] = {0};
	for (size_t i = 0; i < lane->settings->balance_count; i++) {
		struct evening evening = lane->balancers[i]->evening;
		work[evening.of_routine] += evening.work;
		even[evening.of_routine] = capped_sum(even[evening.of_routine], evening.even);
	}
	if (lane->heads && work[false])
		pace->all = (float)even[false] / (float)work[false];
	if (lane->heads && work[true] && pace->all > 0)
		pace->balanced = (float)even[true] / (float)work[true] / pace->all;
	return capped_sum(stretch - work[false] - work[true], capped_sum(even[false], even[true]));
}

/* The new length of a stretch outside calls, for a lane that alters work or needs its pace. */
ALWAYS_INLINE int64_t altered_work(const struct replay *replay, struct lane *lane, struct track_clock *track,
				   const struct step *step, const struct retimed_call *call, enum lane_reach reach)
{
	const struct record *point = step->point;
	int64_t stretch = call->stretch;
	track->pace = (struct sample_pace){1, 1};
	if (lane->settings->balances_threads)
		stretch = share_stretch(replay->graph, lane->settings->balanced_region, &track->share, step, stretch);
	if (lane->settings->balance_count && call->is_weighed)
		stretch = evened(lane, stretch, &track->pace);
	int64_t balanced = stretch;
	stretch = without_probes(lane, track, call, stretch, reach);
	if (stretch && lane->settings->speedup_count)
		stretch = sped_up(stretch, speed_of(&lane->speeds, track->node, (size_t)point->activity));
	if (lane->heads && stretch != balanced)
		track->pace.all *= (float)stretch / (float)balanced;
	if (stretch && lane->speeds.sampled)
		stretch = sped_up(stretch, 1 / speeds_leave(&lane->speeds, track->node, point));
	return stretch;
}

/* A track that is started, or woken from rest, goes on as long after the `source` as it did. Else its first point stays
 * where it was, and any other at `time`. */
ALWAYS_INLINE int64_t begin_anew(const struct replay *replay, const struct lane *lane, const struct retimed_call *call,
				 int64_t source, int64_t since, int64_t time)
{
	const struct record *point = call->point, *target = point + 1;
	if (source == NO_VALUE || !point_follows(point))
		return point->line ? time : point->time - replay->graph->partition.trace->start;
	int32_t node = track_at(&replay->graph->partition, call->index)->node;
	int64_t delay = sped_up(point->time - target->given,
				target->flags & EDGE_STARTS ? 1 : speed_of(&lane->speeds, node, ACTIVITY_IDLE));
	delay = lane->starts_at_once && target->use == USE_THREADING ? 0 : delay;
	if (!lane->settings->own_cores || target->flags & EDGE_STARTS)
		return source + delay;
	/* A pool whose waits are not seen has still to do its work. */
	return GREATER(source + delay, target->on_cpu ? since + target->on_cpu : 0);
}

/* Each byte that is slower than it was keeps the link busy, and the track's next message waits for it. */
ALWAYS_INLINE void send_over_link(const struct replay *replay, const struct lane *lane, struct track_clock *track,
				  const struct step *step, const struct retimed_call *call, int64_t *values)
{
	size_t index = call->index;
	track->starts = 0;
	for (const struct record *edge = call->sources; edge < step->end; edge++) {
		if (edge->type != RECORD_SOURCE)
			continue;
		int64_t *value = &values[(size_t)(edge - step->point) * replay->lane_count];
		*value = track->time;
		if (!edge_delivers(edge))
			continue;
		track->starts++;
		if (lane->more_per_byte > 0 && takes_network(replay, index, edge)) {
			*value = GREATER(track->time, track->link_free);
			track->link_free = LESSER(
				*value + whole(extra_bytes(replay, lane, replay->graph->partition.first + index, edge)),
				HORIZON);
		}
	}
}

static struct track_clock *clock_of(const struct replay *replay, const struct lane *lane, size_t index)
{
	return &replay->tracks[index * replay->lane_count + (size_t)(lane - replay->lanes)];
}

static struct track_clock *first_clock(const struct replay *replay, const struct lane *lane, size_t index)
{
	const struct partition *partition = &replay->graph->partition;
	return clock_of(replay, lane, first_index(partition, track_at(partition, index)->node));
}

static void note_point(const struct replay *replay, const struct lane *lane, size_t index, const struct record *point)
{
	const struct track_clock *track = clock_of(replay, lane, index);
	struct timing *timing = lane->timing;
	if (point->flags & POINT_INITIALIZED) {
		first_clock(replay, lane, index)->initialized = true;
		timing->initialized = LESSER(timing->initialized, track->time);
	}
	if (point->flags & POINT_FINALIZING && !first_clock(replay, lane, index)->finalizing) {
		first_clock(replay, lane, index)->finalizing = true;
		timing->finalizing = GREATER(timing->finalizing, track->time);
	}
	if (lane->heads)
		*tape_add_point(&lane->heads[index]) =
			(struct record){RECORD_POINT,
					.time = track->time + replay->graph->partition.trace->start,
					.line = point->line,
					.call = point->call,
					.measured = point->time,
					.pace = track->pace};
}

/* A send's end has no edge unless it waited, and a node may do nothing else. */
static bool may_have_waited(const struct replay *replay, const struct step *step)
{
	struct call_type type = point_activity(replay->graph, step->point)->type;
	return step_has_edges(step) || (!type.nonblocking && (type.class == CALL_SEND || type.class == CALL_WAIT));
}

/* A part of the run ends at the first such call's exit past its share, so that it holds whole waits. */
static void note_gains(struct replay *replay, const struct step *step)
{
	const struct trace *trace = replay->graph->partition.trace;
	double now = (double)(step->point->time - trace->start);
	if (now < replay->next_part || now <= replay->lanes->part.start || !may_have_waited(replay, step))
		return;
	double length = (double)(trace->end - trace->start) / GAIN_PARTS;
	for (struct lane *lane = replay->lanes; lane < replay->lanes + replay->lane_count; lane++) {
		double gain = now - (double)clock_of(replay, lane, 0)->time;
		if (lane->part.number < GAIN_PARTS)
			lane->timing->whole_gains[lane->part.number] = gain - lane->part.gain;
		for (; lane->part.number < GAIN_PARTS && now >= length * (lane->part.number + 1); lane->part.number++)
			lane->timing->gains[lane->part.number] =
				(gain - lane->part.gain) * length / (now - lane->part.start);
		lane->part.start = now;
		lane->part.gain = gain;
	}
	replay->next_part = length * (replay->lanes->part.number + 1);
}

/* `values` start at the lane's. */
ALWAYS_INLINE void lane_step(const struct replay *replay, struct lane *lane, struct track_clock *track,
			     const struct step *step, const struct retimed_call *call, int64_t *values,
			     enum lane_reach reach)
{
	const struct record *point = step->point;
	struct activity_treatment treatment = lane->treatments[point->activity];
	bool keeps = reach != ALTERS_NOTHING && lane->heads;
	int64_t least = track->time;
	int64_t time = least + (reach != ALTERS_NOTHING && lane->alters_work
					? altered_work(replay, lane, track, step, call, reach)
					: without_probes(lane, track, call, call->stretch, reach));
	if (call->kind == STEP_ANY && (call->follows || !point->line)) {
		int64_t before = call->follows ? values[replay->lane_count] : NO_VALUE;
		time = begin_anew(replay, lane, call, before, least, time);
		track->start = point->line ? track->start : time;
		least = GREATER(least, before);
	}
	if (call->kind != STEP_COMPUTES && call->is_timed && !treatment.skipped)
		time = finish_call(replay, lane, call, values, LESSER(time, HORIZON), call->in_call ? track->starts : 0,
				   reach);
	time = LESSER(GREATER(time, least), HORIZON);
	if (UNLIKELY(track->poking.ahead || (call->kind >= STEP_RECEIVES && point->flags & POINT_POKES)))
		time = poking_step(&track->poking, replay->graph, step, (struct new_stretch){&track->time, time},
				   lane->heads ? &lane->heads[call->index] : NULL);
	if (keeps && (call->in_call || point_follows(point)) && point->time > point->since)
		track->pace.all = (float)(time - track->time) / (float)(point->time - point->since);
	if (call->in_call)
		track->spared = treatment.unprobed;
	track->time = time;
	if (reach == ALTERS_ANYTHING && lane->alters_network)
		send_over_link(replay, lane, track, step, call, values);
	else
		for (const struct record *edge = call->sources; edge < step->end; edge++)
			values[(size_t)(edge - point) * replay->lane_count] = time;
	if (keeps || (call->kind == STEP_ANY && point->flags & (POINT_INITIALIZED | POINT_FINALIZING)))
		note_point(replay, lane, call->index, point);
}

ALWAYS_INLINE void step_lanes(struct replay *replay, size_t index, const struct step *step, int64_t *values,
			      enum step_kind kind)
{
	const struct record *point = step->point;
	bool in_call = kind == STEP_ANY ? point->flags & POINT_IN_CALL : kind != STEP_COMPUTES;
	struct retimed_call call = {point,
				    index,
				    in_call ? point->since : point->time,
				    .ready = NONE,
				    .work = in_call ? point->time - point->since : 0,
				    .sources = point + 1,
				    .stretch = in_call ? 0 : point->time - point->since,
				    .in_call = in_call,
				    .follows = kind == STEP_ANY && step_follows(step),
				    .is_timed = in_call || step_has_target(step),
				    .is_weighed = !in_call,
				    .kind = kind};
	if (kind >= STEP_RECEIVES)
		measure_call(replay, step, &call);
	for (size_t i = 0; call.is_weighed && i < replay->balancer_count; i++)
		replay->balancers[i].evening = balance_point(replay->balancers[i].balance, index, step);
	struct track_clock *track = clock_of(replay, replay->lanes, index);
	for (struct lane *lane = replay->lanes, *end = lane + replay->lane_count; lane < end;
	     lane++, track++, values++) {
		enum lane_reach reach = call.is_weighed ? lane->reach : lane->call_reach;
		if (reach == ALTERS_NOTHING)
			lane_step(replay, lane, track, step, &call, values, ALTERS_NOTHING);
		else if (reach == ALTERS_WORK)
			lane_step(replay, lane, track, step, &call, values, ALTERS_WORK);
		else
			lane_step(replay, lane, track, step, &call, values, ALTERS_ANYTHING);
	}
	if (in_call && !index)
		note_gains(replay, step);
}

#define STEP_OF_KIND(name, kind) \
	static __attribute__((noinline)) void name(struct replay *replay, size_t index, const struct step *step, \
						   int64_t *values) \
	{ \
		step_lanes(replay, index, step, values, kind); \
	}

STEP_OF_KIND(step_computing, STEP_COMPUTES)
STEP_OF_KIND(step_calling, STEP_CALLS)
STEP_OF_KIND(step_receiving, STEP_RECEIVES)
STEP_OF_KIND(step_anyhow, STEP_ANY)

static void replay_step(void *replay, size_t index, const struct step *step, int64_t *values)
{
	const struct record *point = step->point;
	bool in_call = point->flags & POINT_IN_CALL;
	bool is_rare = !point->line || point->flags & (POINT_INITIALIZED | POINT_FINALIZING);
	if (is_rare || (step_has_target(step) && (!in_call || step_follows(step))))
		step_anyhow(replay, index, step, values);
	else if (step_has_target(step))
		step_receiving(replay, index, step, values);
	else if (in_call)
		step_calling(replay, index, step, values);
	else
		step_computing(replay, index, step, values);
}

static void replay_observed(void *context, size_t index, const struct step *step, int64_t *values)
{
	const struct replay *replay = context;
	replay_step(context, index, step, values);
	replay->observer->observe(replay->observer->context, index, step->point);
}

static struct activity_treatment treatment_of(const struct graph *graph, const struct settings *settings, size_t number)
{
	const struct activity *activity = activity_at(&graph->activities, number);
	struct activity_treatment treatment = {.ideal = settings->ideal};
	for (size_t i = 0; i < settings->skipped.count; i++)
		treatment.skipped |= activity_is_skipped_by(activity, settings->skipped.all[i]);
	for (size_t i = 0; i < settings->costly.count; i++)
		treatment.ideal &= !activity_is_call_of(activity, settings->costly.all[i]);
	treatment.free = treatment.ideal && activity->key.use == USE_TRANSFER && activity->type.class != CALL_PACK;
	treatment.unprobed = treatment.skipped || (treatment.free && !settings->keeps_probes);
	return treatment;
}

/* Threads that need not be created need not begin or end either. */
static void keep_threads(struct lane *lane, const struct activities *activities)
{
	lane->starts_at_once = true;
	for (size_t i = 0; i < activities->all.count; i++) {
		struct call_type type = activity_at(activities, i)->type;
		lane->treatments[i].free |= type.class == CALL_THREAD_JOIN;
		lane->treatments[i].unprobed |= type.operation == OP_THREAD_START;
	}
}

static double change(struct setting setting, double fitted, bool ideal)
{
	return setting.set ? setting.value - (ideal ? 0 : fitted) : 0;
}

/* That which already spreads the same work as the last of so many balances does, or NULL. */
static const struct balancer *balancer_for(const struct replay *replay, const struct settings *settings, size_t count)
{
	for (const struct balancer *own = replay->balancers; own < replay->balancers + replay->balancer_count; own++)
		if (own->count == count &&
		    memcmp(own->settings->balances, settings->balances, count * sizeof *settings->balances) == 0)
			return own;
	return NULL;
}

static const struct balancer *balancer_open(struct replay *replay, const struct settings *settings, size_t count)
{
	struct balancer *balancer = &replay->balancers[replay->balancer_count];
	*balancer =
		(struct balancer){settings, count, .balance = balance_open(replay->graph, settings->balances, count)};
	replay->balancer_count += balancer->balance != NULL;
	return balancer->balance ? balancer : NULL;
}

/* The lane counts, and must be closed, even if this fails. */
static int lane_open(struct replay *replay, struct timing *timing)
{
	const struct graph *graph = replay->graph;
	const struct model *model = replay->model;
	const struct settings *settings = &timing->settings;
	const struct sharing *sharing =
		settings->per_byte.set ? sharing_of(graph->partition.trace) : NULL; /* model_of has made it */
	struct lane *lane = &replay->lanes[replay->lane_count];
	*lane = (struct lane){
		settings,
		timing,
		change(settings->latency, model->latency, settings->ideal),
		change(settings->overhead, model->overhead, settings->ideal),
		change(settings->per_byte, model->per_byte / (sharing ? sharing->mean : 1), settings->ideal),
		sharing,
		.alters_network = settings->latency.set || settings->overhead.set || settings->per_byte.set,
		.alters_work = settings->balance_count || settings->balances_threads || settings->speedup_count ||
			       timing->keeps,
		.alters_calls = settings->unmonitored || settings->teams.set || settings->own_cores || settings->io.set,
		.starts_at_once = settings->own_cores,
		.treatments = allocate(graph->activities.all.count, sizeof *lane->treatments)};
	lane->reach = lane->alters_network || lane->alters_calls ? ALTERS_ANYTHING
		      : lane->alters_work			 ? ALTERS_WORK
								 : ALTERS_NOTHING;
	lane->call_reach = lane->reach == ALTERS_WORK && !settings->balances_threads && !timing->keeps ? ALTERS_NOTHING
												       : lane->reach;
	replay->lane_count++;
	timing->tapes = timing->keeps ? tapes_open(&graph->partition) : NULL;
	lane->heads = timing->keeps ? tapes_heads(timing->tapes) : NULL;
	bool skips_starts = false;
	for (size_t i = 0; i < graph->activities.all.count; i++) {
		lane->treatments[i] = treatment_of(graph, settings, i);
		skips_starts |= lane->treatments[i].skipped &&
				activity_at(&graph->activities, i)->type.operation == OP_THREAD_CREATE;
	}
	if (skips_starts)
		keep_threads(lane, &graph->activities);
	if (speeds_open(&lane->speeds, graph, settings) < 0)
		return -1;
	timing->sampled = lane->speeds.sampled;
	for (size_t i = 0; i < settings->balance_count; i++)
		if (!(lane->balancers[i] =
			      balancer_for(replay, settings, i + 1) ?: balancer_open(replay, settings, i + 1)))
			return -1;
	return 0;
}

static int replay_close(struct replay *replay)
{
	int result = 0;
	for (struct lane *lane = replay->lanes; lane < replay->lanes + replay->lane_count; lane++) {
		speeds_close(&lane->speeds);
		free(lane->treatments);
	}
	for (size_t i = 0; i < replay->balancer_count; i++)
		result |= balance_close(replay->balancers[i].balance);
	return result;
}

static int sum_up(const struct replay *replay, const struct lane *lane)
{
	struct timing *timing = lane->timing;
	int64_t least[] = {TIME_MAX, 0, timing->initialized, -timing->finalizing};
	for (size_t i = 0; i < replay->graph->partition.count; i++) {
		const struct track_clock *track = clock_of(replay, lane, i), *first = first_clock(replay, lane, i);
		least[0] = LESSER(least[0], track->start);
		least[1] = LESSER(least[1], -track->time);
		least[2] = LESSER(least[2], first->initialized ? TIME_MAX : track->start);
		least[3] = LESSER(least[3], first->finalizing ? 0 : -track->time);
	}
	group_least(replay->graph->partition.group, least, COUNT(least));
	timing->end = -least[1];
	timing->start = LESSER(least[0], timing->end);
	timing->finalizing = -least[3];
	timing->initialized = LESSER(least[2], timing->finalizing);
	if (timing->end >= HORIZON / 2)
		return fault("the replayed run would last longer than 36 years");
	return timing->tapes ? tapes_finish(timing->tapes) : 0;
}

static int walk(struct replay *replay)
{
	const struct graph *graph = replay->graph;
	const struct trace *trace = graph->partition.trace;
	replay->next_part = (double)(trace->end - trace->start) / GAIN_PARTS;
	replay->tracks = allocate(graph->partition.count * replay->lane_count, sizeof *replay->tracks);
	for (size_t i = 0; i < graph->partition.count * replay->lane_count; i++)
		replay->tracks[i].node = track_at(&graph->partition, i / replay->lane_count)->node;
	int64_t given_up =
		flow_run(&graph->partition, (struct flow_pass){graph->tapes, FORWARD, follows,
							       replay->observer ? replay_observed : replay_step, replay,
							       replay->lane_count, &(struct sieve){matters, replay}});
	int result = given_up < 0 ? -1 : 0;
	for (struct lane *lane = replay->lanes; lane < replay->lanes + replay->lane_count && result == 0; lane++) {
		lane->timing->given_up = given_up;
		result = sum_up(replay, lane);
	}
	free(replay->tracks);
	buffer_free(&replay->arrivals);
	return result;
}

/* Takes as many of the timings that are still to do as one walk can serve. */
static int take_lanes(struct replay *replay, struct timing *timing, const struct timing *end)
{
	size_t tracks = replay->graph->partition.trace->track_count, bytes = 0;
	replay->eager = timing->settings.eager;
	for (; timing < end && replay->lane_count < LANES_MAX; timing++) {
		const struct settings *settings = &timing->settings;
		size_t more = LANE_BYTES;
		for (size_t count = 1; count <= settings->balance_count; count++)
			more += balancer_for(replay, settings, count) ? 0 : BALANCE_BYTES;
		if (timing->costs_changed || settings->eager.set != replay->eager.set ||
		    settings->eager.value != replay->eager.value ||
		    (replay->lane_count && bytes + more * tracks > LANE_BYTES_IN_ALL))
			continue;
		bytes += more * tracks;
		timing->costs_changed = true;
		if (lane_open(replay, timing) < 0)
			return -1;
	}
	return 0;
}

int retime_costs(const struct graph *graph, const struct model *model, struct timing *timings, size_t count,
		 const struct point_observer *observer)
{
	for (struct timing *timing = timings; timing < timings + count; timing++)
		*timing = (struct timing){timing->settings, timing->keeps, .order = FORWARD, .initialized = TIME_MAX};
	int result = 0;
	for (struct timing *timing = timings; timing < timings + count && result == 0; timing++) {
		if (timing->costs_changed)
			continue;
		struct replay replay = {graph, model, hosts_of(graph->partition.trace), whole(model->overhead),
					.observer = timing == timings ? observer : NULL};
		result = take_lanes(&replay, timing, timings + count) < 0 ? -1 : walk(&replay);
		result |= replay_close(&replay);
	}
	return result;
}

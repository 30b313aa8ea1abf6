/* Replays a run with other costs. Every time is the measured one plus what the settings change in the fitted model, so
 * that what they leave alone stays exactly as it was. */
#include "filters/replay/predict/retime.h"

#include <math.h>
#include <stdlib.h>

#include "filters/replay/engine/flow.h"
#include "filters/replay/predict/balance.h"
#include "filters/replay/predict/shares.h"
#include "filters/replay/predict/speeds.h"

/* New times count from the trace's start. Sums of a few such times do not overflow. Reaching it fails the replay. */
#define HORIZON (TIME_MAX >> 1)
#define CHANGE_MAX 0x1p60

struct track_clock {
	int64_t start, time; /* of its first and latest points */
	int64_t debt;	     /* probes that were charged to a stretch too short for them */
	int64_t starts;	     /* messages that its latest point started */
	int64_t link_free;
	bool spared; /* its latest call is as good as gone, and its probes with it */
	struct sample_pace pace;
	struct share_dealing share;
	bool initialized, finalizing; /* kept on a node's first track, for all */
};

struct activity_treatment {
	bool free; /* the call takes no time of its own */
	bool skipped;
	bool unprobed;
};

struct replay {
	const struct graph *graph;
	const struct model *model;
	const struct settings *settings;
	struct timing *timing;
	double more_latency, more_overhead, more_per_byte;
	const struct hosts *hosts;
	const struct sharing *sharing; /* only if the bandwidth is set */
	int64_t overhead;
	struct activity_treatment *treatments; /* by activity */
	struct track_clock *tracks;
	struct balance *balance;
	struct speeds speeds;
	struct {
		int number;
		double start, gain; /* in the trace, and by then */
	} part;			    /* of the run, which the first track is in */
};

static int64_t whole(double nanoseconds)
{
	return (int64_t)fmax(fmin(nanoseconds + (nanoseconds < 0 ? -0.5 : 0.5), CHANGE_MAX), -CHANGE_MAX);
}

/* Whether the message's data left only once its receive was posted. */
static bool was_rendezvous(const struct replay *replay, const struct record *edge)
{
	return edge->flags & EDGE_HELD &&
	       (edge->flags & (EDGE_SYNCHRONOUS | EDGE_STALLED) || edge->bytes > replay->model->eager);
}

static bool is_rendezvous(const struct replay *replay, const struct record *edge)
{
	const struct setting *eager = &replay->settings->eager;
	if (!eager->set)
		return was_rendezvous(replay, edge);
	return edge->flags & EDGE_POSTED && (edge->flags & EDGE_SYNCHRONOUS || (double)edge->bytes > eager->value);
}

static bool follows(void *context, const struct record *edge)
{
	return !(edge->flags & EDGE_HANDSHAKE) || is_rendezvous(context, edge);
}

/* When the target's transfer could begin in the trace, or NONE if it held nothing up. */
static int64_t measured_ready(const struct replay *replay, const struct record *point, const struct record *target)
{
	bool rendezvous = was_rendezvous(replay, target);
	if (!target->partners || target->flags & EDGE_ORDERS || (target->flags & EDGE_HANDSHAKE && !rendezvous))
		return NONE;
	return LESSER(rendezvous ? GREATER(target->given, target->begun) : target->given, point->time);
}

/* A call, or a bare line of no length, and what its targets did to it in the trace. */
struct retimed_call {
	const struct record *point;
	size_t index;
	int64_t entry;
	int64_t ready; /* the latest of its targets */
};

/* From ready to arrival: as measured for what the call was waiting for, else as fitted. The receiver's overhead comes
 * after it, and so does all of a collective's time. */
static int64_t measured_transit(const struct replay *replay, const struct retimed_call *call,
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
	int64_t fitted = whole(fmax(fit->empty - model->overhead, 0) + (double)target->bytes * fit->per_byte);
	return LESSER(fitted, room);
}

/* In a run on one host the network's settings hold for all messages. On several, they leave those within a host alone.
 */
static bool takes_network(const struct replay *replay, size_t index, const struct record *edge)
{
	return replay->hosts->count == 1 || reach_of(replay->graph, replay->hosts, index, edge) == REACH_BETWEEN;
}

/* What the settings add for an edge's bytes, on the link of the track at this place. */
static double extra_bytes(const struct replay *replay, size_t place, const struct record *edge)
{
	return replay->sharing ? (double)edge->bytes * replay->more_per_byte *
					 replay->sharing->of_host[replay->hosts->of_track[place]]
			       : 0;
}

static int64_t extra_transit(const struct replay *replay, size_t index, const struct record *target)
{
	if (!takes_network(replay, index, target))
		return 0;
	bool received = target->flags & EDGE_DATA;
	int overheads = target->flags & EDGE_HANDSHAKE ? 0 : target->flags & EDGE_DATA ? 1 : 2;
	return whole(
		target->hops * (replay->more_latency + overheads * replay->more_overhead) +
		extra_bytes(replay, received ? (size_t)target->peer : replay->graph->partition.first + index, target));
}

/* The call's own time after its last arrival. `cut` gets the monitor's time that this was too short to hold. */
static int64_t own_work(const struct replay *replay, const struct step *step, struct retimed_call *call, int64_t *cut)
{
	const struct record *point = step->point, *target;
	int64_t arrival = call->entry, ready;
	for (target = point + 1; target < step->end && target->type == RECORD_TARGET; target++)
		if ((ready = measured_ready(replay, point, target)) > call->ready)
			call->ready = ready;
	for (target = point + 1; target < step->end && target->type == RECORD_TARGET; target++)
		if ((ready = measured_ready(replay, point, target)) != NONE &&
		    (ready += measured_transit(replay, call, target, ready)) > arrival)
			arrival = ready;
	int64_t work = point->time - arrival;
	if (replay->settings->unmonitored && point->flags & POINT_IN_CALL)
		work -= GREATER(point->overhead - GREATER(call->ready - call->entry, 0), 0);
	*cut = GREATER(-work, 0);
	if (replay->settings->teams.set && point_activity(replay->graph, point)->key.use == USE_THREADING)
		work = whole((double)work / replay->settings->teams.value);
	if (replay->settings->io.set && point_activity(replay->graph, point)->key.use == USE_IO)
		work = whole((double)work / replay->settings->io.value);
	return replay->treatments[point->activity].free ? 0 : GREATER(work, 0);
}

/* Edges that the trace itself has in a cycle cannot all be followed. One that was given up holds its call as long as it
 * did, unless the cycle comes from a new eager limit. */
static int64_t ready_as_measured(const struct replay *replay, const struct retimed_call *call,
				 const struct record *target, int64_t entry)
{
	int64_t ready = replay->settings->eager.set ? NONE : measured_ready(replay, call->point, target);
	return ready == NONE ? NO_VALUE : entry + (ready - call->entry);
}

/* The new time of the step's point, if the call that it ends is entered at `entry`. */
static int64_t finish_call(const struct replay *replay, size_t index, const struct step *step, const int64_t *values,
			   int64_t entry, int64_t messages)
{
	const struct record *point = step->point;
	struct retimed_call call = {point, index, point->flags & POINT_IN_CALL ? point->since : point->time, NONE};
	int64_t cut, work = own_work(replay, step, &call, &cut), arrival = entry, saved = 0;
	for (const struct record *target = point + 1; target < step->end && target->type == RECORD_TARGET; target++) {
		int64_t ready = values[target - point];
		if (!target->partners)
			work += extra_transit(replay, index, target);
		if (ready == NO_VALUE)
			ready = ready_as_measured(replay, &call, target, entry);
		if (ready == NO_VALUE || target->flags & EDGE_ORDERS)
			continue;
		if (is_rendezvous(replay, target))
			ready = GREATER(ready, entry + (target->begun - call.entry));
		int64_t transit = extra_transit(replay, index, target) - cut;
		if (!replay->settings->ideal)
			transit += measured_transit(replay, &call, target, measured_ready(replay, point, target));
		saved = LESSER(saved, transit + cut);
		arrival = GREATER(arrival, LESSER(ready, HORIZON) + LESSER(GREATER(transit, 0), HORIZON));
		messages += edge_delivers(target);
	}
	work += saved + (messages ? whole((double)messages * replay->more_overhead) : 0);
	return LESSER(arrival, HORIZON) + GREATER(work, 0);
}

static int64_t sped_up(int64_t stretch, double factor)
{
	return factor == 1 || !stretch ? stretch : whole((double)stretch / factor);
}

/* Where the point would be if it were in no call and needed nothing; for one in a call, where its stretch begins. */
static int64_t compute(const struct replay *replay, size_t index, const struct step *step)
{
	const struct record *point = step->point;
	struct track_clock *track = &replay->tracks[index];
	int32_t node = track_at(&replay->graph->partition, index)->node;
	int64_t stretch = point->flags & POINT_IN_CALL ? 0 : point->time - point->since;
	track->pace = (struct sample_pace){1, 1};
	if (replay->settings->balances_threads)
		stretch = share_stretch(replay->graph, replay->settings->balanced_region, &track->share, step, stretch);
	if (replay->balance)
		stretch = balance_stretch(replay->balance, index, point, stretch, &track->pace);
	int64_t balanced = stretch;
	if (point->flags & POINT_IN_CALL) {
		track->debt = 0;
	} else if ((replay->settings->unmonitored || track->spared) && point->activity != ACTIVITY_IDLE) {
		int64_t owed = capped_sum(track->debt, point->overhead);
		track->debt = GREATER(owed - stretch, 0);
		stretch = GREATER(stretch - owed, 0);
	}
	stretch = LESSER(stretch, HORIZON);
	if (replay->settings->speedup_count)
		stretch = sped_up(stretch, speed_of(&replay->speeds, node, (size_t)point->activity));
	if (stretch != balanced)
		track->pace.all *= (float)stretch / (float)balanced;
	if (replay->speeds.sampled)
		stretch = sped_up(stretch, 1 / speeds_leave(&replay->speeds, node, (size_t)point->activity));
	return track->time + stretch;
}

/* A track that is started, or woken from rest, goes on as long after the source as it did. */
static int64_t wake(const struct replay *replay, size_t index, const struct record *point, const struct record *target,
		    int64_t source)
{
	int32_t node = track_at(&replay->graph->partition, index)->node;
	return source + sped_up(point->time - target->given,
				target->flags & EDGE_STARTS ? 1 : speed_of(&replay->speeds, node, ACTIVITY_IDLE));
}

/* Each byte that is slower than it was keeps the link busy, and the track's next message waits for it. */
static void source(const struct replay *replay, size_t index, const struct step *step, int64_t *values)
{
	struct track_clock *track = &replay->tracks[index];
	track->starts = 0;
	STEP_EACH (step, edge) {
		if (edge->type != RECORD_SOURCE)
			continue;
		int64_t *value = &values[edge - step->point];
		*value = track->time;
		track->starts += edge_delivers(edge);
		if (edge_delivers(edge) && replay->more_per_byte > 0 && takes_network(replay, index, edge)) {
			*value = GREATER(track->time, track->link_free);
			track->link_free = LESSER(
				*value + whole(extra_bytes(replay, replay->graph->partition.first + index, edge)),
				HORIZON);
		}
	}
}

static struct track_clock *first_clock(const struct replay *replay, size_t index)
{
	return &replay->tracks[first_index(&replay->graph->partition,
					   track_at(&replay->graph->partition, index)->node)];
}

static void note_point(struct replay *replay, size_t index, const struct record *point)
{
	int64_t time = replay->tracks[index].time;
	struct timing *timing = replay->timing;
	if (point->flags & POINT_INITIALIZED) {
		first_clock(replay, index)->initialized = true;
		timing->initialized = LESSER(timing->initialized, time);
	}
	if (point->flags & POINT_FINALIZING && !first_clock(replay, index)->finalizing) {
		first_clock(replay, index)->finalizing = true;
		timing->finalizing = GREATER(timing->finalizing, time);
	}
	if (timing->tapes)
		tape_add(timing->tapes, index,
			 &(struct record){RECORD_POINT, .time = time + replay->graph->partition.trace->start,
					  .line = point->line, .call = point->call, .measured = point->time,
					  .pace = replay->tracks[index].pace});
}

/* A part of the run ends at the first call's exit past its share, so that it holds whole waits. */
static void note_gain(struct replay *replay, const struct record *point)
{
	const struct trace *trace = replay->graph->partition.trace;
	double length = (double)(trace->end - trace->start) / GAIN_PARTS, now = (double)(point->time - trace->start);
	if (!(point->flags & POINT_IN_CALL) || now < length * (replay->part.number + 1) || now <= replay->part.start)
		return;
	double gain = now - (double)replay->tracks[0].time;
	for (; replay->part.number < GAIN_PARTS && now >= length * (replay->part.number + 1); replay->part.number++)
		replay->timing->gains[replay->part.number] =
			(gain - replay->part.gain) * length / (now - replay->part.start);
	replay->part.start = now;
	replay->part.gain = gain;
}

static void replay_step(void *context, size_t index, const struct step *step, int64_t *values)
{
	struct replay *replay = context;
	const struct record *point = step->point, *followed = step_follows(step);
	struct track_clock *track = &replay->tracks[index];
	bool in_call = point->flags & POINT_IN_CALL;
	int64_t time = compute(replay, index, step), before = followed ? values[1] : NO_VALUE;
	if (before != NO_VALUE && point->activity == ACTIVITY_IDLE)
		time = wake(replay, index, point, followed, before);
	else if (!point->line)
		time = point->time - replay->graph->partition.trace->start;
	if (!point->line)
		track->start = time;
	bool targets = step->end > point + 1 && point[1].type == RECORD_TARGET;
	if ((in_call || targets) && !replay->treatments[point->activity].skipped)
		time = finish_call(replay, index, step, values, LESSER(time, HORIZON), in_call ? track->starts : 0);
	time = LESSER(GREATER(GREATER(time, before), track->time), HORIZON);
	if (in_call && replay->timing->tapes && point->time > point->since)
		track->pace.all = (float)(time - track->time) / (float)(point->time - point->since);
	if (in_call)
		track->spared = replay->treatments[point->activity].unprobed;
	track->time = time;
	source(replay, index, step, values);
	note_point(replay, index, point);
	if (!index && step->end > point + 1)
		note_gain(replay, point);
}

static struct activity_treatment treatment_of(const struct graph *graph, const struct settings *settings, size_t number)
{
	const struct activity *activity = activity_at(&graph->activities, number);
	struct activity_treatment treatment = {0};
	for (size_t i = 0; i < settings->skip_count; i++)
		treatment.skipped |= activity_is_skipped_by(activity, settings->skipped[i]);
	treatment.free = settings->ideal && activity->key.use == USE_TRANSFER && activity->type.class != CALL_PACK;
	treatment.unprobed = treatment.skipped || (treatment.free && !settings->keeps_probes);
	return treatment;
}

static double change(struct setting setting, double fitted, bool ideal)
{
	return setting.set ? setting.value - (ideal ? 0 : fitted) : 0;
}

static void sum_up(const struct replay *replay)
{
	struct timing *timing = replay->timing;
	int64_t least[] = {TIME_MAX, 0, timing->initialized, -timing->finalizing};
	for (size_t i = 0; i < replay->graph->partition.count; i++) {
		const struct track_clock *track = &replay->tracks[i], *first = first_clock(replay, i);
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
}

static int run(struct replay *replay)
{
	const struct graph *graph = replay->graph;
	struct timing *timing = replay->timing;
	if (replay->settings->balances && !(replay->balance = balance_open(graph, replay->settings->balanced)))
		return -1;
	timing->given_up =
		flow_run(&graph->partition, (struct flow_pass){graph->tapes, FORWARD, follows, replay_step, replay});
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
	const struct partition *partition = &graph->partition;
	*timing = (struct timing){keep ? tapes_open(partition) : NULL, FORWARD, .initialized = TIME_MAX};
	const struct sharing *sharing =
		settings->per_byte.set ? sharing_of(partition->trace) : NULL; /* model_of has made it */
	struct replay replay = {
		graph,
		model,
		settings,
		timing,
		change(settings->latency, model->latency, settings->ideal),
		change(settings->overhead, model->overhead, settings->ideal),
		change(settings->per_byte, model->per_byte / (sharing ? sharing->mean : 1), settings->ideal),
		hosts_of(partition->trace),
		sharing,
		whole(model->overhead),
		allocate(graph->activities.all.count, sizeof *replay.treatments),
		.tracks = allocate(partition->count, sizeof *replay.tracks)};
	for (size_t i = 0; i < graph->activities.all.count; i++)
		replay.treatments[i] = treatment_of(graph, settings, i);
	int result = speeds_open(&replay.speeds, graph, settings) < 0 ? -1 : run(&replay);
	timing->costs_changed = true;
	timing->settings = *settings;
	timing->sampled = replay.speeds.sampled;
	speeds_close(&replay.speeds);
	free(replay.tracks);
	free(replay.treatments);
	return result;
}

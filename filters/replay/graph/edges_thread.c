/* Adds the edges between a node's threads. All their ends are on this rank, and come in order of time.
 *
 * A barrier links its members once the last has left. Every other wait is for a release: a fork, an unlock, a signal or
 * a thread's end. Its source is the latest release of its object. */
#include <stdlib.h>

#include "filters/replay/graph/builder.h"

enum {
	KEPT_MAX = 512, /* of a node's releases, and of its barriers that lack a member; then all are dealt with */
	TEAMS_DEEP = 8,
	FINALIZING = -2, /* the object that a pool waits for after its last region */
};

struct thread_release {
	int64_t key;
	int32_t thread;
	struct end end;
	struct record source;
};

struct thread_barrier {
	struct barrier_key {
		int64_t object, round;
	} key;
	struct buffer members;
};

struct team_place {
	int depth;
	struct {
		size_t outside, computing; /* a region, and an activity */
	} teams[TEAMS_DEEP];
	struct end share; /* at the start of the work that its next barrier ends */
	int64_t computed; /* by then */
	int64_t entered;  /* the same, by its latest call between threads */
};

struct teamwork {
	struct map releases, barriers;
	struct buffer spare_members; /* the room of a barrier that has been linked */
	const struct word *region;   /* TEAM_REGION */
	int64_t worked;		     /* the latest entry of such a call that had work before it */
	struct team_place threads[];
};

/* Teams and other objects are numbered apart. */
static int64_t object_of(const struct event *call)
{
	int64_t team = attrs_number(call, ATTR_TEAM, NONE), object = attrs_number(call, ATTR_OBJECT, NONE);
	return team >= 0 ? team % TIME_MAX * 2 + 1 : object >= 0 ? object % TIME_MAX * 2 : NONE;
}

static struct record new_edge(struct node_reading *reading, enum use use, bool together)
{
	return (struct record){RECORD_SOURCE, use, EDGE_DIRECT | EDGE_CERTAIN | (together ? EDGE_TOGETHER : 0),
			       .key = local_key(reading), .group = (uint64_t)reading->node->number + 1};
}

static void close_release(struct builder *builder, struct thread_release *release)
{
	end_fill(builder, &release->end, release->source.partners ? &release->source : NULL);
}

static void close_releases(struct builder *builder, struct teamwork *work)
{
	MAP_EACH (&work->releases, struct thread_release, release)
		close_release(builder, release);
	map_free(&work->releases);
}

static void add_release(struct builder *builder, struct node_reading *reading, int64_t object, bool forks)
{
	if (reading->teamwork->releases.count == KEPT_MAX)
		close_releases(builder, reading->teamwork);
	struct thread_release *release = MAP_GET(&reading->teamwork->releases, struct thread_release, &object);
	close_release(builder, release);
	*release = (struct thread_release){object, reading->thread, source_here(reading),
					   new_edge(reading, forks ? WAIT_THREAD_IDLE : WAIT_THREAD_LOCK, forks)};
}

/* What let the call go, or NULL. A team, and a thread that is joined, need not have been waited for. */
static struct thread_release *release_for(const struct node_reading *reading, const struct open_call *call)
{
	struct thread_release *release =
		MAP_FIND(&reading->teamwork->releases, struct thread_release, &call->among.object);
	bool lasts = call->type.class == CALL_THREAD_IDLE || call->type.class == CALL_THREAD_JOIN;
	return release && release->thread != call->thread && release->end.time <= call->exit &&
			       (lasts || release->end.time >= call->entry)
		       ? release
		       : NULL;
}

void threads_find_origin(struct node_reading *reading, const struct event *start)
{
	int64_t object = object_of(start);
	if (!reading->teamwork || reading->threads[reading->thread].begun || reading->point.thread == reading->thread)
		return;
	struct thread_release *creation = MAP_FIND(&reading->teamwork->releases, struct thread_release, &object);
	if (!creation || creation->thread == reading->thread || creation->source.partners)
		return;
	reading->origin = creation->end;
	MAP_REMOVE(&reading->teamwork->releases, creation);
}

void threads_follow_origin(struct builder *builder, struct node_reading *reading, int32_t thread)
{
	struct record edge = order_edge(reading, reading->origin.time);
	edge.use = USE_THREADING;
	edge.peer = (int32_t)(builder->graph->partition.first + reading->index) + thread;
	end_fill(builder, &reading->origin, &edge);
	edge.type = RECORD_TARGET;
	edge.peer = end_track(&reading->origin);
	*tape_add_edge(&reading->heads[thread]) = edge;
	reading->origin.blank = NULL;
}

/* A wait whose cause the trace does not show. It keeps its length in a prediction. */
static void wait_for_unknown(struct builder *builder, struct node_reading *reading, enum use use)
{
	struct end end = target_here(reading);
	end_fill(builder, &end, &(struct record){RECORD_TARGET, use, .peer = end_track(&end), .given = end.time});
}

/* The release is what release_for gives. */
static void await_release(struct builder *builder, struct node_reading *reading, const struct open_call *call,
			  struct thread_release *release, enum use use, bool together)
{
	if (!release) {
		if (!call_rests(call->type))
			wait_for_unknown(builder, reading, use);
		return;
	}
	struct end end = target_here(reading);
	struct record edge = release->source;
	edge.use = use;
	edge.flags |= together ? EDGE_TOGETHER : 0;
	edge.peer = end_track(&release->end);
	edge.given = release->end.time;
	edge.partners = 1;
	edge.claims = 0;
	target_fill(builder, &end, &edge, &release->source);
}

void threads_link_barrier(struct builder *builder, struct node_reading *reading, const struct buffer *members)
{
	struct record edge = new_edge(reading, WAIT_THREAD_BARRIER, true), source = edge;
	const struct barrier_member *latest = BUFFER_ITEMS(members, struct barrier_member);
	int64_t work = 0, sharers = 0;
	BUFFER_EACH (members, struct barrier_member, member) {
		latest = member->source.time > latest->source.time ? member : latest;
		edge.partners++;
		work = capped_sum(work, member->share.blank ? member->work : 0);
		sharers += member->share.blank != NULL;
	}
	source.peer = edge.peer = end_track(&latest->source);
	edge.given = latest->source.time;
	BUFFER_EACH (members, struct barrier_member, member) {
		edge.use = member->hands_out ? WAIT_THREAD_SLEEP : WAIT_THREAD_BARRIER;
		if (member->target.time >= edge.given)
			target_fill(builder, &member->target, &edge, &source);
		else
			end_fill(builder, &member->target, NULL);
		end_fill(builder, &member->share,
			 &(struct record){RECORD_SHARE, .share = {member->work, work / GREATER(sharers, 1),
								  (int64_t)member->team, (int64_t)member->barrier}});
	}
	BUFFER_EACH (members, struct barrier_member, member) {
		struct record own = source;
		own.claims = member == latest ? source.claims : 0;
		end_fill(builder, &member->source, &own);
	}
}

static void link_barrier(struct builder *builder, struct node_reading *reading, struct thread_barrier *barrier)
{
	threads_link_barrier(builder, reading, &barrier->members);
	buffer_leave(&barrier->members, &reading->teamwork->spare_members);
}

static void link_barriers(struct builder *builder, struct node_reading *reading)
{
	MAP_EACH (&reading->teamwork->barriers, struct thread_barrier, barrier)
		link_barrier(builder, reading, barrier);
	map_free(&reading->teamwork->barriers);
}

/* Outside a team, the thread that communicates may only start the others' work and await its end. */
static struct barrier_member member_leaving(struct builder *builder, struct node_reading *reading,
					    const struct open_call *call)
{
	struct team_place *place = &reading->teamwork->threads[call->thread];
	struct barrier_member member = {call->among.entered,
					target_here(reading),
					place->share,
					reading->threads[call->thread].computed - place->computed,
					place->depth ? place->teams[place->depth - 1].computing : call->activity,
					.barrier = call->activity};
	place->share.blank = NULL;
	if (!call->type.openmp && call->thread == reading->talker && member.work < PROMPT_NANOSECONDS)
		member_hands_out(builder, &member);
	return member;
}

static void leave_barrier(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	struct teamwork *work = reading->teamwork;
	if (work->barriers.count == KEPT_MAX)
		link_barriers(builder, reading);
	struct barrier_key key = {call->among.object, call->among.round};
	struct thread_barrier *barrier = MAP_GET(&work->barriers, struct thread_barrier, &key);
	buffer_inherit(&barrier->members, &work->spare_members);
	*BUFFER_PUSH(&barrier->members, struct barrier_member) = member_leaving(builder, reading, call);
	if (BUFFER_COUNT(&barrier->members, struct barrier_member) >= (uint64_t)call->among.size) {
		link_barrier(builder, reading, barrier);
		MAP_REMOVE(&work->barriers, barrier);
	}
}

static void begin_share(struct builder *builder, struct node_reading *reading, int32_t thread, bool begins)
{
	struct team_place *place = &reading->teamwork->threads[thread];
	end_fill(builder, &place->share, NULL);
	place->share = begins ? source_here(reading) : (struct end){0};
	place->computed = reading->threads[thread].computed;
}

/* To the passes, a team's work is computing in a region. */
static void enter_team(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	struct team_place *place = &reading->teamwork->threads[call->thread];
	struct thread *thread = &reading->threads[call->thread];
	struct activities *activities = &builder->graph->activities;
	if (place->depth == TEAMS_DEEP)
		return;
	place->teams[place->depth].outside = thread->region;
	thread->region = region_inside(activities, thread->region, reading->teamwork->region, call->site);
	place->teams[place->depth++].computing = region_at(activities, thread->region)->computing;
	begin_share(builder, reading, call->thread, call->polls == 1);
}

static void leave_team(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	struct team_place *place = &reading->teamwork->threads[call->thread];
	if (place->depth)
		reading->threads[call->thread].region = place->teams[--place->depth].outside;
	struct thread_release *fork =
		MAP_FIND(&reading->teamwork->releases, struct thread_release, &call->among.object);
	if (fork && fork->thread == call->thread) {
		close_release(builder, fork);
		MAP_REMOVE(&reading->teamwork->releases, fork);
	}
}

static void note_work(struct node_reading *reading, const struct open_call *call)
{
	int64_t *before = &reading->teamwork->threads[call->thread].entered,
		now = reading->threads[call->thread].computed;
	if (now - *before >= PROMPT_NANOSECONDS)
		reading->teamwork->worked = call->entry;
	*before = now;
}

void threads_entry(struct builder *builder, struct node_reading *reading, struct open_call *call,
		   const struct event *event)
{
	call->among = (struct among_threads){reading->synchronized,
					     attrs_has(event, ATTR_REPEAT),
					     object_of(event),
					     attrs_number(event, ATTR_SIZE, NONE),
					     attrs_number(event, ATTR_ROUND, NONE),
					     {0}};
	if (!call->among.recorded)
		return;
	if (!reading->teamwork) {
		reading->teamwork =
			allocate(1, sizeof(struct teamwork) + reading->node->track_count * sizeof(struct team_place));
		reading->teamwork->region = word_of(TEAM_REGION);
		reading->teamwork->releases = (struct map)MAP_OF(struct thread_release);
		reading->teamwork->barriers = (struct map)MAP_OF(struct thread_barrier);
	}
	note_work(reading, call);
	if (call->type.class <= CALL_THREAD_CLOSE)
		call->site = event->site; /* a routine that is one parallel region may pass for a wrapper */
	if (!call->unfinished)
		call->activity = activity_of_call(&builder->graph->activities, reading->threads[call->thread].region,
						  call->name, call->site, USE_THREADING);
	if (call->site != event->site)
		activity_add_wrapped_site(activity_at(&builder->graph->activities, call->activity), event->site);
	builder->graph->coverage.unfinished -= call->unfinished && call_rests(call->type);
	bool forks = call->type.class == CALL_THREAD_FORK;
	if (call->among.round != NONE)
		call->among.entered = source_here(reading);
	else if ((forks || call->type.class == CALL_THREAD_RELEASE) && call->among.object != NONE &&
		 call->type.operation != OP_THREAD_START)
		add_release(builder, reading, call->among.object, forks);
	if (forks && call->among.size > reading->team_size)
		reading->team_size = LESSER(call->among.size, THREADS_MAX);
	crew_entry(builder, reading, call);
}

/* A pool's last wait goes on to the end, but its cores are lost only while the program works. A library's
 * threads, which are woken only to end, have merely rested. */
static void finalize(struct builder *builder, struct node_reading *reading)
{
	add_release(builder, reading, FINALIZING, true);
	for (struct open_call *call = reading->calls; call < reading->calls + reading->call_count; call++)
		if (call->type.class == CALL_THREAD_SLEEP) {
			call->among.object = NONE;
		} else if (call->type.class == CALL_THREAD_IDLE && call->among.object == NONE &&
			   call->exit > reading->point.time) {
			call->among.object = FINALIZING;
			call->exit = reading->point.time;
			call->line = 0;
		}
}

void threads_other_entry(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	crew_entry(builder, reading, call);
	if (call->type.class == CALL_FINALIZE)
		finalize(builder, reading);
}

/* Whether the node's communication stood still for this wait, as for one that has run out of time. */
static bool holds_node_up(const struct node_reading *reading, const struct open_call *call)
{
	return call->type.class == CALL_THREAD_SLEEP && call->thread == reading->talker && call->among.object != NONE &&
	       !call->unfinished && !call->cut && !reading->paused && reading->threads[call->thread].depth == 1;
}

/* A thread that nobody is seen to wake has only rested, or else slept at the end of its computing. */
void threads_before_exit(struct builder *builder, struct node_reading *reading, struct open_call *call)
{
	if (!call->among.recorded || !call_rests(call->type) || release_for(reading, call))
		return;
	call->activity = ACTIVITY_IDLE;
	if (!holds_node_up(reading, call))
		return;
	struct activities *activities = &builder->graph->activities;
	struct thread *thread = &reading->threads[call->thread];
	thread->interrupted = activity_of_computing(activities, thread->region, thread->after, call->site);
	call->activity = activity_of_sleep(activities, thread->interrupting = thread->interrupted);
}

/* The time of the latest point on another thread, if that lies in the call which has just ended; else NONE. */
static int64_t other_point(const struct node_reading *reading)
{
	int64_t time = reading->threads[reading->other_thread].latest;
	return reading->other_thread != reading->point.thread && time > reading->point.since ? time : NONE;
}

static void await_other_point(struct builder *builder, struct node_reading *reading, struct record source)
{
	struct end end = target_here(reading);
	struct end cause = {tape_reserve(&reading->heads[reading->other_thread]), .time = other_point(reading)};
	struct record edge = source;
	edge.peer = end_track(&cause);
	edge.given = cause.time;
	edge.partners = 1;
	target_fill(builder, &end, &edge, &source);
	end_fill(builder, &cause, &source);
}

/* A task ends a piece of a barrier. It was probably made, or set free, at the latest point of another thread. */
static void await_task(struct builder *builder, struct node_reading *reading)
{
	if (other_point(reading) == NONE)
		wait_for_unknown(builder, reading, WAIT_THREAD_BARRIER);
	else
		await_other_point(builder, reading, new_edge(reading, WAIT_THREAD_BARRIER, false));
}

/* A thread that has lost its core gets it back when the other thread waits. If it has then work to do, it might have
 * done that on a core of its own; but not if it has asked to wait, and no other has worked meanwhile. */
static void await_core(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	if (other_point(reading) == NONE)
		return;
	const struct event *next = look_ahead(&reading->threads[call->thread].ahead, builder->graph->partition.trace,
					      &reading->node->tracks[call->thread], call->entry, reading->line);
	struct record source = new_edge(reading, WAIT_THREAD_SLEEP, false);
	bool only_waited = call->type.operation == OP_YIELD && reading->teamwork->worked <= call->entry;
	if (!only_waited && next->time - call->exit >= PROMPT_NANOSECONDS)
		source.flags &= (uint16_t)~EDGE_CERTAIN;
	await_other_point(builder, reading, source);
}

/* A barrier without a round is a piece of one, which a task has ended; or many tiny ones, which are overhead. */
static void exit_barrier(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	bool closes = call->type.class == CALL_THREAD_CLOSE;
	if (call->among.round != NONE)
		leave_barrier(builder, reading, call);
	else if (!call->among.folded)
		await_task(builder, reading);
	if (call->among.round != NONE || call->among.folded)
		begin_share(builder, reading, call->thread, !closes && !call->among.folded);
	if (closes && call->among.object != NONE)
		leave_team(builder, reading, call);
}

/* A crew begins together, as a team does at its fork: what its members waited for before does not delay its end. */
static void exit_sleep(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	struct thread_release *release = release_for(reading, call);
	int32_t waker = release ? release->thread : NONE;
	enum use use = crew_holds_up(reading, call, waker) ? WAIT_THREAD_BARRIER : WAIT_THREAD_SLEEP;
	await_release(builder, reading, call, release, use, crew_takes_on(reading, call, waker));
	crew_wait_ends(builder, reading, call, waker);
}

void threads_exit(struct builder *builder, struct node_reading *reading, const struct open_call *call)
{
	static const enum use waits[CALL_THREAD_RELEASE + 1] = {[CALL_THREAD_IDLE] = WAIT_THREAD_IDLE,
								[CALL_THREAD_TASKS] = WAIT_THREAD_BARRIER,
								[CALL_THREAD_LOCK] = WAIT_THREAD_LOCK};
	enum call_class class = call->type.class;
	if (!call->among.recorded)
		return;
	if (class == CALL_THREAD_BARRIER || class == CALL_THREAD_CLOSE)
		exit_barrier(builder, reading, call);
	else if (class == CALL_THREAD_SLEEP || class == CALL_THREAD_JOIN)
		exit_sleep(builder, reading, call);
	else if (call_lost_core(call->type, call->exit - call->entry) && !call->among.folded)
		await_core(builder, reading, call);
	else if (waits[class] && !(class == CALL_THREAD_TASKS && call->among.folded))
		await_release(builder, reading, call, release_for(reading, call), waits[class], false);
	if ((class == CALL_THREAD_FORK || class == CALL_THREAD_IDLE) && call->among.object >= 0)
		enter_team(builder, reading, call);
}

void threads_end(struct builder *builder, struct node_reading *reading)
{
	if (!reading->teamwork)
		return;
	crew_give_up(builder, reading);
	link_barriers(builder, reading);
	close_releases(builder, reading->teamwork);
	for (size_t i = 0; i < reading->node->track_count; i++)
		end_fill(builder, &reading->teamwork->threads[i].share, NULL);
	builder->graph->coverage.pool_threads += GREATER(reading->team_size - 1, 0);
}

void threads_free(struct node_reading *reading)
{
	if (!reading->teamwork)
		return;
	MAP_EACH (&reading->teamwork->barriers, struct thread_barrier, barrier)
		buffer_free(&barrier->members);
	crew_free(reading);
	map_free(&reading->teamwork->barriers);
	map_free(&reading->teamwork->releases);
	buffer_free(&reading->teamwork->spare_members);
	free(reading->teamwork);
}

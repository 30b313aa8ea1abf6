/* Turns a node's events into points on its tracks. A call's exit has no line, so it becomes a point when a later event
 * needs one. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "filters/model/cut.h"
#include "filters/model/probes.h"
#include "filters/replay/graph/builder.h"

enum { OPEN_CALLS_MAX = 1024 }; /* on one node; further calls count as part of what surrounds them */

struct region_frame {
	struct nested nested;
	size_t outside;
};

static struct open_call *innermost_call(struct node_reading *reading, int32_t thread)
{
	for (size_t i = reading->threads[thread].depth ? reading->call_count : 0; i-- > 0;)
		if (reading->calls[i].thread == thread)
			return &reading->calls[i];
	return NULL;
}

/* A point, without what follows from its thread's past. */
struct moment {
	int32_t thread;
	uint16_t flags;
	int64_t time;
	size_t activity;
	int64_t call;
};

static int64_t take_overhead(struct thread *thread, int64_t time, bool in_call)
{
	int64_t later = GREATER(thread->pause_until - time, 0), overhead = GREATER(thread->paused - later, 0);
	thread->paused -= overhead;
	if (!in_call) {
		overhead = capped_sum(overhead, thread->owed);
		thread->owed = 0;
	}
	return LESSER(overhead, TIME_MAX);
}

/* Makes the point that has just been written to a thread's tape follow the node's point before it. */
static void keep_order(struct builder *builder, struct node_reading *reading, int32_t thread)
{
	size_t from = reading->index + (size_t)reading->point.thread, to = reading->index + (size_t)thread;
	size_t first = builder->graph->partition.first;
	struct record edge = order_edge(reading, reading->point.time);
	edge.peer = (int32_t)(first + to);
	*tape_add_edge(&builder->heads[from]) = edge;
	edge.type = RECORD_TARGET;
	edge.peer = (int32_t)(first + from);
	edge.on_cpu = reading->unseen_work;
	reading->unseen_work = 0;
	*tape_add_edge(&builder->heads[to]) = edge;
}

/* Threads may have waited for each other unseen, and what woke a resting one is never known. */
static inline void change_thread(struct builder *builder, struct node_reading *reading, int32_t thread, bool follows)
{
	if (reading->origin.blank)
		threads_follow_origin(builder, reading, thread);
	else if (follows || !reading->synchronized)
		keep_order(builder, reading, thread);
	reading->other_thread = reading->point.thread;
}

/* The pieces of some computing count as one stretch: the first that takes any time stands for it. */
static uint16_t join_pieces(struct builder *builder, struct thread *thread, struct moment at)
{
	if (at.flags & POINT_IN_CALL)
		return 0;
	bool asleep = activity_at(&builder->graph->activities, at.activity)->key.use == USE_SLEEP;
	size_t computing = asleep ? thread->interrupting : at.activity;
	bool resumes = thread->interrupted == computing;
	if (!(at.flags & POINT_GOES_ON))
		thread->interrupted = 0;
	else if (at.time > thread->latest)
		thread->interrupted = computing;
	return resumes ? POINT_RESUMES : 0;
}

/* It writes straight to the tape: a record that is copied just after its members were set stalls the processor. */
ALWAYS_INLINE void write_point(struct builder *builder, struct node_reading *reading, struct moment at)
{
	struct thread *thread = &reading->threads[at.thread];
	if (reading->point.entry)
		reading->calls[reading->call_count - 1].spare = reserve_here(reading);
	bool in_call = at.flags & POINT_IN_CALL;
	int64_t since = thread->latest, overhead = take_overhead(thread, at.time, in_call);
	int64_t activity = thread->begun ? (int64_t)at.activity : ACTIVITY_IDLE;
	if (thread->interrupted || at.flags & POINT_GOES_ON)
		at.flags |= join_pieces(builder, thread, at);
	struct record *point = tape_add_point(&reading->heads[at.thread]);
	*point = (struct record){RECORD_POINT,	       .flags = at.flags,    .time = at.time,	    .since = since,
				 .activity = activity, .overhead = overhead, .line = reading->line, .call = at.call};
	if (UNLIKELY(at.thread != reading->point.thread))
		change_thread(builder, reading, at.thread, point_follows(point));
	thread->computed += in_call ? 0 : at.time - since;
	thread->latest = at.time;
	thread->begun = reading->line || !at.thread;
	reading->point =
		(typeof(reading->point)){.time = at.time, .since = in_call ? since : INT64_MAX, .thread = at.thread};
}

/* A thread that was blocked rests until the node's latest point, from which the node may have waited for it. */
static __attribute__((noinline)) void heed_samples(struct builder *builder, struct node_reading *reading, int32_t place,
						   int64_t time)
{
	struct thread *thread = &reading->threads[place];
	if (thread->depth) /* a call's exit becomes a point late, when samples have come after it */
		return;
	if (rested_blocked(reading, place, time))
		write_point(builder, reading, (struct moment){place, .time = reading->point.time});
	thread->sampled = (struct stretch_samples){0};
}

ALWAYS_INLINE void add_point(struct builder *builder, struct node_reading *reading, struct moment at)
{
	if (UNLIKELY(reading->threads[at.thread].sampled.period))
		heed_samples(builder, reading, at.thread, at.time);
	write_point(builder, reading, at);
}

/* Before the last point of a thread that seems to have had nothing to do. */
static void keep_unseen_work(struct node_reading *reading, const struct thread *thread, int64_t time)
{
	bool has_edge = thread != &reading->threads[reading->point.thread];
	reading->unseen_work = has_edge ? LESSER(thread->sampled.on_cpu, time - thread->latest) : 0;
}

/* A thread besides the first that makes no calls is taken for one of a pool, which rests outside regions. */
static bool rests(const struct node_reading *reading, int32_t thread)
{
	return thread && !reading->threads[thread].communicates && reading->threads[thread].region == NO_REGION;
}

/* A point of the current thread, whose stretch leads up to `site`. */
static struct moment point_before(struct builder *builder, struct node_reading *reading, int64_t time,
				  const struct word *site)
{
	struct moment point = {.thread = reading->thread, .time = time, .activity = ACTIVITY_IDLE};
	const struct thread *thread = &reading->threads[reading->thread];
	const struct open_call *call = innermost_call(reading, reading->thread);
	if (call) {
		point.activity = call->activity;
		point.flags = POINT_IN_CALL;
	} else if (!rests(reading, reading->thread)) {
		point.activity = reading->paused ? ACTIVITY_PAUSED
						 : activity_of_computing(&builder->graph->activities, thread->region,
									 thread->after, site);
	}
	return point;
}

/* Tests that found nothing count as if they had come in one piece, and the gaps between them as work. */
static int64_t exit_time(const struct open_call *call)
{
	return call->polling ? LESSER(call->entry + call->polled + call->slept, call->exit) : call->exit;
}

/* A sleep is a piece of the computing around it. */
static uint16_t flags_of_exit(const struct builder *builder, const struct thread *thread, const struct open_call *call)
{
	if (UNLIKELY(thread->tests.poking.count) && call_is_test(call->type) && run_pokes(thread, call))
		return POINT_IN_CALL | POINT_POKES;
	if ((call->type.class == CALL_SLEEP || call->type.class == CALL_THREAD_SLEEP) &&
	    activity_at(&builder->graph->activities, call->activity)->key.use == USE_SLEEP)
		return call->type.class == CALL_SLEEP ? POINT_GOES_ON : 0;
	return call->activity == ACTIVITY_IDLE ? 0 : POINT_IN_CALL;
}

static void close_call(struct builder *builder, struct node_reading *reading, struct open_call *call)
{
	struct thread *thread = &reading->threads[call->thread];
	struct open_call *last = &reading->calls[reading->call_count - 1];
	link_before_exit(builder, reading, call);
	if (call->type.class == CALL_SLEEP && rested_in_sleeps(reading, call))
		call->activity = ACTIVITY_IDLE;
	reading->point.entry &= call != last;
	bool initialized = call->type.class == CALL_INIT && !call->type.pvm;
	add_point(builder, reading,
		  (struct moment){.thread = call->thread,
				  .flags = flags_of_exit(builder, thread, call) | (initialized ? POINT_INITIALIZED : 0),
				  .time = exit_time(call),
				  .activity = innermost_call(reading, call->thread)->activity,
				  .call = exit_time(call) == call->exit ? call->line : 0});
	link_exit(builder, reading, call);
	if (call->spare)
		tape_fill(&reading->heads[call->thread], call->spare);
	assert(thread->depth > 0 && reading->call_count > 0);
	thread->after = call_is_aside(call->type) ? thread->after : call->site;
	thread->depth--;
	reading->call_count--;
	if (call != last) {
		struct buffer due = call->due;
		memmove(call, call + 1, (size_t)(last - call) * sizeof *call);
		last->due = due;
	}
}

/* Closes the calls that end before `time`, and with `at` those of the current thread that end then. */
static inline void close_calls(struct builder *builder, struct node_reading *reading, int64_t time, bool at)
{
	while (reading->call_count) {
		struct open_call *first = NULL;
		for (struct open_call *call = reading->calls; call < reading->calls + reading->call_count; call++)
			if (exit_time(call) < time + (at && call->thread == reading->thread) &&
			    (!first || exit_time(call) <= exit_time(first)))
				first = call;
		if (!first)
			return;
		close_call(builder, reading, first);
	}
}

static bool stands_at(const struct node_reading *reading, const struct event *event)
{
	return reading->point.time == event->time && reading->point.thread == reading->thread &&
	       reading->threads[reading->thread].begun;
}

void point_for_source(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct open_call *call = call_around(reading, event->time);
	if (call && call->latest_entry == event->time && event->kind == KIND_POST && reading->point.entry &&
	    call == &reading->calls[reading->call_count - 1])
		return; /* the post of a matched probe must not split its run of tests */
	if (!stands_at(reading, event))
		close_calls(builder, reading, event->time, true);
	if (!stands_at(reading, event))
		add_point(builder, reading, point_before(builder, reading, event->time, event->site));
}

void point_for_target(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct open_call *call = call_around(reading, event->time);
	if (call)
		call->polling = false;
	close_calls(builder, reading, event->time, false);
	while ((call = innermost_call(reading, reading->thread)) && call->exit == event->time) {
		bool own = call->name == event->name;
		if (!own && stands_at(reading, event) && !reading->point.entry)
			break;
		close_call(builder, reading, call);
		if (own)
			break;
	}
	if (!stands_at(reading, event) || reading->point.sources)
		add_point(builder, reading, point_before(builder, reading, event->time, event->site));
}

void point_while_idle(struct builder *builder, struct node_reading *reading, int32_t thread, size_t activity)
{
	reading->threads[thread].begun = true;
	write_point(builder, reading,
		    (struct moment){thread, POINT_IN_CALL, reading->point.time, .activity = activity});
	reading->threads[thread].begun = reading->threads[thread].depth > 0;
}

/* All but the activity and what is due. It goes member by member, since clearing the whole first would take as long
 * as the rest of the call's handling. */
ALWAYS_INLINE void describe_call(struct open_call *call, struct builder *builder, const struct node_reading *reading,
				 const struct event *event)
{
	call->name = event->name;
	call->comm = event->comm;
	call->site = site_outside_wrappers(&builder->graph->paths, event);
	call->window = NULL;
	call->type = call_type(event->name);
	call->thread = reading->thread;
	call->peer = event->peer;
	call->tag = event->tag;
	call->entry = call->latest_entry = event->time;
	call->exit = event_end(event);
	call->line = reading->line;
	call->unfinished = call->cut = call->exclusive = false;
	call->vague = call->type.operation == OP_PEEK;
	call->probing =
		call->vague || (call->type.class == CALL_PROBE && call->type.nonblocking && event->peer != NONE);
	call->polling = call_is_test(call->type) && !call->probing;
	call->polls = 1;
	call->polled = event->dur;
	call->flushed = call->slept = 0;
	call->spare = NULL;
	call->matched = 0;
	if (!event->attrs)
		return;
	call->unfinished = attrs_has(event, ATTR_UNFINISHED);
	call->cut = event_is_cut(event);
	if (call_synchronizes_window(call->type)) {
		call->window = window_in(builder, event);
		call->exclusive =
			call->type.class == CALL_WIN_LOCK && attrs_word(event, ATTR_LOCK) == word_of("exclusive");
	}
	int64_t repeat = attrs_number(event, ATTR_REPEAT, 1);
	call->polls = GREATER(repeat, 1);
	call->polling |= call->probing && repeat > 1;
	int64_t over = attrs_number(event, ATTR_OVER, 0);
	if (call->polling && over > event->dur && !gap_is_work((over - event->dur) / GREATER(call->polls - 1, 1), call))
		call->exit = event->time + LESSER(over, reading->node->end - event->time);
}

static void owe(struct builder *builder, struct node_reading *reading, int64_t count, int64_t cost)
{
	int64_t time;
	if (__builtin_mul_overflow(count, cost, &time))
		time = TIME_MAX;
	reading->threads[reading->thread].owed = capped_sum(reading->threads[reading->thread].owed, time);
	builder->graph->probe_time = capped_sum(builder->graph->probe_time, time);
}

static inline struct open_call *next_call(struct node_reading *reading)
{
	if (reading->call_count == reading->call_room) {
		reading->calls = must_alloc(realloc(reading->calls, ++reading->call_room * sizeof *reading->calls));
		reading->calls[reading->call_count].due = (struct buffer){0};
	}
	return &reading->calls[reading->call_count];
}

static inline size_t note_call(struct builder *builder, const struct node_reading *reading,
			       const struct open_call *call)
{
	builder->graph->coverage.unfinished += call->unfinished;
	return activity_of_call(&builder->graph->activities, reading->threads[call->thread].region, call->name,
				call->site, call->unfinished ? USE_UNFINISHED : use_of_call(call->type));
}

/* The run of tests that the node's latest point began, or NULL. */
static struct open_call *open_run(const struct node_reading *reading)
{
	struct open_call *call = reading->point.entry ? &reading->calls[reading->call_count - 1] : NULL;
	return call && (call->polling || call->probing) ? call : NULL;
}

/* That run, if the current thread may go on with it at this time; else NULL. */
static struct open_call *run_to_go_on(const struct node_reading *reading, int64_t time)
{
	struct open_call *run = open_run(reading);
	if (!run || run->thread != reading->thread || run->due.length || time < run->exit)
		return NULL;
	return gap_ends_run(&reading->threads[run->thread], time - run->exit, run) ? NULL : run;
}

/* Makes a test a part of the run of tests before it, if there is one. */
static bool continue_run(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct open_call *run = run_to_go_on(reading, event->time);
	const struct word *site = site_outside_wrappers(&builder->graph->paths, event);
	if (!polls_take_test(&reading->threads[reading->thread], event, site ?: event->name, run)) {
		run_was_in_vain(innermost_call(reading, reading->thread));
		return false;
	}
	struct open_call before = *run;
	describe_call(run, builder, reading, event);
	owe(builder, reading, run->polls, reading->call_cost);
	run->activity = note_call(builder, reading, run);
	run->entry = before.entry;
	polls_carry_over(run, &before);
	run->polls = capped_sum(run->polls, before.polls);
	run->polled += before.polled;
	run->slept = before.slept;
	return true;
}

/* For the call that has been described in the next place. */
ALWAYS_INLINE void enter_call(struct builder *builder, struct node_reading *reading, struct open_call *call)
{
	struct thread *thread = &reading->threads[reading->thread];
	struct moment point = {.thread = reading->thread, .time = call->entry};
	if (thread->depth || reading->paused || rests(reading, reading->thread))
		point = point_before(builder, reading, call->entry, call->site);
	else
		point.activity = activity_before(&builder->graph->activities, call->activity, thread->after);
	if (UNLIKELY(call->type.class == CALL_FINALIZE)) {
		point.flags |= POINT_FINALIZING;
		reading->finalizing = call->entry;
	} else if (UNLIKELY(call->type.operation == OP_THREAD_EXIT) && !thread->depth &&
		   was_dismissed(reading, call->entry)) {
		point.flags |= POINT_FOLLOWS;
		keep_unseen_work(reading, thread, call->entry);
	}
	add_point(builder, reading, point);
	reading->call_count++;
	reading->point.entry = thread->communicates = true;
	thread->depth++;
}

static const struct event *next_major(struct builder *builder, struct node_reading *reading, const struct event *aside)
{
	return look_ahead(&reading->threads[reading->thread].ahead, builder->graph->partition.trace,
			  &reading->node->tracks[reading->thread], aside->time, reading->line);
}

/* A sleep in a loop of tests is part of their waiting, and a brief call on a file is part of the gap between two. */
static bool joins_run(struct builder *builder, struct node_reading *reading, const struct event *aside)
{
	struct open_call *run = run_to_go_on(reading, aside->time);
	if (!run)
		return false;
	const struct event *next = next_major(builder, reading, aside);
	if (next->kind != KIND_CALL || !call_is_test(call_type(next->name)) ||
	    (run->polls == 1 && site_outside_wrappers(&builder->graph->paths, next) != run->site))
		return false;
	if (call_type(aside->name).class != CALL_SLEEP)
		return aside->dur <= POLL_GAP_MAX;
	run->slept += aside->dur;
	run->exit = event_end(aside);
	run->line = reading->line;
	return true;
}

/* The computing up to a sleep or a call on a file is known by the call that will end it. */
static struct moment point_aside(struct builder *builder, struct node_reading *reading, const struct event *aside)
{
	const struct event *next = next_major(builder, reading, aside);
	const struct word *site =
		next->kind == KIND_CALL ? site_outside_wrappers(&builder->graph->paths, next) : next->site;
	struct moment point = point_before(builder, reading, aside->time, site);
	struct activity *computing = activity_at(&builder->graph->activities, point.activity);
	if (computing->key.use == USE_COMPUTING && computing->key.region == NO_REGION && site != next->site)
		activity_add_wrapped_site(computing, next->site);
	point.flags |= point.flags ? 0 : POINT_GOES_ON;
	return point;
}

static void enter_aside(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct activities *activities = &builder->graph->activities;
	struct thread *thread = &reading->threads[reading->thread];
	struct moment point = point_aside(builder, reading, event);
	struct open_call *call = next_call(reading);
	describe_call(call, builder, reading, event);
	if (call->type.class == CALL_FILE)
		call->activity = note_call(builder, reading, call);
	else if (activity_at(activities, point.activity)->key.use == USE_COMPUTING)
		call->activity = activity_of_sleep(activities, thread->interrupting = point.activity);
	else
		call->activity = point.activity;
	/* Folded lines lie end to end, and the probes of all come after the last. */
	int64_t later = event->time == thread->latest ? thread->owed : 0;
	thread->owed -= later;
	add_point(builder, reading, point);
	thread->owed += later;
	reading->call_count++;
	reading->point.entry = true;
	thread->depth++;
}

static bool keeps_watch(struct builder *builder, struct node_reading *reading, const struct event *aside)
{
	const struct thread *thread = &reading->threads[reading->thread];
	bool leads = reading->thread == 0 && reading->talker == 0;
	if (leads || thread->region != NO_REGION || thread->depth ||
	    (call_type(aside->name).class == CALL_FILE && aside->dur > POLL_GAP_MAX))
		return false;
	return rests_until(reading, next_major(builder, reading, aside));
}

static void place_aside(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	close_calls(builder, reading, event->time, true);
	if (keeps_watch(builder, reading, event))
		reading->threads[reading->thread].begun = false;
	else if (reading->call_count < OPEN_CALLS_MAX)
		enter_aside(builder, reading, event);
}

/* Calls that take no time have only used stdio's buffer, and have cost the monitor next to nothing. */
static void take_aside(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	reading->threads[reading->thread].dozes |= call_type(event->name).class == CALL_SLEEP;
	if (event->dur && !joins_run(builder, reading, event))
		place_aside(builder, reading, event);
	owe(builder, reading, event->dur ? GREATER(attrs_number(event, ATTR_REPEAT, 1), 1) : 1,
	    call_type(event->name).class == CALL_FILE ? reading->file_call_cost : reading->call_cost);
}

static void note_wrapper(struct builder *builder, const struct node_reading *reading, const struct open_call *call,
			 const struct word *site)
{
	struct activities *activities = &builder->graph->activities;
	const struct thread *thread = &reading->threads[reading->thread];
	activity_add_wrapped_site(activity_at(activities, call->activity), site);
	if (thread->region != NO_REGION || thread->depth || reading->paused || rests(reading, reading->thread))
		return;
	size_t computing = activity_before(activities, call->activity, thread->after);
	activity_add_wrapped_site(activity_at(activities, computing), site);
}

/* Such a test gets no point. If it finds something, the line that says so does. */
static bool only_watches(struct builder *builder, struct node_reading *reading, const struct event *test)
{
	struct thread *thread = &reading->threads[reading->thread];
	if (!rests_in_tests(reading))
		return false;
	close_calls(builder, reading, test->time, true);
	thread->begun &= thread->depth > 0;
	return !thread->begun;
}

static void take_call(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	if (call_is_aside(call_type(event->name))) {
		take_aside(builder, reading, event);
		return;
	}
	struct thread *thread = &reading->threads[reading->thread];
	if (!call_is_test(call_type(event->name))) {
		thread->dozes = false;
		if (thread->tests.latest)
			polls_end(thread, innermost_call(reading, reading->thread), call_type(event->name));
	} else if (only_watches(builder, reading, event) || continue_run(builder, reading, event)) {
		return;
	}
	close_calls(builder, reading, event->time, true);
	if (UNLIKELY(call_type(event->name).operation == OP_THREAD_VACANT) && !thread->depth) {
		thread->begun = false; /* so the next thread begins as the first did */
		return;
	}
	struct open_call *call = next_call(reading);
	describe_call(call, builder, reading, event);
	call->activity = note_call(builder, reading, call);
	if (call->site != event->site)
		note_wrapper(builder, reading, call, event->site);
	if (reading->call_count < OPEN_CALLS_MAX) {
		if (UNLIKELY(call->type.operation == OP_THREAD_START))
			threads_find_origin(reading, event);
		enter_call(builder, reading, call);
		link_entry(builder, reading, call, event);
	}
	reading->paused = paused_after(event, reading->paused);
	owe(builder, reading, call->polls, reading->call_cost);
}

/* The monitor sets itself up right after MPI_Init. That pause belongs to initializing, not to the program's work. */
static void prolong_initializing(struct builder *builder, struct node_reading *reading, const struct event *flush)
{
	struct open_call *call = innermost_call(reading, reading->thread);
	if (!call || call->type.class != CALL_INIT || call->type.pvm || call->exit != flush->time)
		return;
	struct thread *thread = &reading->threads[reading->thread];
	const struct word *site = call->site;
	call->type.class = CALL_OTHER;
	close_calls(builder, reading, flush->time, true);
	int64_t owed = thread->owed;
	describe_call(call = next_call(reading), builder, reading, flush);
	call->type = (struct call_type){.class = CALL_INIT};
	call->site = site;
	call->activity = activity_of_call(&builder->graph->activities, thread->region, flush->name, site, USE_SETUP);
	enter_call(builder, reading, call);
	thread->owed = owed;
}

static void take_region(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct thread *thread = &reading->threads[reading->thread];
	close_calls(builder, reading, event->time, true);
	add_point(builder, reading, point_before(builder, reading, event->time, event->site));
	if (event->kind == KIND_ENTER) {
		NESTING_OPEN(&thread->regions, struct region_frame, event)->outside = thread->region;
		thread->region = region_inside(&builder->graph->activities, thread->region, event->name, event->site);
	} else {
		const struct region_frame *left = nesting_leave(&thread->regions, event);
		thread->region = left ? left->outside : thread->region;
	}
	thread->after = event->site;
	reading->picoseconds_owed = capped_sum(reading->picoseconds_owed, reading->region_picoseconds);
	owe(builder, reading, 1, reading->picoseconds_owed / 1000);
	reading->picoseconds_owed %= 1000;
}

static void take_flush(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	struct thread *thread = &reading->threads[reading->thread];
	struct open_call *run = open_run(reading);
	if (!run)
		close_calls(builder, reading, event->time, false);
	else if (run->thread == reading->thread && event->time >= run->exit)
		run->flushed = capped_sum(run->flushed, event->dur);
	prolong_initializing(builder, reading, event);
	int64_t fresh = event_end(event) - GREATER(event->time, thread->pause_until);
	if (fresh <= 0)
		return;
	thread->paused += fresh;
	thread->pause_until = event_end(event);
	builder->graph->flush_time = capped_sum(builder->graph->flush_time, fresh);
}

static int64_t cost_in(const struct event *event, const char *key)
{
	int64_t cost = attrs_number(event, key, 0);
	return GREATER(cost, 0);
}

static void take_other(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	if (event->kind == KIND_ENTER || event->kind == KIND_LEAVE) {
		take_region(builder, reading, event);
	} else if (event->kind == KIND_FLUSH) {
		take_flush(builder, reading, event);
	} else if (event_defines_cut(event)) {
		reading->paused = paused_after(event, reading->paused);
	} else if (event->kind == KIND_DEF && event->name == word_of("probe")) {
		reading->call_cost = cost_in(event, ATTR_CALL);
		reading->file_call_cost = file_call_cost(event);
		reading->line_cost = cost_in(event, ATTR_LINE);
		reading->region_picoseconds = region_picoseconds(event);
		reading->throttled_cost = cost_in(event, ATTR_THROTTLED);
	} else if (event->kind == KIND_DEF && event->name == word_of("track")) {
		reading->synchronized |= attrs_has(event, ATTR_SYNC);
	} else if (event->kind == KIND_DEF) {
		paths_take(&builder->graph->paths, event);
	} else if (event->kind == KIND_SAMPLE) {
		polls_take_sample(&reading->threads[reading->thread], event);
		if (reading->node->track_count > 1)
			rests_take_sample(&reading->threads[reading->thread].sampled, event);
	} else if (event->kind == KIND_COUNT) {
		owe(builder, reading, 1, throttled_time(event, reading->throttled_cost));
	}
}

void points_take(struct builder *builder, struct node_reading *reading, const struct event *event)
{
	reading->line++;
	if (reading->node->tracks[reading->thread].thread != event->thread)
		reading->thread = thread_place(reading->node, event->thread);
	if (event_end(event) == reading->node->end && event->kind != KIND_SAMPLE &&
	    (reading->last_thread == NONE || !reading->thread))
		reading->last_thread = reading->thread;
	if (event->kind == KIND_CALL) {
		take_call(builder, reading, event);
		if (matcher_heeds(reading->node, event))
			messages_event(builder, reading, event);
		return;
	}
	if (event->kind > KIND_IO)
		take_other(builder, reading, event);
	link_event(builder, reading, event);
	if (event->kind <= KIND_IO)
		owe(builder, reading, 1, reading->line_cost);
}

void points_begin(struct builder *builder, struct node_reading *reading)
{
	const struct node *node = reading->node;
	reading->threads = allocate(node->track_count, sizeof *reading->threads);
	reading->last_thread = reading->accessed = NONE;
	reading->latest_exit = node->start;
	for (int32_t i = 0; i < (int32_t)node->track_count; i++) {
		reading->threads[i] = (struct thread){node->start, .latest_target = NONE};
		add_point(builder, reading, (struct moment){i, .time = node->start});
		if (!i && builder->graph->partition.trace->kinds & KIND_BIT(KIND_SPAWN))
			parts_spawn(builder, reading, node->number, (struct end){0}, target_here(reading));
	}
}

void points_end(struct builder *builder, struct node_reading *reading)
{
	reading->line++;
	close_calls(builder, reading, TIME_MAX, false);
	reading->thread = GREATER(reading->last_thread, 0);
	if (reading->point.time < reading->node->end)
		add_point(builder, reading, point_before(builder, reading, reading->node->end, NULL));
	/* The other tracks rest until then. Their lines move with the node; only their unseen work may hold it up. */
	for (int32_t i = 0, last = reading->point.thread; i < (int32_t)reading->node->track_count; i++)
		if (i != last) {
			keep_unseen_work(reading, &reading->threads[i], reading->node->end);
			add_point(builder, reading, (struct moment){i, .time = reading->node->end});
		}
}

void points_free(struct node_reading *reading)
{
	for (size_t i = 0; reading->threads && i < reading->node->track_count; i++) {
		nesting_free(&reading->threads[i].regions);
		lookahead_close(&reading->threads[i].ahead);
	}
	for (size_t i = 0; i < reading->call_room; i++) {
		BUFFER_EACH (&reading->calls[i].due, struct open_request, request)
			free(request->part);
		buffer_free(&reading->calls[i].due);
	}
	buffer_free(&reading->watched);
	free(reading->threads);
	free(reading->calls);
	*reading = (struct node_reading){.node = reading->node};
}

#include "monitor/guest/threads/waits.h"

#include "monitor/guest/core/safety.h"

enum { RUN_LINES = 8 }; /* past so many, lines of one name fold together whatever their sites */

struct crowd crowds[1 << CROWD_BITS];
struct core_mark core_marks[MARKED_CORES];

/* While waits are being folded they get no paths, of which recursive tasks would make one for each. */
static struct call_opening wait_prepare(struct live_thread *thread)
{
	struct thread_wait *wait = &thread->wait;
	uintptr_t site = site_in_program(thread, wait->site);
	thread->busy = true;
	if (thread->run.credit >= CREDIT_NEEDED && wait->name > NAME_omp_join && !is_of_a_life(wait->name) &&
	    !(site & SITE_IS_PATH))
		track_know_site(thread->track, site);
	else
		site = call_site(thread->track, site);
	return wait_push(thread, wait->name, site);
}

struct call *wait_open(struct live_thread *thread)
{
	struct call_opening opening = wait_prepare(thread);
	struct call *call = wait_stamp(thread, opening, clock_ticks());
	call->line->pairs = thread->wait.pairs;
	return call;
}

static void note_displacement(struct live_thread *thread, const struct call *call, int least_tiny_times)
{
	if (call->end - call->start >= least_tiny_times * tiny_ticks)
		thread->displaced = call->ordinal + 1;
}

/* The thread's latest line, if it was long without its core there; else NULL. */
static struct line *displaced_line(const struct live_thread *thread)
{
	bool is_latest = thread->displaced && thread->displaced == next_ordinal(thread->track);
	return is_latest ? line_numbered(thread->track, thread->displaced - 1) : NULL;
}

int64_t rest_start(struct live_thread *thread, int64_t now)
{
	struct line *line = displaced_line(thread);
	if (!line || now - (line->time + line->dur) >= tiny_ticks)
		return now;
	line->dur = 0;
	thread->displaced = 0;
	return thread->run.latest = line->time;
}

struct live_thread *wait_begin(struct live_thread *thread, enum thread_name name, uintptr_t site, struct pairs pairs)
{
	if (!thread)
		return NULL;
	thread->wait = (struct thread_wait){name, site, pairs, false};
	int64_t start = is_of_rest(name) && displaced_line(thread) ? rest_start(thread, clock_ticks()) : 0;
	struct call *call = wait_open(thread);
	if (start)
		call->line->time = call->start = start;
	call->line->tag = LINE_MAY_OUTLIVE;
	call_run(call);
	return thread;
}

static struct line *line_like(struct line *first, const struct line *line)
{
	for (struct line *earlier = first; earlier < line; earlier++)
		if (earlier->name == line->name && (earlier->site == line->site || line - first >= RUN_LINES))
			return earlier;
	return NULL;
}

/* Tiny waits that follow each other become one line for each name and site. These lie end to end at the run's start. */
static void fold(struct live_thread *thread, const struct call *call)
{
	struct live_track *track = thread->track;
	struct line *line = call->line, *first = line_numbered(track, thread->run.first);
	bool folds = earns_folding(&thread->run.credit, call->end - thread->run.latest);
	thread->run.latest = call->end;
	if (!folds || is_of_a_life(thread->wait.name) || line == &call->spare ||
	    call->ordinal + 1 != next_ordinal(track))
		return;
	if (!first || thread->run.end != call->ordinal || call->end - first->time > FOLD_SPAN * tiny_ticks) {
		thread->run.first = call->ordinal;
		first = line;
	}
	struct line *total = line_like(first, line);
	if (total) {
		total->dur += line->dur;
		total->pairs.values[0]++;
		track->count--;
	} else {
		line->pairs = (struct pairs){{KEY_REPEAT}, {1}};
	}
	for (line = first + 1; line < track->live->lines + track->count; line++)
		line->time = line[-1].time + line[-1].dur;
	thread->run.end = next_ordinal(track);
	track_publish(track);
}

void wait_end(struct live_thread *thread)
{
	const struct call *call = thread ? thread->call : NULL;
	if (!call)
		return;
	wait_finish(thread);
	if (thread->wait.name == NAME_pthread_create)
		note_displacement(thread, call, SLOW_CREATION);
	fold(thread, call);
}

/* The track is told when the call began, so that its time is not sampled as off the processor outside calls. */
static struct call *past_open(struct live_thread *thread, struct thread_wait wait, int64_t start)
{
	thread->wait = wait;
	struct call_opening opening = wait_prepare(thread);
	struct call *call = wait_stamp(thread, opening, GREATER(start, thread->track->boundary));
	call->line->pairs = wait.pairs;
	call->line->time = call->start = start;
	return call;
}

/* An `end` of 0 is now. */
static void past_close(struct live_thread *thread, struct call *call, int64_t end)
{
	thread->call = NULL;
	call_return(call);
	call->end = end ?: call->end;
	call_finish(call);
	fold(thread, call);
}

static struct thread_wait wait_for(enum thread_name name, uintptr_t site, uintptr_t object)
{
	return (struct thread_wait){name, site, object ? object_pairs(object) : (struct pairs){.keys = {0}}, false};
}

void wait_past(struct live_thread *thread, enum thread_name name, uintptr_t site, uintptr_t object, int64_t start)
{
	past_close(thread, past_open(thread, wait_for(name, site, object), start), 0);
}

void release_line(struct live_thread *thread, enum thread_name name, uintptr_t site, uintptr_t object, int64_t time)
{
	if (thread)
		past_close(thread, past_open(thread, wait_for(name, site, object), time), time);
}

static struct live_thread *recorded(uintptr_t site)
{
	return thread_may_be_ready() && !lies_in(runtime_code, site) && place_is_safe(site, FRAME()) ? thread_ready()
												     : NULL;
}

struct live_thread *wait_note(enum thread_name name, uintptr_t site, struct pairs pairs)
{
	KEEP_FROM_CANCELLING;
	return wait_begin(recorded(site), name, site, pairs);
}

void wait_note_end(struct live_thread *thread)
{
	if (!thread)
		return;
	KEEP_FROM_CANCELLING;
	wait_end(thread);
}

void wait_note_end_at(struct live_thread *thread, int64_t time)
{
	KEEP_FROM_CANCELLING;
	if (thread->call)
		past_close(thread, thread->call, time);
}

void release_note(enum thread_name name, uintptr_t site, uintptr_t object, int64_t time)
{
	KEEP_FROM_CANCELLING;
	release_line(recorded(site), name, site, object, time);
}

/* The turn is looked at last, since the kernel may take the core at one of the monitor's own system calls. */
void release_end(enum thread_name name, uintptr_t site, uintptr_t object, struct core_turn turn)
{
	KEEP_FROM_CANCELLING;
	struct live_thread *thread = recorded(site);
	if (!thread)
		return;
	struct call *call = past_open(thread, wait_for(name, site, object), turn.start);
	past_close(thread, call, turn_is_lost(turn) ? 0 : turn.start);
	note_displacement(thread, call, 1);
	core_mark();
}

void yield_note(uintptr_t site, int64_t start)
{
	KEEP_FROM_CANCELLING;
	struct live_thread *thread = recorded(site);
	if (!thread)
		return;
	struct call *call = past_open(thread, wait_for(NAME_sched_yield, site, 0), rest_start(thread, start));
	past_close(thread, call, 0);
	note_displacement(thread, call, 1);
	core_mark();
}

struct live_thread *await_begin(enum thread_name name, uintptr_t site, const void *object)
{
	core_mark();
	crowd_add(object, 1);
	struct live_thread *thread = wait_note(name, site, object_pairs((uintptr_t)object));
	if (!thread)
		crowd_add(object, -1);
	return thread;
}

void await_end(struct live_thread *thread, const void *object)
{
	core_mark();
	wait_note_end(thread);
	if (thread)
		crowd_add(object, -1);
}

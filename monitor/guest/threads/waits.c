#include "monitor/guest/threads/waits.h"

#include "monitor/guest/core/safety.h"

enum { RUN_LINES = 8 }; /* past so many, lines of one name fold together whatever their sites */

struct crowd crowds[1 << CROWD_BITS];

/* While waits are being folded they get no paths, of which recursive tasks would make one for each. */
struct call *wait_open(struct live_thread *thread)
{
	struct thread_wait *wait = &thread->wait;
	uintptr_t site = site_in_program(thread, wait->site);
	thread->busy = true;
	if (thread->run.credit >= CREDIT_NEEDED && wait->name > NAME_omp_join && !is_of_a_life(wait->name) &&
	    !(site & SITE_IS_PATH))
		track_know_site(thread->track, site);
	else
		site = call_site(thread->track, site);
	struct call_opening opening = wait_push(thread, wait->name, site);
	struct call *call = wait_stamp(thread, opening, clock_ticks());
	call->line->pairs = wait->pairs;
	return call;
}

struct live_thread *wait_begin(struct live_thread *thread, enum thread_name name, uintptr_t site, struct pairs pairs)
{
	if (!thread)
		return NULL;
	thread->wait = (struct thread_wait){name, site, pairs, false};
	struct call *call = wait_open(thread);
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
	fold(thread, call);
}

static void past_line(struct live_thread *thread, struct thread_wait wait, int64_t start, bool lasts)
{
	thread->wait = wait;
	struct call *call = wait_open(thread);
	int64_t end = lasts ? call->start : start;
	thread->call = NULL;
	call->line->time = call->start = start;
	call_return(call);
	call->end = end;
	call_finish(call);
	fold(thread, call);
}

void wait_past(struct live_thread *thread, enum thread_name name, uintptr_t site, uintptr_t object, int64_t start)
{
	past_line(thread, (struct thread_wait){name, site, object_pairs(object), false}, start, true);
}

void release_line(struct live_thread *thread, enum thread_name name, uintptr_t site, uintptr_t object, int64_t time)
{
	if (thread)
		past_line(thread,
			  (struct thread_wait){name, site, object ? object_pairs(object) : (struct pairs){.keys = {0}},
					       false},
			  time, false);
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

void release_note(enum thread_name name, uintptr_t site, uintptr_t object, int64_t time)
{
	KEEP_FROM_CANCELLING;
	release_line(recorded(site), name, site, object, time);
}

struct live_thread *await_begin(enum thread_name name, uintptr_t site, const void *object)
{
	crowd_add(object, 1);
	struct live_thread *thread = wait_note(name, site, object_pairs((uintptr_t)object));
	if (!thread)
		crowd_add(object, -1);
	return thread;
}

void await_end(struct live_thread *thread, const void *object)
{
	wait_note_end(thread);
	if (thread)
		crowd_add(object, -1);
}

/* Neither runtime tells a pool thread that the closing barrier is over: it sleeps on until the next region. So it
 * parks. It writes an omp_join of no length and an open omp_idle, and leaves both to the leader, which moves the
 * boundary between them to the region's end. `parked` says whose they are: the team's number while either thread may
 * take them, LEADER_WRITES, or 0.
 *
 * Tiny regions are folded afterwards. The leader decides at the next fork, and each thread then adds its lines of the
 * region before to one omp_join. Such a burst reads as one region, whose threads spend that long in the runtime. */
#include "monitor/guest/threads/team.h"

#include <sched.h>

#include "monitor/guest/stacks/bodies.h"
#include "monitor/guest/threads/waits.h"

enum { LEADER_WRITES = -1, FOLDED_LINES_MAX = 64 };

const char any_task;

/* The latest region's first line, if all from there to `end` may be folded. */
static struct line *foldable_region(const struct live_thread *thread, const struct line *end)
{
	struct line *first = line_numbered(thread->track, thread->burst.region - 1);
	if (!first || end - first < 2 || end - first > FOLDED_LINES_MAX ||
	    end[-1].name != thread_labels + NAME_omp_join)
		return NULL;
	for (const struct line *line = first; line < end; line++)
		if (line->kind != KIND_CALL || line->name - thread_labels >= OPENMP_NAMES)
			return NULL;
	return first;
}

/* The burst's line, if it lies just before the latest region. */
static struct line *folded_line(const struct live_thread *thread)
{
	uint64_t fold = thread->burst.fold;
	return fold && fold + 1 == thread->burst.region && line_numbered(thread->track, fold - 2)
		       ? line_numbered(thread->track, fold - 1)
		       : NULL;
}

/* Leaves the folded line as the last. Without one so far, the region's first line stays and begins a burst. */
static void fold_region(struct live_thread *thread, struct line *total, struct line *first, const struct line *end)
{
	int64_t until = end[-1].time + end[-1].dur, ticks = total ? total->dur : -first->dur;
	for (const struct line *line = first; line < end; line++)
		ticks += line->dur;
	if (!total) {
		total = first + 1;
		*total = end[-1];
		total->pairs = (struct pairs){{KEY_TEAM, KEY_REPEAT}, {first->pairs.values[0], 0}};
	}
	total->time = until - ticks;
	total->dur = ticks;
	total->pairs.values[1]++;
	total[-1].pairs.keys[2] = KEY_REPEAT;
	total[-1].pairs.values[2] = total->pairs.values[1];
	thread->track->count = (uint64_t)(total + 1 - thread->track->live->lines);
	thread->burst.fold = next_ordinal(thread->track);
	thread->run.end = 0;
}

static enum team_folding fold_as_leader(struct live_thread *thread, int64_t now)
{
	const struct line *end = thread->track->live->lines + thread->track->count;
	struct line *first = now - thread->burst.ended < tiny_ticks ? foldable_region(thread, end) : NULL;
	if (!first)
		return FOLD_NOT;
	struct line *total = folded_line(thread);
	total = total && now - total[-1].time < FOLD_SPAN * tiny_ticks ? total : NULL;
	fold_region(thread, total, first, end);
	return total ? FOLD_ON : FOLD_ANEW;
}

/* Its last line is the omp_idle that has just ended. */
static void fold_in_pool(struct live_thread *thread, enum team_folding folding)
{
	struct live_track *track = thread->track;
	const struct line *idle = track->live->lines + track->count - 1;
	struct line *first =
		track->count && idle->name == thread_labels + NAME_omp_idle ? foldable_region(thread, idle) : NULL;
	if (!first)
		return;
	fold_region(thread, folding == FOLD_ON ? folded_line(thread) : NULL, first, idle);
	track->live->lines[track->count++] = *idle;
	track_publish(track);
}

static void enlist(struct live_thread *thread)
{
	thread->in_team = true;
	thread_define_affinity(thread);
}

bool team_fork(struct live_thread *thread, struct team *team, uintptr_t site, uintptr_t body)
{
	if (thread->depth == TEAM_DEPTH)
		return false;
	if (UNLIKELY(!thread->in_team))
		enlist(thread);
	team->leader = thread;
	team->depth = thread->depth;
	team->folding = !thread->depth && thread->burst.ended ? fold_as_leader(thread, clock_ticks()) : FOLD_NOT;
	team->number = ((int64_t)thread->track->thread << 40) + ++thread->teams;
	wait_begin(thread, NAME_omp_parallel, site, (struct pairs){{KEY_TEAM}, {team->number}});
	if (body)
		thread->wait.site = thread->call->line->site = thread->call->site =
			site_with_body(thread->call->site, body);
	team->site = thread->call->site;
	team->start = thread->call->start;
	return true;
}

void team_unpark(struct live_thread *thread)
{
	int64_t parked;
	while ((parked = __atomic_load_n(&thread->parked, __ATOMIC_ACQUIRE)) &&
	       (parked == LEADER_WRITES ||
		!__atomic_compare_exchange_n(&thread->parked, &parked, 0, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)))
		sched_yield();
}

/* The first team's cores have been idle since the program's own work began, though its threads may be younger. */
static void begin_idle(struct live_thread *thread, const struct team *team)
{
	struct live_track *track = thread->track;
	bool is_first = !thread->in_team && team->number == 1 && work_begun && !track->ordinal;
	if (!thread->in_team)
		enlist(thread);
	wait_begin(thread, NAME_omp_idle, team->site, (struct pairs){.keys = {0}});
	for (uint64_t i = 0; is_first && i < track->count; i++)
		is_first = track->live->lines[i].kind != KIND_CALL || &track->live->lines[i] == thread->call->line;
	for (uint64_t i = 0; is_first && i < track->count; i++)
		thread->call->start = track->live->lines[i].time = LESSER(work_begun, team->start);
}

static struct live_thread *wake_in_pool(const struct team *team)
{
	struct live_thread *thread = this_thread ?: thread_make(true);
	if (!thread)
		return NULL;
	team_unpark(thread);
	if (thread->call && !thread->wait.parks)
		return NULL;
	if (!thread->call && thread_ready())
		begin_idle(thread, team);
	if (!thread->call)
		return NULL;
	thread->call->line->site = team->site;
	thread->depth = 0;
	return thread;
}

struct live_thread *team_begin(const struct team *team, int size, uintptr_t key)
{
	bool leads = team->leader == this_thread;
	struct live_thread *thread = leads ? this_thread : wake_in_pool(team);
	if (!thread || !thread->call)
		return NULL;
	struct call *call = thread->call;
	call->line->pairs = (struct pairs){{KEY_TEAM, KEY_SIZE}, {team->number, size}};
	wait_finish(thread);
	uint64_t ordinal = call->ordinal;
	if (size == 1) {
		if (!call->silent)
			line_retract(thread->track->thread, ordinal);
		return NULL;
	}
	if (!leads && team->folding && ordinal + 1 == next_ordinal(thread->track)) {
		fold_in_pool(thread, team->folding);
		ordinal = next_ordinal(thread->track) - 1;
	}
	if (!thread->depth)
		thread->burst.region = call->silent ? 0 : ordinal + 1;
	thread->run.latest = call->end;
	thread->members[thread->depth++] = (struct team_member){key, team->site, team->number, size, 0, leads};
	return thread;
}

static struct team_member *member_with(struct live_thread *thread, uintptr_t key)
{
	return thread && thread->depth && thread->members[thread->depth - 1].key == key
		       ? &thread->members[thread->depth - 1]
		       : NULL;
}

static struct pairs next_round(struct team_member *member)
{
	return (struct pairs){{KEY_TEAM, KEY_SIZE, KEY_ROUND}, {member->team, member->size, member->round++}};
}

struct live_thread *team_barrier(uintptr_t key, uintptr_t site)
{
	struct team_member *member = member_with(this_thread, key);
	if (!member)
		return NULL;
	struct pairs pairs = next_round(member);
	return wait_begin(thread_ready(), NAME_omp_barrier, site ?: member->site, pairs);
}

static void park(struct live_thread *thread)
{
	struct call *call = wait_open(thread);
	if (call->silent) {
		wait_finish(thread);
		return;
	}
	call->line->dur = 0;
	thread->parked_line = call->ordinal++;
	call->line = track_line(thread->track, KIND_CALL, call->start, thread_labels + NAME_omp_idle, call->site);
	call->line->dur = LINE_OPEN;
	call->line->tag = LINE_MAY_OUTLIVE;
	call_run(call);
	__atomic_store_n(&thread->parked, thread->wait.pairs.values[0], __ATOMIC_RELEASE);
}

void task_returns(struct live_thread *thread, const struct thread_wait *wait)
{
	if (!thread_ready())
		return;
	thread->wait = *wait;
	if (wait->parks)
		park(thread);
	else
		call_run(wait_open(thread));
}

void team_arrive(uintptr_t key)
{
	struct live_thread *thread = this_thread;
	struct team_member *member = member_with(thread, key);
	if (!member)
		return;
	thread->depth--;
	task_returns(thread, &(struct thread_wait){NAME_omp_join, member->site, next_round(member), !member->leads});
}

/* Only the last piece of a barrier is the thread's arrival. */
bool task_interrupts(struct live_thread *thread, struct thread_wait *wait)
{
	struct call *call = thread->call;
	if (!call || thread->wait.name < NAME_omp_join || thread->wait.name > NAME_omp_taskwait)
		return false;
	*wait = thread->wait;
	team_unpark(thread);
	if (wait->parks && call->ordinal + 1 == next_ordinal(thread->track) && thread->track->count > 1) {
		call->line = line_numbered(thread->track, --call->ordinal);
		call->start = call->line->time;
		thread->track->count--;
	}
	if (wait->name != NAME_omp_taskwait)
		call->line->pairs.keys[0] = 0;
	wait_end(thread);
	return true;
}

static void end_barrier_of(struct live_thread *thread, int64_t team, int64_t end)
{
	if (__atomic_load_n(&thread->parked, __ATOMIC_RELAXED) != team ||
	    !__atomic_compare_exchange_n(&thread->parked, &team, LEADER_WRITES, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return;
	struct line *join = line_numbered(thread->track, thread->parked_line);
	struct call *idle = thread->call;
	if (join && end > join->time) {
		idle->line->time = idle->start = end;
		idle->name = idle->line->name;
		join->dur = end - join->time;
	}
	__atomic_store_n(&thread->parked, 0, __ATOMIC_RELEASE);
}

void team_join(const struct team *team)
{
	struct live_thread *leader = team->leader;
	const struct call *call = leader->call;
	wait_finish(leader);
	leader->depth = team->depth;
	int64_t end = call ? call->end : clock_ticks();
	bool folds = !team->depth && earns_folding(&leader->burst.credit, end - team->start);
	leader->burst.ended = folds ? end : 0;
	for (struct live_thread *each = __atomic_load_n(&all_threads, __ATOMIC_ACQUIRE); each && !folds;
	     each = each->next)
		end_barrier_of(each, team->number, end);
}

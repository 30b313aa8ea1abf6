/* Neither runtime tells a pool thread that the closing barrier is over: it sleeps on until the next region. So it
 * parks. It writes an omp_join of no length and an open omp_idle, and leaves both to the leader, which moves the
 * boundary between them to the region's end. `parked` says whose they are: the team's number while either thread may
 * take them, LEADER_WRITES, or 0. */
#include "monitor/guest/threads/team.h"

#include <sched.h>

#include "monitor/guest/stacks/bodies.h"
#include "monitor/guest/stacks/callers.h"
#include "monitor/guest/threads/burst.h"
#include "monitor/guest/threads/waits.h"

enum { LEADER_WRITES = -1 };

/* The count starts again after so many, since it must not reach into the rest of a ticket. */
#define TEAMS_MAX (1LL << (TEAM_NUMBER_BITS - 1))

const char any_task;
struct poster posters[THREADS_RECORDED * POSTERS];

static int64_t first_team_start;

/* A whole `struct pairs` would be built on the stack and copied, and the processor stalls on that. */
static void pairs_set(struct pairs *pairs, int place, enum key key, int64_t value)
{
	pairs->keys[place] = (uint16_t)key;
	pairs->values[place] = value;
}

static int64_t team_number(team_ticket ticket)
{
	return poster_of(ticket)->first_team + (int64_t)(ticket & ((1ULL << TEAM_NUMBER_BITS) - 1));
}

static enum team_folding team_folding(team_ticket ticket)
{
	return ticket >> TEAM_NUMBER_BITS & ((1 << FOLDING_BITS) - 1);
}

static unsigned poster_bit(team_ticket ticket)
{
	return 1U << (size_t)(poster_of(ticket) - posters) % POSTERS;
}

static __attribute__((noinline)) void enlist(struct live_thread *thread)
{
	thread->in_team = true;
	__atomic_store_n(&thread->is_unsummed, false, __ATOMIC_RELAXED);
	thread_define_affinity(thread);
}

ALWAYS_INLINE bool poster_shows(const struct poster *poster, const struct team_directive *directive, uintptr_t site)
{
	return poster->call_site == site && poster->directive.address == directive->address &&
	       poster->directive.body == directive->body && poster->directive.data == directive->data &&
	       poster->directive.size == directive->size;
}

/* Gives the place among the leader's own. One of them must be free. */
static __attribute__((noinline)) unsigned find_poster(struct live_thread *thread,
						      const struct team_directive *directive, uintptr_t site)
{
	unsigned own = site % POSTERS;
	while (thread->posters_up >> own & 1)
		own = (own + 1) % POSTERS;
	struct poster *poster = &posters[thread->first_poster + own];
	if (!poster_shows(poster, directive, site))
		*poster = (struct poster){*directive, thread, site,
					  directive->body ? site_with_body(site, (uintptr_t)directive->body) : site,
					  thread->first_team};
	return own;
}

/* Gives the poster's place. */
ALWAYS_INLINE size_t put_up_poster(struct live_thread *thread, const struct team_directive *directive)
{
	uintptr_t site = call_site_inline(thread->track, site_in_program(thread, directive->address));
	unsigned own = site % POSTERS;
	if (UNLIKELY(thread->posters_up || !poster_shows(&posters[thread->first_poster + own], directive, site)))
		own = find_poster(thread, directive, site);
	thread->posters_up |= 1U << own;
	return thread->first_poster + own;
}

/* For a region inside another, or a thread's first. Its posters may be those of the process that forked this one. */
static __attribute__((noinline)) bool may_lead(struct live_thread *thread)
{
	if (!thread->in_team)
		enlist(thread);
	if (!thread->teams) {
		for (unsigned own = 0; own < POSTERS; own++)
			posters[thread->first_poster + own].directive.size = NONE; /* like no directive */
		thread->first_team = thread->first_team ?: (int64_t)thread->track->thread << TEAM_NUMBER_BITS;
	}
	if (!thread->teams && !thread->first_team)
		first_team_start = clock_ticks();
	return thread->depth < TEAM_DEPTH && thread->posters_up != (1U << POSTERS) - 1;
}

bool team_fork(struct live_thread *thread, struct team *team, const struct team_directive *directive)
{
	if (UNLIKELY(thread->depth || thread->posters_up || !thread->teams) && !may_lead(thread))
		return false;
	thread->busy = true;
	size_t place = put_up_poster(thread, directive);
	struct call_opening opening = wait_push(thread, NAME_omp_parallel, posters[place].site);
	int64_t count = thread->teams = (thread->teams & (TEAMS_MAX - 1)) + 1, now = clock_ticks();
	enum team_folding folding = FOLD_NOT;
	if (LIKELY(!thread->depth && now < thread->burst.open_until))
		folding = fold_region(thread, thread->track->count, now - FOLD_SPAN * tiny_ticks);
	*team = (struct team){thread, (place << FOLDING_BITS | folding) << TEAM_NUMBER_BITS | (uint64_t)count, now,
			      thread->depth};
	struct call *call = wait_stamp(thread, opening, now);
	thread->wait.parks = false;
	call->line->tag = LINE_MAY_OUTLIVE;
	pairs_set(&call->line->pairs, 0, KEY_TEAM, thread->first_team + count);
	call_run(call);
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
static __attribute__((noinline)) void begin_idle(struct live_thread *thread, team_ticket ticket)
{
	struct live_track *track = thread->track;
	bool is_first = !thread->in_team && team_number(ticket) == 1 && work_begun && !track->ordinal;
	if (!thread->in_team)
		enlist(thread);
	wait_begin(thread, NAME_omp_idle, poster_of(ticket)->site, (struct pairs){.keys = {0}});
	for (uint64_t i = 0; is_first && i < track->count; i++)
		is_first = track->live->lines[i].kind != KIND_CALL || &track->live->lines[i] == thread->call->line;
	for (uint64_t i = 0; is_first && i < track->count; i++)
		thread->call->start = track->live->lines[i].time = LESSER(work_begun, first_team_start);
}

/* A leader leaves the lines of a region that it folds alone, so taking them back needs no lock. */
ALWAYS_INLINE void unpark_for(struct live_thread *thread, team_ticket ticket)
{
	if (team_folding(ticket) && __atomic_load_n(&thread->parked, __ATOMIC_RELAXED) == team_number(ticket) - 1)
		__atomic_store_n(&thread->parked, 0, __ATOMIC_RELAXED);
	else
		team_unpark(thread);
}

ALWAYS_INLINE struct live_thread *wake_in_pool(team_ticket ticket)
{
	struct live_thread *thread = this_thread ?: thread_make(true);
	if (UNLIKELY(!thread))
		return NULL;
	unpark_for(thread, ticket);
	if (UNLIKELY(thread->call && !thread->wait.parks))
		return NULL;
	if (UNLIKELY(!thread->call) && thread_ready())
		begin_idle(thread, ticket);
	if (UNLIKELY(!thread->call))
		return NULL;
	if (team_folding(ticket))
		fold_in_pool(thread, thread->call, team_folding(ticket));
	thread->call->line->site = poster_of(ticket)->site;
	thread->depth = 0;
	return thread;
}

void team_begin(team_ticket ticket, int size, uintptr_t key)
{
	const struct poster *poster = poster_of(ticket);
	bool leads = poster->leader == this_thread;
	struct live_thread *thread = leads ? this_thread : wake_in_pool(ticket);
	if (UNLIKELY(!thread || !thread->call))
		return;
	struct call *call = thread->call;
	int64_t number = team_number(ticket);
	pairs_set(&call->line->pairs, 0, KEY_TEAM, number);
	pairs_set(&call->line->pairs, 1, KEY_SIZE, size);
	wait_finish(thread);
	if (UNLIKELY(size == 1)) {
		if (!call->silent)
			line_retract(thread->track->thread, call->ordinal);
		return;
	}
	if (!thread->depth)
		thread->burst.region = call->silent ? 0 : call->ordinal + 1;
	thread->run.latest = call->end;
	thread->members[thread->depth++] = (struct team_member){key, poster->site, number, size, 0, leads};
}

static struct team_member *member_with(struct live_thread *thread, uintptr_t key)
{
	return thread && thread->depth && thread->members[thread->depth - 1].key == key
		       ? &thread->members[thread->depth - 1]
		       : NULL;
}

ALWAYS_INLINE void name_round(struct pairs *pairs, const struct team_member *member)
{
	pairs_set(pairs, 0, KEY_TEAM, member->team);
	pairs_set(pairs, 1, KEY_SIZE, member->size);
	pairs_set(pairs, 2, KEY_ROUND, member->round);
	pairs->keys[3] = KEY_NONE;
}

struct live_thread *team_barrier(uintptr_t key, uintptr_t site)
{
	struct team_member *member = member_with(this_thread, key);
	if (!member)
		return NULL;
	struct pairs pairs = {0};
	name_round(&pairs, member);
	member->round++;
	return wait_begin(thread_ready(), NAME_omp_barrier, site ?: member->site, pairs);
}

ALWAYS_INLINE void park(struct live_thread *thread, struct call *call)
{
	if (UNLIKELY(call->silent)) {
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

ALWAYS_INLINE void run_or_park(struct live_thread *thread, struct call *call)
{
	if (thread->wait.parks)
		park(thread, call);
	else
		call_run(call);
}

void task_returns(struct live_thread *thread, const struct thread_wait *wait)
{
	if (!thread_ready())
		return;
	thread->wait = *wait;
	run_or_park(thread, wait_open(thread));
}

void team_arrive(uintptr_t key)
{
	struct live_thread *thread = this_thread;
	struct team_member *member = member_with(thread, key);
	if (UNLIKELY(!member))
		return;
	thread->depth--;
	if (UNLIKELY(!thread_ready()))
		return;
	thread->busy = true;
	struct call_opening opening = wait_push(thread, NAME_omp_join, member->site);
	struct call *call = wait_stamp(thread, opening, clock_ticks());
	name_round(&call->line->pairs, member);
	name_round(&thread->wait.pairs, member);
	thread->wait.parks = !member->leads;
	run_or_park(thread, call);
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

static __attribute__((noinline)) void end_barrier_of(struct live_thread *thread, int64_t team, int64_t end)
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
	leader->posters_up &= ~poster_bit(team->ticket);
	int64_t end = call ? call->end : clock_ticks();
	bool folds = !team->depth && earns_folding(&leader->burst.credit, end - team->start);
	leader->burst.open_until = folds ? end + tiny_ticks : 0;
	for (struct live_thread *each = __atomic_load_n(&all_threads, __ATOMIC_ACQUIRE); each && !folds;
	     each = each->next)
		end_barrier_of(each, team_number(team->ticket), end);
}

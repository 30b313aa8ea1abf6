/* Parallel regions, for either runtime. The leader is the thread that meets the directive; the others are a pool's.
 *
 *	team_fork		the leader
 *	team_begin		each thread
 *	... its share, with team_barrier and tasks ...
 *	team_arrive		each thread, at the closing barrier
 *	team_join		the leader
 *
 * An empty region takes a few cache misses, so each line that the leader writes and the others read adds a tenth to it.
 * What they need of it therefore comes in two parts. A poster has what is the same whenever a directive is met, and is
 * written only when that changes. A ticket has the rest, in the one word that the runtime hands to each thread anyway.
 */
#pragma once

#include "monitor/guest/threads/thread.h"

enum { POSTERS = 16, TEAM_NUMBER_BITS = 40, FOLDING_BITS = 2 };

/* As the runtime's wrappers know a region. */
struct team_directive {
	uintptr_t address;    /* that the runtime returns to */
	void (*body)(void *); /* NULL if the runtime does not tell */
	void *data;
	int size; /* of the team, if it has more than its leader; 0 if that is not known beforehand */
};

struct poster {
	_Alignas(64) struct team_directive directive;
	const struct live_thread *leader;
	uintptr_t call_site, site; /* of the call, and with the body */
	int64_t first_team;	   /* the leader's teams are numbered from here */
};

/* Each leader has its own. Any thread may read one while its region runs. */
extern UNEXPORTED struct poster posters[THREADS_RECORDED * POSTERS];

/* From the top: the poster's place, how the region before this one is folded, and a count of the leader's teams. */
typedef uint64_t team_ticket;

static inline const struct poster *poster_of(team_ticket ticket)
{
	return &posters[ticket >> (TEAM_NUMBER_BITS + FOLDING_BITS)];
}

/* The leader's alone. */
struct team {
	struct live_thread *leader;
	team_ticket ticket; /* never 0 */
	int64_t start;
	int depth; /* the leader's, outside */
};

/* The thread must be ready. False if the region is not recorded. */
bool team_fork(struct live_thread *, struct team *, const struct team_directive *);

void team_begin(team_ticket, int size, uintptr_t key);

/* These do nothing unless the thread's innermost team has the key. The caller ends the barrier's wait. */
struct live_thread *team_barrier(uintptr_t key, uintptr_t site);
void team_arrive(uintptr_t key);

void team_join(const struct team *);

/* Takes a pool thread's lines back from the leader. */
void team_unpark(struct live_thread *);

/* A task that runs in a wait is work. The first ends the wait, if there is one; the second goes on with it. */
bool task_interrupts(struct live_thread *, struct thread_wait *);
void task_returns(struct live_thread *, const struct thread_wait *);

/* What omp_taskwait waits for, and a task's end releases. */
extern const char any_task;

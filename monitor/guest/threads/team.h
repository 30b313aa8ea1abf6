/* Parallel regions, for either runtime. The leader is the thread that meets the directive; the others are a pool's.
 *
 *	team_fork		the leader
 *	team_begin		each thread
 *	... its share, with team_barrier and tasks ...
 *	team_arrive		each thread, at the closing barrier
 *	team_join		the leader
 */
#pragma once

#include "monitor/guest/threads/thread.h"

enum team_folding { FOLD_NOT, FOLD_ANEW, FOLD_ON };

/* The leader's, which the others read as they begin. */
struct team {
	struct live_thread *leader;
	uintptr_t site;
	int64_t number, start;
	int depth;		   /* the leader's, outside */
	enum team_folding folding; /* of the region before this one */
};

/* The thread must be ready. `body` may be 0. False if the region is not recorded. */
bool team_fork(struct live_thread *, struct team *, uintptr_t site, uintptr_t body);

/* Gives the thread, or NULL if its share is not recorded. */
struct live_thread *team_begin(const struct team *, int size, uintptr_t key);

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

/* A program may start new threads in each of its steps. A track for each would cost a file,
 * and would make every reader's memory grow with the run. So a thread leaves its track to the next one in its role. */
#pragma once

#include "monitor/guest/core/probe.h"

struct live_track;

/* A track's. Zeroed is ready. */
struct succession {
	struct thread_role role;
	bool is_listed, is_vacant; /* any thread may look at the latter */
	int64_t ended; /* the ticks at which its latest thread did, if a source wants it passed on; else 0 */
	struct live_track *next;
};

/* Without a function, the thread neither takes a track over nor leaves its own. */
extern PER_THREAD struct thread_role this_role;

/* A track that was left in this thread's role, or NULL. It takes no lock. */
struct live_track *vacancy_take(void);

/* At the thread's exit. If true, the track is no longer the caller's. */
bool vacancy_leave(struct live_track *);

/* Lends each vacant track to `visit`. */
void vacancies_each(void (*visit)(struct live_track *));

void vacancies_forget(void);

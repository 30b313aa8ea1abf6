#include "monitor/guest/core/vacancy.h"

#include "monitor/guest/core/track.h"

/* The tracks of the first threads that end stay vacant, so that a program with a few helpers has a number for each. */
enum { THREADS_KEPT_APART = 8 };

PER_THREAD struct thread_role this_role;

static struct live_track *listed; /* all that have ever been left, the newest first */
static int threads_ended;

static struct live_track *first_listed(void)
{
	return __atomic_load_n(&listed, __ATOMIC_ACQUIRE);
}

static bool occupy(struct live_track *track)
{
	return __atomic_exchange_n(&track->succession.is_vacant, false, __ATOMIC_ACQUIRE);
}

static void vacate(struct live_track *track)
{
	__atomic_store_n(&track->succession.is_vacant, true, __ATOMIC_RELEASE);
}

struct live_track *vacancy_take(void)
{
	for (struct live_track *track = first_listed(); track && this_role.function; track = track->succession.next)
		if (track->succession.role.function == this_role.function &&
		    track->succession.role.place == this_role.place && occupy(track))
			return track;
	return NULL;
}

static void list(struct live_track *track)
{
	struct succession *succession = &track->succession;
	if (__atomic_fetch_add(&threads_ended, 1, __ATOMIC_RELAXED) >= THREADS_KEPT_APART)
		succession->role = this_role;
	succession->is_listed = true;
	succession->next = first_listed();
	while (!__atomic_compare_exchange_n(&listed, &succession->next, track, true, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE))
		;
}

/* A track that is listed must stay, even if no thread can use it again. */
bool vacancy_leave(struct live_track *track)
{
	bool is_usable = track->succession.ended && !track->depth && this_role.function;
	if (is_usable && !track->succession.is_listed)
		list(track);
	bool stays = track->succession.is_listed;
	if (is_usable)
		vacate(track);
	return stays;
}

void vacancies_each(void (*visit)(struct live_track *))
{
	for (struct live_track *track = first_listed(); track; track = track->succession.next)
		if (occupy(track)) {
			visit(track);
			vacate(track);
		}
}

void vacancies_forget(void)
{
	listed = NULL;
	threads_ended = 0;
	this_role.function = NULL;
}

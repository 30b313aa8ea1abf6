/* What the monitor knows of a communicator, datatype, window or file, by its handle. */
#pragma once

#include <pthread.h>

#include "monitor/mpi/real.h"

enum thing_kind { THING_COMM, THING_TYPE, THING_WINDOW, THING_FILE, THING_KINDS };
enum { THINGS_CACHED = 16 };

struct thing {
	struct comm *comm; /* itself, or a window's */
	int64_t size;	   /* of a predefined datatype, or NONE */
	uint32_t label;
};

/* Each thread's latest finds, good until any handle changes its meaning. */
extern PER_THREAD struct cached_thing {
	uint64_t key, generation;
	struct thing thing;
} things_cached[THINGS_CACHED];
extern uint64_t things_generation;

const struct thing *thing_find_slowly(uint64_t key, struct cached_thing *);

static inline uint64_t thing_key(enum thing_kind kind, uintptr_t handle)
{
	return (uint64_t)handle * THING_KINDS + kind;
}

/* NULL if it is unknown. Good until this thread's next find. */
ALWAYS_INLINE const struct thing *thing_find(enum thing_kind kind, uintptr_t handle)
{
	uint64_t key = thing_key(kind, handle);
	struct cached_thing *cached = &things_cached[(key * 0x9e3779b97f4a7c15 >> 32) % THINGS_CACHED];
	if (cached->key == key && cached->generation == __atomic_load_n(&things_generation, __ATOMIC_ACQUIRE))
		return &cached->thing;
	return thing_find_slowly(key, cached);
}

void thing_keep(enum thing_kind, uintptr_t handle, struct thing);

/* Forgets it, unless another thread has been given the handle again and it has another label by now. */
void thing_drop(enum thing_kind, uintptr_t handle, uint32_t label);

/* The backend's shared state is locked only if threads may be in MPI at once. Never call MPI with it held. */
extern bool mpi_threaded;
extern pthread_mutex_t mpi_state_lock;

static inline void state_lock(void)
{
	if (UNLIKELY(mpi_threaded))
		pthread_mutex_lock(&mpi_state_lock);
}

static inline void state_unlock(void)
{
	if (UNLIKELY(mpi_threaded))
		pthread_mutex_unlock(&mpi_state_lock);
}

/* Adds to a number that threads share, and returns the sum. */
static inline int64_t shared_add(int64_t *number, int64_t more)
{
	return UNLIKELY(mpi_threaded) ? __atomic_add_fetch(number, more, __ATOMIC_ACQ_REL) : (*number += more);
}

/* What the monitor knows of a communicator, datatype, window or file, by its handle. */
#pragma once

#include <pthread.h>

#include "monitor/base/hash.h"
#include "monitor/guest/mpi/backend/real.h"

enum handle_kind { HANDLE_COMM, HANDLE_TYPE, HANDLE_WINDOW, HANDLE_FILE, HANDLE_KINDS };
enum { HANDLE_CACHE_BITS = 4, HANDLES_CACHED = 1 << HANDLE_CACHE_BITS };

struct handle_info {
	struct mpi_comm *comm; /* itself, or a window's */
	int64_t size;	       /* of a predefined datatype, or NONE */
	uint32_t label;
	uint32_t comm_label; /* of a file, which may outlive its communicator */
};

/* Each thread's latest finds, good until any handle changes its meaning. */
extern PER_THREAD struct cached_handle {
	uint64_t key, generation;
	struct handle_info info;
} handles_cached[HANDLES_CACHED];
extern UNEXPORTED uint64_t handles_generation;

const struct handle_info *handle_find_slowly(uint64_t key, struct cached_handle *);

static inline uint64_t handle_key(enum handle_kind kind, uintptr_t handle)
{
	return (uint64_t)handle * HANDLE_KINDS + kind;
}

/* NULL if it is unknown. Good until this thread's next find. */
ALWAYS_INLINE const struct handle_info *handle_find(enum handle_kind kind, uintptr_t handle)
{
	uint64_t key = handle_key(kind, handle);
	struct cached_handle *cached = &handles_cached[hash_place(key, HANDLE_CACHE_BITS)];
	__asm__("" : "+r"(cached)); /* or GCC works a thread's address out anew for each member */
	if (LIKELY(cached->key == key && cached->generation == __atomic_load_n(&handles_generation, __ATOMIC_ACQUIRE)))
		return &cached->info;
	return handle_find_slowly(key, cached);
}

void handle_keep(enum handle_kind, uintptr_t handle, struct handle_info);

/* Forgets it, unless another thread has been given the handle again and it has another label by now. */
void handle_drop(enum handle_kind, uintptr_t handle, uint32_t label);

/* The backend's shared state is locked only if threads may be in MPI at once. Never call MPI with it held. */
extern UNEXPORTED bool mpi_threaded;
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

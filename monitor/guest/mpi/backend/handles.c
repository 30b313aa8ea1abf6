#include "monitor/guest/mpi/backend/handles.h"

#include "monitor/guest/core/notes.h"

struct kept_handle {
	uint64_t key;
	struct handle_info info;
};

PER_THREAD struct cached_handle handles_cached[HANDLES_CACHED];
uint64_t handles_generation = 1;
bool mpi_threaded;
pthread_mutex_t mpi_state_lock = PTHREAD_MUTEX_INITIALIZER;

static struct map handles = MAP_OF(struct kept_handle);

const struct handle_info *handle_find_slowly(uint64_t key, struct cached_handle *cached)
{
	state_lock();
	const struct kept_handle *kept = map_find(&handles, &key);
	if (kept)
		*cached = (struct cached_handle){key, handles_generation, kept->info};
	state_unlock();
	return kept ? &cached->info : NULL;
}

void handle_keep(enum handle_kind kind, uintptr_t handle, struct handle_info info)
{
	uint64_t key = handle_key(kind, handle);
	state_lock();
	struct kept_handle *kept = map_try(&handles, &key);
	if (kept) {
		kept->info = info;
		__atomic_add_fetch(&handles_generation, 1, __ATOMIC_RELEASE);
	}
	state_unlock();
	if (!kept)
		note_no_memory();
}

void handle_drop(enum handle_kind kind, uintptr_t handle, uint32_t label)
{
	uint64_t key = handle_key(kind, handle);
	state_lock();
	struct kept_handle *kept = map_find(&handles, &key);
	if (kept && kept->info.label == label) {
		map_remove(&handles, kept);
		__atomic_add_fetch(&handles_generation, 1, __ATOMIC_RELEASE);
	}
	state_unlock();
}

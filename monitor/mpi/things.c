#include "monitor/mpi/things.h"

#include "monitor/probe/notes.h"

struct kept_thing {
	uint64_t key;
	struct thing thing;
};

PER_THREAD struct cached_thing things_cached[THINGS_CACHED];
uint64_t things_generation = 1;
bool mpi_threaded;
pthread_mutex_t mpi_state_lock = PTHREAD_MUTEX_INITIALIZER;

static struct map things = MAP_OF(struct kept_thing);

const struct thing *thing_find_slowly(uint64_t key, struct cached_thing *cached)
{
	state_lock();
	const struct kept_thing *kept = map_find(&things, &key);
	if (kept)
		*cached = (struct cached_thing){key, things_generation, kept->thing};
	state_unlock();
	return kept ? &cached->thing : NULL;
}

void thing_keep(enum thing_kind kind, uintptr_t handle, struct thing thing)
{
	uint64_t key = thing_key(kind, handle);
	state_lock();
	struct kept_thing *kept = map_try(&things, &key);
	if (kept) {
		kept->thing = thing;
		__atomic_add_fetch(&things_generation, 1, __ATOMIC_RELEASE);
	}
	state_unlock();
	if (!kept)
		note_no_memory();
}

void thing_drop(enum thing_kind kind, uintptr_t handle, uint32_t label)
{
	uint64_t key = thing_key(kind, handle);
	state_lock();
	struct kept_thing *kept = map_find(&things, &key);
	if (kept && kept->thing.label == label) {
		map_remove(&things, kept);
		__atomic_add_fetch(&things_generation, 1, __ATOMIC_RELEASE);
	}
	state_unlock();
}

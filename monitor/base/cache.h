/* Things that are costly to make, kept by name. Each is made once, however many threads ask for it, and the making of
 * one holds up no other. Those least recently used go when room is short, unless somebody holds them. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* What a cache may keep in all, or what one thing takes. */
struct footprint {
	uint64_t values, memory, files, disk;
};

#define NO_LIMIT ((struct footprint){UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX})

struct kept {
	void *value;

	/* The cache's own. */
	char *key;
	void (*destroy)(void *value);
	struct footprint footprint;
	struct kept *older, *newer; /* among those that nobody holds */
	size_t holders;
};

struct cache {
	struct footprint limit, used;
	void *index;
	struct kept idle; /* the head of a ring */
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

/* Returns the thing and says what it takes, or NULL with a fault. */
typedef void *cache_maker(const void *context, struct footprint *);

void cache_init(struct cache *, struct footprint limit);

/* Holds the thing until cache_release. NULL with a fault if `make` fails, or if this thread is interrupted while it
 * waits for another. Failures are not kept. `destroy` may be NULL. */
struct kept *cache_get(struct cache *, const char *key, cache_maker *make, void (*destroy)(void *),
		       const void *context);

void cache_release(struct cache *, struct kept *);

/* Nothing may be held. */
void cache_free(struct cache *);

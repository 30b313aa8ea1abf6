#include "monitor/base/cache.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/fault.h"

void cache_init(struct cache *cache, struct footprint limit)
{
	*cache = (struct cache){.limit = limit};
	cache->idle.older = cache->idle.newer = &cache->idle;
	pthread_mutex_init(&cache->lock, NULL);
	pthread_cond_init(&cache->changed, NULL);
}

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct kept *)a)->key, ((const struct kept *)b)->key);
}

static void account(struct footprint *used, const struct footprint *part, int sign)
{
	used->values += sign * part->values;
	used->memory += sign * part->memory;
	used->files += sign * part->files;
	used->disk += sign * part->disk;
}

static bool overfull(const struct cache *cache)
{
	const struct footprint *used = &cache->used, *limit = &cache->limit;
	return used->values > limit->values || used->memory > limit->memory || used->files > limit->files ||
	       used->disk > limit->disk;
}

static void leave_ring(struct cache *cache, struct kept *kept)
{
	kept->older->newer = kept->newer;
	kept->newer->older = kept->older;
	account(&cache->used, &kept->footprint, -1);
}

static void join_ring(struct cache *cache, struct kept *kept)
{
	kept->newer = &cache->idle;
	kept->older = cache->idle.older;
	kept->older->newer = cache->idle.older = kept;
	account(&cache->used, &kept->footprint, 1);
}

static void discard(struct kept *kept)
{
	if (kept->value && kept->destroy)
		kept->destroy(kept->value);
	free(kept->key);
	free(kept);
}

/* It returns soon in any case, so that the caller can ask whether it is interrupted. */
static void wait_briefly(struct cache *cache)
{
	struct timespec until = interrupt_next_look();
	pthread_cond_timedwait(&cache->changed, &cache->lock, &until);
}

/* The finished thing, or an empty place that the caller must fill. */
static struct kept *claim(struct cache *cache, const char *key)
{
	struct kept **found;
	while ((found = tfind(&(struct kept){.key = (char *)key}, &cache->index, by_key)) && !(*found)->value) {
		wait_briefly(cache);
		if (interrupted())
			return NULL;
	}
	if (found) {
		if ((*found)->holders++ == 0)
			leave_ring(cache, *found);
		return *found;
	}
	struct kept *kept = allocate(1, sizeof *kept);
	*kept = (struct kept){.key = must_alloc(strdup(key)), .holders = 1};
	must_alloc(tsearch(kept, &cache->index, by_key));
	return kept;
}

struct kept *cache_get(struct cache *cache, const char *key, cache_maker *make, void (*destroy)(void *),
		       const void *context)
{
	pthread_mutex_lock(&cache->lock);
	struct kept *kept = claim(cache, key);
	pthread_mutex_unlock(&cache->lock);
	if (!kept || kept->value)
		return kept;

	struct footprint *footprint = &kept->footprint;
	void *value = make(context, footprint);
	/* A giant counts for less than it is, or it would be gone between the stat that made it and the open. */
	footprint->values = 1;
	footprint->memory = LESSER(footprint->memory, cache->limit.memory / 3);
	footprint->disk = LESSER(footprint->disk, cache->limit.disk / 3);

	pthread_mutex_lock(&cache->lock);
	kept->value = value;
	kept->destroy = destroy;
	if (!value) {
		tdelete(kept, &cache->index, by_key);
		discard(kept);
	}
	pthread_cond_broadcast(&cache->changed);
	pthread_mutex_unlock(&cache->lock);
	return value ? kept : NULL;
}

/* Closing a large file takes time, so things are destroyed with the lock let go. */
static void trim(struct cache *cache)
{
	for (;;) {
		pthread_mutex_lock(&cache->lock);
		struct kept *oldest = overfull(cache) ? cache->idle.newer : NULL;
		if (oldest) {
			leave_ring(cache, oldest);
			tdelete(oldest, &cache->index, by_key);
		}
		pthread_mutex_unlock(&cache->lock);
		if (!oldest)
			return;
		discard(oldest);
	}
}

void cache_release(struct cache *cache, struct kept *kept)
{
	if (!kept)
		return;
	pthread_mutex_lock(&cache->lock);
	if (--kept->holders == 0)
		join_ring(cache, kept);
	pthread_mutex_unlock(&cache->lock);
	trim(cache);
}

void cache_free(struct cache *cache)
{
	cache->limit = (struct footprint){0};
	trim(cache);
	pthread_mutex_destroy(&cache->lock);
	pthread_cond_destroy(&cache->changed);
}

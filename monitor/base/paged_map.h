/* A map for what has an item for each communicator, window or file, of which a run may make any number.
 *
 * The items in use lie in an ordinary map, and cost what they do there. When that is full, they move to a paged array,
 * with a paged hash table that finds them again. Keys are as in map.h. Those that differ only in the low bits of their
 * first eight bytes are near one another in that table: so put first what counts up, such as an identifier.
 *
 * Items are never removed. Each keeps its place, from 0 in the order of arrival. A pointer to one is good until the
 * next call on the map. A zeroed map may be freed.
 */
#pragma once

#include "monitor/base/map.h"
#include "monitor/base/paged.h"

struct paged_map {
	struct map recent; /* each item with its place after it */
	struct paged items, slots;
	uint64_t count;
	uint64_t stored, slot_count; /* the places below `stored` have a slot */
};

/* `in_use` items, and a thousand or two more, stay in memory. */
struct paged_map paged_map_new(size_t key_size, size_t item_size, size_t in_use);
#define PAGED_MAP_OF(type, in_use) paged_map_new(sizeof(((type *)0)->key), sizeof(type), in_use)

/* As map_find and map_get. */
void *paged_map_find(struct paged_map *, const void *key);
void *paged_map_get(struct paged_map *, const void *key);

void *paged_map_at(struct paged_map *, uint64_t place);
uint64_t paged_map_place(const struct paged_map *, const void *item);

/* Frees the map, and gives its `count` items in order, with any failure that it had. */
struct paged paged_map_sorted(struct paged_map *, int (*compare)(const void *, const void *));

/* -1 with a fault if a scratch file has failed. Items are unreliable from then on, and some may be zeroed. */
int paged_map_status(const struct paged_map *);

void paged_map_free(struct paged_map *);

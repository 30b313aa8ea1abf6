#include "monitor/base/paged_map.h"

#include <string.h>

#include "monitor/base/checksum.h"

enum { HELD_MIN = 2048, SLOTS_HELD_AN_ITEM = 8 };

/* Neighbouring keys have neighbouring slots, and a search strides over such a row. The stride is odd, and so reaches
 * every slot. A slot holds some bits of the hash, above the place plus one. */
enum { NEIGHBOURS = 128, STRIDE = NEIGHBOURS + 1, PLACE_BITS = 40 };
#define PLACE_MASK ((1ULL << PLACE_BITS) - 1)

struct paged_map paged_map_new(size_t key_size, size_t item_size, size_t in_use)
{
	size_t held = HELD_MIN + in_use;
	return (struct paged_map){.recent = {.key_size = key_size, .item_size = item_size + sizeof(uint64_t)},
				  .items = paged_holding(item_size, held),
				  .slots = paged_holding(sizeof(uint64_t), held * SLOTS_HELD_AN_ITEM)};
}

static uint64_t hash_of(const struct paged_map *map, const void *key)
{
	uint64_t first;
	memcpy(&first, key, sizeof first);
	uint64_t parts[] = {first / NEIGHBOURS, checksum((const char *)key + 8, map->recent.key_size - 8)};
	return checksum(parts, sizeof parts) + first % NEIGHBOURS;
}

static uint64_t slot_at(struct paged_map *map, uint64_t at)
{
	return *(const uint64_t *)paged_read(&map->slots, at & (map->slot_count - 1));
}

static void add_slot(struct paged_map *map, uint64_t place)
{
	uint64_t hash = hash_of(map, paged_read(&map->items, place)), at = hash;
	while (slot_at(map, at))
		at += STRIDE;
	*(uint64_t *)paged_at(&map->slots, at & (map->slot_count - 1)) = (hash & ~PLACE_MASK) | (place + 1);
}

static bool find_place(struct paged_map *map, const void *key, uint64_t *place)
{
	if (!map->stored)
		return false;
	uint64_t hash = hash_of(map, key);
	for (uint64_t at = hash, slot; (slot = slot_at(map, at)); at += STRIDE) {
		*place = (slot & PLACE_MASK) - 1;
		if ((slot ^ hash) <= PLACE_MASK &&
		    memcmp(paged_read(&map->items, *place), key, map->recent.key_size) == 0)
			return true;
	}
	return false;
}

uint64_t paged_map_place(const struct paged_map *map, const void *item)
{
	uint64_t place;
	memcpy(&place, (const char *)item + map->items.item_size, sizeof place);
	return place;
}

static void *recent_at(const struct paged_map *map, size_t position)
{
	return map->recent.items.data + position * map->recent.item_size;
}

static void store_items(struct paged_map *map)
{
	for (size_t i = 0; i < map->recent.count; i++)
		memcpy(paged_at(&map->items, paged_map_place(map, recent_at(map, i))), recent_at(map, i),
		       map->items.item_size);
	map_free(&map->recent);
}

static void spill(struct paged_map *map)
{
	store_items(map);
	if (2 * map->count > map->slot_count) {
		paged_free(&map->slots);
		map->stored = 0;
		map->slot_count = 1ULL << (66 - __builtin_clzll(map->count));
	}
	for (; map->stored < map->count && !map->items.failure; map->stored++)
		add_slot(map, map->stored);
}

static void *bring_in(struct paged_map *map, const void *key, uint64_t place)
{
	if (map->recent.count >= map->items.held)
		spill(map);
	char *item = map_get(&map->recent, key);
	memcpy(item + map->items.item_size, &place, sizeof place);
	return item;
}

void *paged_map_find(struct paged_map *map, const void *key)
{
	void *item = map_find(&map->recent, key);
	uint64_t place;
	if (item || !find_place(map, key, &place))
		return item;
	item = bring_in(map, key, place);
	size_t key_size = map->recent.key_size;
	memcpy((char *)item + key_size, (const char *)paged_read(&map->items, place) + key_size,
	       map->items.item_size - key_size);
	return item;
}

void *paged_map_get(struct paged_map *map, const void *key)
{
	void *item = paged_map_find(map, key);
	if (item)
		return item;
	item = bring_in(map, key, map->count);
	map->count++;
	return item;
}

void *paged_map_at(struct paged_map *map, uint64_t place)
{
	if (!map->slot_count)
		return recent_at(map, place);
	if (place >= map->stored)
		spill(map);
	char key[map->recent.key_size];
	memcpy(key, paged_read(&map->items, place), sizeof key);
	return paged_map_find(map, key) ?: bring_in(map, key, place);
}

struct paged paged_map_sorted(struct paged_map *map, int (*compare)(const void *, const void *))
{
	store_items(map);
	struct paged items = map->items;
	items.failure = items.failure ?: map->slots.failure;
	map->items.pages = NULL;
	paged_map_free(map);
	paged_sort(&items, map->count, compare);
	return items;
}

int paged_map_status(const struct paged_map *map)
{
	return paged_status(&map->items) | paged_status(&map->slots);
}

void paged_map_free(struct paged_map *map)
{
	map_free(&map->recent);
	paged_free(&map->items);
	paged_free(&map->slots);
}

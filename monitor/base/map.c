#include "monitor/base/map.h"

#include <stdlib.h>
#include <string.h>

static uint64_t key_part(const void *key, size_t offset)
{
	uint64_t part;
	memcpy(&part, (const char *)key + offset, sizeof part);
	return part;
}

static inline size_t home_slot(const struct map *map, const void *key, size_t key_size)
{
	uint64_t hash = 0;
#pragma GCC unroll 5
	for (size_t offset = 0; offset < key_size; offset += 8) {
		hash = (hash ^ key_part(key, offset)) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash & (map->slot_count - 1);
}

static inline bool same_key(const void *a, const void *b, size_t key_size)
{
	uint64_t difference = 0;
#pragma GCC unroll 5
	for (size_t offset = 0; offset < key_size; offset += 8)
		difference |= key_part(a, offset) ^ key_part(b, offset);
	return !difference;
}

static char *item_at(const struct map *map, size_t position)
{
	return map->items.data + position * map->item_size;
}

__attribute__((always_inline)) static inline uint32_t *probe(const struct map *map, const void *key, size_t key_size)
{
	size_t i = home_slot(map, key, key_size);
	while (map->slots[i] && !same_key(item_at(map, map->slots[i] - 1), key, key_size))
		i = (i + 1) & (map->slot_count - 1);
	return &map->slots[i];
}

/* The slot that holds the key, or the empty one where it belongs. The usual sizes get loops that are unrolled. */
__attribute__((always_inline)) static inline uint32_t *slot_of(const struct map *map, const void *key)
{
	if (map->key_size == 8)
		return probe(map, key, 8);
	if (map->key_size == 24)
		return probe(map, key, 24);
	if (map->key_size == 32)
		return probe(map, key, 32);
	if (map->key_size == 40)
		return probe(map, key, 40);
	return map->key_size == 16 ? probe(map, key, 16) : probe(map, key, map->key_size);
}

static void fill_slots(struct map *map)
{
	for (size_t i = 0; i < map->count; i++)
		*slot_of(map, item_at(map, i)) = (uint32_t)i + 1;
}

static bool double_slots(struct map *map)
{
	size_t slot_count = map->slot_count ? map->slot_count * 2 : 8;
	uint32_t *slots = calloc(slot_count, sizeof *slots);
	if (!slots)
		return false;
	free(map->slots);
	map->slots = slots;
	map->slot_count = slot_count;
	fill_slots(map);
	return true;
}

void *map_find(const struct map *map, const void *key)
{
	uint32_t found = map->count ? *slot_of(map, key) : 0;
	return found ? item_at(map, found - 1) : NULL;
}

void *map_try(struct map *map, const void *key)
{
	if (map->count * 2 >= map->slot_count && !double_slots(map))
		return NULL;
	uint32_t *slot = slot_of(map, key);
	if (*slot)
		return item_at(map, *slot - 1);
	void *item = buffer_extend(&map->items, map->item_size);
	if (!item)
		return NULL;
	*slot = (uint32_t)++map->count;
	return memcpy(item, key, map->key_size);
}

/* Pulls later members of the probe run into the hole, so that no tombstones pile up. */
static void empty_slot(struct map *map, size_t hole)
{
	size_t mask = map->slot_count - 1;
	for (size_t i = (hole + 1) & mask; map->slots[i]; i = (i + 1) & mask) {
		size_t home = home_slot(map, item_at(map, map->slots[i] - 1), map->key_size);
		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole] = 0;
}

void map_remove(struct map *map, void *item)
{
	uint32_t *slot = slot_of(map, item);
	uint32_t position = *slot;
	empty_slot(map, (size_t)(slot - map->slots));
	char *last = item_at(map, --map->count);
	if (last != item) {
		*slot_of(map, last) = position;
		memcpy(item, last, map->item_size);
	}
	map->items.length -= map->item_size;
}

void map_sort(struct map *map, int (*compare)(const void *, const void *))
{
	if (!map->count)
		return;
	buffer_sort(&map->items, map->item_size, compare);
	memset(map->slots, 0, map->slot_count * sizeof *map->slots);
	fill_slots(map);
}

void map_free(struct map *map)
{
	buffer_free(&map->items);
	free(map->slots);
	*map = (struct map){.key_size = map->key_size, .item_size = map->item_size};
}

/* Private to map.h: looking up, adding and removing, for sizes that the compiler may know. */
#pragma once

#include "monitor/base/map.h"

/* So many items need no slots. Requests in flight, which come and go all the time, are seldom more. */
enum { MAP_FEW = 8 };

struct map_sizes {
	size_t key, item;
};

#define MAP_SIZES(type) ((struct map_sizes){sizeof(((type *)0)->key), sizeof(type)})

/* False without memory. */
bool map_double_slots(struct map *);

ALWAYS_INLINE uint64_t map_key_part(const void *key, size_t offset)
{
	uint64_t part;
	memcpy(&part, (const char *)key + offset, sizeof part);
	return part;
}

/* The words are multiplied side by side, each by its own factor, so a long key takes little longer than a short one. */
ALWAYS_INLINE size_t map_home(const struct map *map, const void *key, struct map_sizes sizes)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	uint64_t hash = 0, factor = golden;
#pragma GCC unroll 5
	for (size_t offset = 0; offset < sizes.key; offset += 8, factor *= golden)
		hash += map_key_part(key, offset) * factor;
	return (hash ^ hash >> 32) * golden >> 32 & (map->slot_count - 1);
}

ALWAYS_INLINE bool map_same_key(const void *a, const void *b, struct map_sizes sizes)
{
	uint64_t difference = 0;
#pragma GCC unroll 5
	for (size_t offset = 0; offset < sizes.key; offset += 8)
		difference |= map_key_part(a, offset) ^ map_key_part(b, offset);
	return !difference;
}

/* For a slot that is not empty. */
ALWAYS_INLINE char *map_item_in(const struct map *map, uint32_t slot, struct map_sizes sizes)
{
	return map->items.data + (slot - 1) * sizes.item;
}

/* The slot that holds the key, or the empty one where it belongs. */
ALWAYS_INLINE uint32_t *map_slot(const struct map *map, const void *key, struct map_sizes sizes)
{
	size_t i = map_home(map, key, sizes);
	while (map->slots[i] && !map_same_key(map_item_in(map, map->slots[i], sizes), key, sizes))
		i = (i + 1) & (map->slot_count - 1);
	return &map->slots[i];
}

ALWAYS_INLINE void *map_search(const struct map *map, const void *key, struct map_sizes sizes)
{
	char *item = map->items.data;
	for (size_t left = map->count; left; left--, item += sizes.item)
		if (map_key_part(item, 0) == map_key_part(key, 0) && map_same_key(item, key, sizes))
			return item;
	return NULL;
}

ALWAYS_INLINE void *map_find_sized(const struct map *map, const void *key, struct map_sizes sizes)
{
	if (!map->slots)
		return map_search(map, key, sizes);
	uint32_t slot = *map_slot(map, key, sizes);
	return slot ? map_item_in(map, slot, sizes) : NULL;
}

ALWAYS_INLINE void *map_add_item(struct map *map, const void *key, struct map_sizes sizes)
{
	void *item = buffer_extend(&map->items, sizes.item);
	map->count += item != NULL;
	return item ? memcpy(item, key, sizes.key) : NULL;
}

ALWAYS_INLINE void *map_try_sized(struct map *map, const void *key, struct map_sizes sizes)
{
	if (!map->slots && map->count < MAP_FEW)
		return map_search(map, key, sizes) ?: map_add_item(map, key, sizes);
	if (UNLIKELY(map->count * 2 >= map->slot_count) && !map_double_slots(map))
		return NULL;
	uint32_t *slot = map_slot(map, key, sizes);
	if (*slot)
		return map_item_in(map, *slot, sizes);
	void *item = map_add_item(map, key, sizes);
	*slot = item ? (uint32_t)map->count : 0;
	return item;
}

/* Pulls later members of the probe run into the hole, so that no tombstones pile up. */
ALWAYS_INLINE void map_empty_slot(struct map *map, size_t hole, struct map_sizes sizes)
{
	size_t mask = map->slot_count - 1;
	for (size_t i = (hole + 1) & mask; map->slots[i]; i = (i + 1) & mask) {
		size_t home = map_home(map, map_item_in(map, map->slots[i], sizes), sizes);
		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole] = 0;
}

ALWAYS_INLINE void map_remove_sized(struct map *map, void *item, struct map_sizes sizes)
{
	const char *last = map_item_in(map, (uint32_t)map->count--, sizes);
	map->items.length -= sizes.item;
	if (map->slots) {
		uint32_t *slot = map_slot(map, item, sizes), position = *slot;
		map_empty_slot(map, (size_t)(slot - map->slots), sizes);
		if (last != item)
			*map_slot(map, last, sizes) = position;
	}
	if (last != item)
		memcpy(item, last, sizes.item);
}

#include "monitor/base/map.h"

#include <stdlib.h>
#include <string.h>

/* So many items need no slots. Requests in flight, which come and go all the time, are seldom more. */
enum { FEW = 8 };

static uint64_t key_part(const void *key, size_t offset)
{
	uint64_t part;
	memcpy(&part, (const char *)key + offset, sizeof part);
	return part;
}

/* The words are multiplied side by side, each by its own factor, so a long key takes little longer than a short one. */
static inline size_t home_slot(const struct map *map, const void *key, size_t key_size)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	uint64_t hash = 0, factor = golden;
#pragma GCC unroll 5
	for (size_t offset = 0; offset < key_size; offset += 8, factor *= golden)
		hash += key_part(key, offset) * factor;
	return (hash ^ hash >> 32) * golden >> 32 & (map->slot_count - 1);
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

ALWAYS_INLINE uint32_t *probe(const struct map *map, const void *key, size_t key_size)
{
	size_t i = home_slot(map, key, key_size);
	while (map->slots[i] && !same_key(item_at(map, map->slots[i] - 1), key, key_size))
		i = (i + 1) & (map->slot_count - 1);
	return &map->slots[i];
}

ALWAYS_INLINE void *search(const struct map *map, const void *key, size_t key_size)
{
	char *item = map->items.data;
	for (size_t left = map->count; left; left--, item += map->item_size)
		if (key_part(item, 0) == key_part(key, 0) && same_key(item, key, key_size))
			return item;
	return NULL;
}

/* The usual sizes get loops that are unrolled. */
#define BY_KEY_SIZE(function, map, key) \
	((map)->key_size == 8	 ? function(map, key, 8) \
	 : (map)->key_size == 16 ? function(map, key, 16) \
	 : (map)->key_size == 24 ? function(map, key, 24) \
	 : (map)->key_size == 32 ? function(map, key, 32) \
	 : (map)->key_size == 40 ? function(map, key, 40) \
				 : function(map, key, (map)->key_size))

/* The slot that holds the key, or the empty one where it belongs. */
ALWAYS_INLINE uint32_t *slot_of(const struct map *map, const void *key)
{
	return BY_KEY_SIZE(probe, map, key);
}

static void fill_slots(struct map *map)
{
	for (size_t i = 0; i < map->count; i++)
		*slot_of(map, item_at(map, i)) = (uint32_t)i + 1;
}

static bool double_slots(struct map *map)
{
	size_t slot_count = map->slot_count ? map->slot_count * 2 : 4 * FEW;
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
	if (!map->slots)
		return BY_KEY_SIZE(search, map, key);
	uint32_t found = *slot_of(map, key);
	return found ? item_at(map, found - 1) : NULL;
}

static void *add_item(struct map *map, const void *key)
{
	void *item = buffer_extend(&map->items, map->item_size);
	map->count += item != NULL;
	return item ? memcpy(item, key, map->key_size) : NULL;
}

void *map_try(struct map *map, const void *key)
{
	if (!map->slots && map->count < FEW)
		return BY_KEY_SIZE(search, map, key) ?: add_item(map, key);
	if (map->count * 2 >= map->slot_count && !double_slots(map))
		return NULL;
	uint32_t *slot = slot_of(map, key);
	if (*slot)
		return item_at(map, *slot - 1);
	void *item = add_item(map, key);
	*slot = item ? (uint32_t)map->count : 0;
	return item;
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

static __attribute__((noinline)) void give_slot(struct map *map, const void *item, const void *heir)
{
	uint32_t *slot = slot_of(map, item), position = *slot;
	empty_slot(map, (size_t)(slot - map->slots));
	if (heir != item)
		*slot_of(map, heir) = position;
}

void map_remove(struct map *map, void *item)
{
	char *last = item_at(map, --map->count);
	map->items.length -= map->item_size;
	if (map->slots)
		give_slot(map, item, last);
	if (last != item)
		memcpy(item, last, map->item_size);
}

void map_sort(struct map *map, int (*compare)(const void *, const void *))
{
	buffer_sort(&map->items, map->item_size, compare);
	if (!map->slots)
		return;
	memset(map->slots, 0, map->slot_count * sizeof *map->slots);
	fill_slots(map);
}

void map_free(struct map *map)
{
	buffer_free(&map->items);
	free(map->slots);
	*map = (struct map){.key_size = map->key_size, .item_size = map->item_size};
}

#include "monitor/base/map.h"

#include <stdlib.h>
#include <string.h>

#define WITH_KEY_OF(bytes, map) ((struct map_sizes){bytes, (map)->item_size})

/* The usual sizes get loops that are unrolled. */
#define BY_KEY_SIZE(function, map, key) \
	((map)->key_size == 8	 ? function(map, key, WITH_KEY_OF(8, map)) \
	 : (map)->key_size == 16 ? function(map, key, WITH_KEY_OF(16, map)) \
	 : (map)->key_size == 24 ? function(map, key, WITH_KEY_OF(24, map)) \
	 : (map)->key_size == 32 ? function(map, key, WITH_KEY_OF(32, map)) \
	 : (map)->key_size == 40 ? function(map, key, WITH_KEY_OF(40, map)) \
				 : function(map, key, WITH_KEY_OF((map)->key_size, map)))

static void fill_slots(struct map *map)
{
	for (size_t i = 0; i < map->count; i++)
		*BY_KEY_SIZE(map_slot, map, map->items.data + i * map->item_size) = (uint32_t)i + 1;
}

bool map_double_slots(struct map *map)
{
	size_t slot_count = map->slot_count ? map->slot_count * 2 : 4 * MAP_FEW;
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
	return BY_KEY_SIZE(map_find_sized, map, key);
}

void *map_try(struct map *map, const void *key)
{
	return BY_KEY_SIZE(map_try_sized, map, key);
}

void map_remove(struct map *map, void *item)
{
	BY_KEY_SIZE(map_remove_sized, map, item);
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

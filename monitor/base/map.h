/* A hash table of structs whose first member is their key.
 *
 * Keys are compared as bytes, so they must be a multiple of 8 bytes with no padding. Items lie in one array, in the
 * order of their arrival until one is removed, so results do not depend on addresses. Adding or removing moves items.
 */
#pragma once

#include <stdint.h>

#include "monitor/base/buffer.h"

struct map {
	size_t key_size, item_size;
	struct buffer items;
	uint32_t *slots; /* an item's position plus one, or 0. A map that has never had many items has none. */
	size_t slot_count, count;
};

/* An empty map of `type`, which starts with a member called `key`. */
#define MAP_OF(type) \
	{ \
		.key_size = sizeof(((type *)0)->key), .item_size = sizeof(type) \
	}
/* An empty map whose items are keys and nothing else. */
#define SET_OF(type) ((struct map){.key_size = sizeof(type), .item_size = sizeof(type)})

#define MAP_EACH(map, type, item) BUFFER_EACH (&(map)->items, type, item)

/* The item with this key, or NULL. */
void *map_find(const struct map *, const void *key);

/* The item with this key, added and otherwise zeroed if it is new. NULL without memory. */
void *map_try(struct map *, const void *key);

static inline void *map_get(struct map *map, const void *key)
{
	return must_alloc(map_try(map, key));
}

/* Removes an item that the map returned. The last item takes its place. */
void map_remove(struct map *, void *item);

/* The same three for a hot path, which tells the items' type and so gets code for just their size. */
#define MAP_FIND(map, type, key) ((type *)map_find_sized(map, key, MAP_SIZES(type)))
#define MAP_GET(map, type, key) ((type *)must_alloc(map_try_sized(map, key, MAP_SIZES(type))))
#define MAP_REMOVE(map, item) map_remove_sized(map, item, MAP_SIZES(typeof(*(item))))

/* Puts the items in order. Look-ups still work afterwards. */
void map_sort(struct map *, int (*compare)(const void *, const void *));

static inline struct map map_copy(const struct map *map)
{
	struct map copy = *map;
	copy.items = buffer_copy(&map->items);
	copy.slots = map->slots ? duplicate(map->slots, map->slot_count * sizeof *map->slots) : NULL;
	return copy;
}

/* Leaves the map empty and usable. */
void map_free(struct map *);

/* The same, but the caller gets the items. */
static inline struct buffer map_take_items(struct map *map)
{
	struct buffer items = map->items;
	map->items = (struct buffer){0};
	map_free(map);
	return items;
}

#include "monitor/base/map_sized.h"

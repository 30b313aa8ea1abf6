/* Numbers things from 0, in the order in which they are first met. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/base/word.h"

/* A name, and a number that tells things of one name apart. */
struct numbered {
	struct {
		const struct word *name;
		uint64_t sort;
	} key;
};

#define NUMBERING ((struct map)MAP_OF(struct numbered))

/* The thing's number, which is its place among the map's items. `fresh` may be NULL. */
static inline uint64_t number_for(struct map *numbering, const struct word *name, uint64_t sort, bool *fresh)
{
	size_t count = numbering->count;
	const struct numbered *item = map_get(numbering, &(struct numbered){{name, sort}});
	if (fresh)
		*fresh = numbering->count > count;
	return (uint64_t)(item - BUFFER_ITEMS(&numbering->items, struct numbered));
}

/* Items under keys of one word, for what a pass adds and soon removes, once for each edge. Unlike a map's, a removal
 * needs no second look-up, and moves no item. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "monitor/base/buffer.h"

struct slots {
	size_t item_size; /* a multiple of 8 */
	struct slot_entry {
		uint64_t key;
		size_t item; /* its offset plus one, or 0 */
	} * entries;
	size_t size;
	int shift;
	struct buffer items;
	size_t vacant; /* an item to use again, as in an entry. Its first word is the next one. */
};

struct slots slots_open(size_t item_size);
void slots_close(struct slots *);
void slots_grow(struct slots *);

/* For a place below `size`. NULL if it is empty. */
static inline void *slots_at(const struct slots *slots, size_t place)
{
	return slots->entries[place].item ? slots->items.data + slots->entries[place].item - 1 : NULL;
}

static inline size_t slots_home(const struct slots *slots, uint64_t key)
{
	return (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> slots->shift;
}

/* The key's item, which is not cleared if it is `fresh`. It and its `place` are good until the next get or removal. */
static inline void *slots_get(struct slots *slots, uint64_t key, size_t *place, bool *fresh)
{
	if (!slots->vacant)
		slots_grow(slots);
	size_t at = slots_home(slots, key);
	while (slots->entries[at].item && slots->entries[at].key != key)
		at = (at + 1) & (slots->size - 1);
	if ((*fresh = !slots->entries[at].item)) {
		slots->entries[at] = (struct slot_entry){key, slots->vacant};
		memcpy(&slots->vacant, slots->items.data + slots->vacant - 1, sizeof slots->vacant);
	}
	*place = at;
	return slots->items.data + slots->entries[at].item - 1;
}

/* Pulls later members of the probe run into the hole. */
static inline void slots_remove(struct slots *slots, size_t hole)
{
	struct slot_entry *entries = slots->entries;
	memcpy(slots->items.data + entries[hole].item - 1, &slots->vacant, sizeof slots->vacant);
	slots->vacant = entries[hole].item;
	for (size_t mask = slots->size - 1, at = (hole + 1) & mask; entries[at].item; at = (at + 1) & mask)
		if (((at - slots_home(slots, entries[at].key)) & mask) >= ((at - hole) & mask)) {
			entries[hole] = entries[at];
			hole = at;
		}
	entries[hole].item = 0;
}

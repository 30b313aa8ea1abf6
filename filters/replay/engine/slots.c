#include "filters/replay/engine/slots.h"

#include <stdlib.h>

enum { FIRST_BITS = 8, SPARSE_MAX = 1 << 16 };

struct slots slots_open(size_t item_size)
{
	return (struct slots){item_size, allocate(1 << FIRST_BITS, sizeof(struct slot_entry)), 1 << FIRST_BITS,
			      .shift = 64 - FIRST_BITS};
}

void slots_close(struct slots *slots)
{
	free(slots->entries);
	buffer_free(&slots->items);
}

static void double_entries(struct slots *slots)
{
	struct slot_entry *old = slots->entries, *end = old + slots->size;
	slots->entries = allocate(slots->size *= 2, sizeof *old);
	slots->shift--;
	for (const struct slot_entry *entry = old; entry < end; entry++) {
		size_t at = slots_home(slots, entry->key);
		while (entry->item && slots->entries[at].item)
			at = (at + 1) & (slots->size - 1);
		if (entry->item)
			slots->entries[at] = *entry;
	}
	free(old);
}

/* Adds a vacant item. */
void slots_grow(struct slots *slots)
{
	slots->vacant = slots->items.length + 1;
	must_alloc(buffer_extend(&slots->items, slots->item_size));
	size_t entries_an_item = slots->size <= SPARSE_MAX ? 3 : 2; /* short probes, until room matters more */
	if (slots->items.length / slots->item_size * entries_an_item > slots->size)
		double_entries(slots);
}

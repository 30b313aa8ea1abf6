/* An array of any length that starts as zeros. Recent pages stay in memory, and the others wait in a scratch file.
 *
 * It holds what must be kept for a whole run. It is also how a converter looks ahead in bounded memory: reserve an item
 * now, and fill it in when the answer turns up.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct paged {
	size_t item_size;
	size_t held;	/* about so many items stay in memory */
	uint64_t first; /* the caller raises this: items before it are never asked for again, and so never stored */
	struct page *pages;
	uint64_t stored; /* the pages up to the last that is in the file */
	int fd;
	const struct word *failure; /* sticky; items are unreliable from then on */
};

static inline struct paged paged_holding(size_t item_size, size_t held)
{
	return (struct paged){.item_size = item_size, .held = held, .fd = -1};
}

#define PAGED_OF(type) paged_holding(sizeof(type), 1 << 17)

/* The item, good until the next call on this array. Reading alone spares a write to the file. */
void *paged_at(struct paged *, uint64_t index);
const void *paged_read(struct paged *, uint64_t index);

/* Reads so many items in a row. */
void paged_copy(struct paged *, void *to, uint64_t first, size_t count);

/* Sorts the first `count` items. */
void paged_sort(struct paged *, uint64_t count, int (*compare)(const void *, const void *));

/* -1 with a fault if the scratch file has failed. */
int paged_status(const struct paged *);

/* Leaves the array as it started, but for a failure. */
void paged_free(struct paged *);

/* An array of any length that starts as zeros. Recent pages stay in memory, and the others wait in a scratch file.
 *
 * It is how a converter looks ahead in bounded memory: reserve an item now, and fill it in when the answer turns up.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct paged {
	size_t item_size;
	uint64_t first; /* the caller raises this: items before it are never asked for again, and so never stored */
	struct page *pages;
	int fd;
	const struct word *failure; /* sticky; items are unreliable from then on */
};

#define PAGED_OF(type) ((struct paged){.item_size = sizeof(type), .fd = -1})

/* The item, good until the next call on this array. */
void *paged_at(struct paged *, uint64_t index);

/* -1 with a fault if the scratch file has failed. */
int paged_status(const struct paged *);

void paged_free(struct paged *);

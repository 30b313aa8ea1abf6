#include "convert/paged.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/trace/writer.h"

enum { PAGE_ITEMS = 128, PAGES_HELD = 1024 };

struct page {
	uint64_t number;
	char *items;
};

static void store(struct paged *paged, const struct page *page, size_t bytes)
{
	if (paged->fd < 0 && (paged->fd = scratch_file()) < 0)
		paged->failure = word_of(fault_text());
	else if (pwrite(paged->fd, page->items, bytes, (off_t)(page->number * bytes)) != (ssize_t)bytes)
		paged->failure = word_of("cannot write a temporary file; set TMPDIR to a folder with room");
}

static void turn(struct paged *paged, struct page *page, uint64_t number)
{
	size_t bytes = PAGE_ITEMS * paged->item_size;
	if (!page->items)
		page->items = allocate(bytes, 1);
	else if ((page->number + 1) * PAGE_ITEMS > paged->first && !paged->failure)
		store(paged, page, bytes);
	page->number = number;
	memset(page->items, 0, bytes);
	if (paged->fd >= 0 && pread(paged->fd, page->items, bytes, (off_t)(number * bytes)) < 0)
		paged->failure = word_format("cannot read a temporary file: %m");
}

void *paged_at(struct paged *paged, uint64_t index)
{
	if (!paged->pages)
		paged->pages = allocate(PAGES_HELD, sizeof *paged->pages);
	uint64_t number = index / PAGE_ITEMS;
	struct page *page = &paged->pages[number % PAGES_HELD];
	if (!page->items || page->number != number)
		turn(paged, page, number);
	return page->items + index % PAGE_ITEMS * paged->item_size;
}

int paged_status(const struct paged *paged)
{
	return paged->failure ? fault("%s", paged->failure->text) : 0;
}

void paged_free(struct paged *paged)
{
	for (size_t i = 0; paged->pages && i < PAGES_HELD; i++)
		free(paged->pages[i].items);
	free(paged->pages);
	if (paged->fd >= 0)
		close(paged->fd);
}

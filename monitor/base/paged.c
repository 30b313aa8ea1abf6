#include "monitor/base/paged.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "monitor/base/fault.h"
#include "monitor/base/temporary.h"
#include "monitor/base/word.h"

enum { PAGE_ITEMS = 128, PAGES_A_WRITE = 16 };

struct page {
	uint64_t number;
	char *items;
	bool changed;
};

/* Odd, so that two places a power of two apart, as in a merge, do not take turns in one page. */
static uint32_t page_count(const struct paged *paged)
{
	return (uint32_t)(paged->held / PAGE_ITEMS + 1) | 1;
}

static struct page *page_for(const struct paged *paged, uint64_t number)
{
	return &paged->pages[(uint32_t)number % page_count(paged)];
}

/* With the changed pages that follow it, whose turn comes next: a small write costs almost as much as a large one. */
static void store(struct paged *paged, uint64_t first, size_t bytes)
{
	struct iovec pieces[PAGES_A_WRITE];
	size_t count = 0;
	for (struct page *page;
	     count < PAGES_A_WRITE && (page = page_for(paged, first + count))->changed && page->number == first + count;
	     page->changed = false)
		pieces[count++] = (struct iovec){page->items, bytes};
	if (paged->fd < 0 && (paged->fd = scratch_file()) < 0)
		paged->failure = word_of(fault_text());
	else if (pwritev(paged->fd, pieces, (int)count, (off_t)(first * bytes)) != (ssize_t)(count * bytes))
		paged->failure = word_of("cannot write a temporary file; set TMPDIR to a folder with room");
	else
		paged->stored = GREATER(paged->stored, first + count);
}

static void turn(struct paged *paged, struct page *page, uint64_t number)
{
	size_t bytes = PAGE_ITEMS * paged->item_size;
	if (!page->items)
		page->items = allocate(bytes, 1);
	else if (page->changed && (page->number + 1) * PAGE_ITEMS > paged->first && !paged->failure)
		store(paged, page->number, bytes);
	page->number = number;
	page->changed = false;
	ssize_t got = number >= paged->stored ? 0 : pread(paged->fd, page->items, bytes, (off_t)(number * bytes));
	if (got < 0)
		paged->failure = word_format("cannot read a temporary file: %m");
	got = GREATER(got, 0);
	memset(page->items + got, 0, bytes - (size_t)got);
}

static inline void *item_at(struct paged *paged, uint64_t index, bool changes)
{
	if (!paged->pages)
		paged->pages = allocate(page_count(paged), sizeof *paged->pages);
	uint64_t number = index / PAGE_ITEMS;
	struct page *page = page_for(paged, number);
	if (!page->items || page->number != number)
		turn(paged, page, number);
	page->changed |= changes;
	return page->items + index % PAGE_ITEMS * paged->item_size;
}

void *paged_at(struct paged *paged, uint64_t index)
{
	return item_at(paged, index, true);
}

const void *paged_read(struct paged *paged, uint64_t index)
{
	return item_at(paged, index, false);
}

void paged_copy(struct paged *paged, void *to, uint64_t first, size_t count)
{
	for (size_t taken; count; first += taken, count -= taken) {
		taken = LESSER(count, PAGE_ITEMS - first % PAGE_ITEMS);
		to = mempcpy(to, paged_read(paged, first), taken * paged->item_size);
	}
}

struct sorting {
	struct paged *paged;
	int (*compare)(const void *, const void *);
	char *room; /* for a run of items */
};

static void sort_run(const struct sorting *sorting, uint64_t first, size_t count)
{
	size_t size = sorting->paged->item_size;
	paged_copy(sorting->paged, sorting->room, first, count);
	qsort(sorting->room, count, size, sorting->compare);
	for (size_t i = 0; i < count; i++)
		memcpy(paged_at(sorting->paged, first + i), sorting->room + i * size, size);
}

static void merge_runs(const struct sorting *sorting, struct paged *to, uint64_t first, uint64_t middle, uint64_t end)
{
	size_t size = to->item_size;
	uint64_t at[] = {first, middle}, ends[] = {middle, end};
	char *heads[] = {sorting->room, sorting->room + size};
	for (int side = 0; side < 2; side++)
		memcpy(heads[side], paged_read(sorting->paged, at[side]), size);
	for (uint64_t out = first; out < end; out++) {
		int side = at[0] == middle || (at[1] < end && sorting->compare(heads[1], heads[0]) < 0);
		memcpy(paged_at(to, out), heads[side], size);
		if (++at[side] < ends[side])
			memcpy(heads[side], paged_read(sorting->paged, at[side]), size);
	}
}

void paged_sort(struct paged *paged, uint64_t count, int (*compare)(const void *, const void *))
{
	uint64_t run = GREATER(LESSER(paged->held, count), 2);
	struct sorting sorting = {paged, compare, allocate(run, paged->item_size)};
	for (uint64_t first = 0; first < count; first += run)
		sort_run(&sorting, first, LESSER(run, count - first));
	for (; run < count && !paged->failure; run *= 2) {
		struct paged merged = paged_holding(paged->item_size, paged->held);
		for (uint64_t first = 0; first < count; first += 2 * run)
			merge_runs(&sorting, &merged, first, LESSER(first + run, count),
				   LESSER(first + 2 * run, count));
		merged.failure = merged.failure ?: paged->failure;
		paged_free(paged);
		*paged = merged;
	}
	free(sorting.room);
}

int paged_status(const struct paged *paged)
{
	return paged->failure ? fault_as(FAULT_SYSTEM, "%s", paged->failure->text) : 0;
}

void paged_free(struct paged *paged)
{
	for (size_t i = 0; paged->pages && i < page_count(paged); i++)
		free(paged->pages[i].items);
	free(paged->pages);
	if (paged->pages && paged->fd >= 0)
		close(paged->fd);
	paged->pages = NULL;
	paged->stored = 0;
	paged->fd = -1;
}

#include "filters/replay/engine/tape.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "filters/replay/engine/packing.h"
#include "monitor/base/paged.h"
#include "monitor/base/spill.h"

enum {
	ROWS_IN_ALL = 1 << 19, /* of the pages being filled, if that leaves each between the next two */
	ROWS_MIN = 16,
	ROWS_SPARE = 8, /* for the edges of a page's last point, if that leaves most rows */
	ROWS_MAX = 1024,
	ROWS_ALIGNED = 128,
	WAITING_MIN = 32, /* so many pages may wait in memory, and some more for each tape */
	WAITING_A_TAPE = 4,
	WAITING_ROWS_MAX = 1 << 20,
	TAIL_BYTES = 1 << 20, /* shorter tapes need no file */
	BLOCK_PAGES = 32,
};

_Static_assert(ROWS_MAX <= 1 << ROW_BITS, "a blank holds a row");

/* A page that is closed waits for its blanks. If many do, as with many requests in flight, the oldest are parked. */
struct tape_page {
	size_t index, number; /* its tape, and its place there */
	size_t count, blanks;
	struct record *rows; /* NULL while they are parked */
	uint64_t parked_at;
	TAILQ_ENTRY(tape_page) link; /* among the waiting, or the spare */
};

/* A page starts with a point, unless it carries on a step that was too long for the one before. */
struct page_entry {
	union {
		uint64_t offset;
		struct tape_page *page; /* until it is packed */
	};
	int64_t after; /* the time of the last point before it */
	uint32_t bytes;
	uint16_t rows;
	bool packed, carries_on;
};

/* The entries of BLOCK_PAGES pages. Once all those are packed, it follows them into the file. */
struct entry_block {
	union {
		struct page_entry *entries;
		uint64_t offset;
	};
	int64_t after; /* the time of a point before its pages */
	uint32_t packed;
	bool stored;
};

struct tape {
	const struct tapes *writer; /* which has its bytes */
	struct buffer blocks;
	size_t page_count;
	int64_t latest;		/* the time of the last point in its closed pages */
	struct tape_page *page; /* its count and its blanks are in the head, while it is open */
};

struct tapes {
	struct tape *all;
	struct tape_head *heads;
	size_t first, count, page_rows;
	TAILQ_HEAD(, tape_page) spare, waiting;
	size_t waiting_count, waiting_max;
	struct tape_page *filled; /* among the waiting, though its last blank has just been given out */
	struct paged parked;	  /* of struct record */
	uint64_t parked_end;
	struct buffer vacant; /* of uint64_t: places there that pages have left */
	struct spill packed;
	char *blocks;	       /* of all tapes, once they are finished */
	struct tapes *adopted; /* a list */
	uint32_t *activities;  /* of one that has been adopted */
};

struct tapes *tapes_open(const struct partition *partition)
{
	struct tapes *tapes = allocate(1, sizeof *tapes);
	size_t rows = ROWS_IN_ALL / (partition->trace->track_count + 1);
	*tapes = (struct tapes){.all = allocate(partition->count, sizeof *tapes->all),
				.first = partition->first,
				.count = partition->count,
				.page_rows = LESSER(GREATER(rows, ROWS_MIN), ROWS_MAX)};
	tapes->waiting_max = LESSER(WAITING_MIN + WAITING_A_TAPE * tapes->count, WAITING_ROWS_MAX / tapes->page_rows);
	tapes->parked = paged_holding(sizeof(struct record), LESSER((WAITING_MIN + tapes->count) * tapes->page_rows,
								    WAITING_ROWS_MAX / WAITING_A_TAPE));
	for (size_t i = 0; i < tapes->count; i++)
		tapes->all[i].writer = tapes;
	TAILQ_INIT(&tapes->spare);
	TAILQ_INIT(&tapes->waiting);
	return tapes;
}

struct tape_head *tapes_heads(struct tapes *tapes)
{
	if (tapes->heads)
		return tapes->heads;
	tapes->heads = allocate(tapes->count, sizeof *tapes->heads);
	for (size_t i = 0; i < tapes->count; i++)
		tapes->heads[i].tapes = tapes;
	return tapes->heads;
}

static struct entry_block *block_of(const struct tape *tape, size_t number)
{
	return BUFFER_ITEMS(&tape->blocks, struct entry_block) + number / BLOCK_PAGES;
}

/* Of a page that is not packed. */
static struct page_entry *entry_of(const struct tape *tape, size_t number)
{
	return &block_of(tape, number)->entries[number % BLOCK_PAGES];
}

static size_t pages_in(const struct tape *tape, const struct entry_block *block)
{
	return LESSER(tape->page_count - (size_t)(block - block_of(tape, 0)) * BLOCK_PAGES, BLOCK_PAGES);
}

static void store_block(struct tapes *tapes, struct entry_block *block)
{
	struct page_entry *entries = block->entries;
	block->offset = spill_size(&tapes->packed);
	block->stored = true;
	memcpy(must_alloc(buffer_extend(&tapes->packed.tail, block->packed * sizeof *entries)), entries,
	       block->packed * sizeof *entries);
	free(entries);
}

static void pack_page(struct tapes *tapes, struct tape_page *page)
{
	struct tape *tape = &tapes->all[page->index];
	struct page_entry *entry = entry_of(tape, page->number);
	size_t rows = page->count;
	char *start = must_alloc(buffer_room(&tapes->packed.tail, rows * PACKED_MAX));
	entry->bytes = (uint32_t)(page_pack(start, page->rows, &rows) - start);
	entry->rows = (uint16_t)rows;
	entry->offset = spill_size(&tapes->packed);
	entry->packed = true;
	tapes->packed.tail.length += entry->bytes;
	if (++block_of(tape, page->number)->packed == BLOCK_PAGES)
		store_block(tapes, block_of(tape, page->number));
	spill_trim(&tapes->packed, TAIL_BYTES);
	TAILQ_INSERT_HEAD(&tapes->spare, page, link);
}

static void free_page(struct tape_page *page)
{
	free(page->rows);
	free(page);
}

/* If the records are many, each gets one line of the processor's cache. Aligning the small pages of a wide trace would
 * only waste memory. */
static struct record *new_records(size_t room)
{
	size_t bytes = room * sizeof(struct record);
	return must_alloc(room < ROWS_ALIGNED ? malloc(bytes) : aligned_alloc(sizeof(struct record), bytes));
}

/* Only its rows are ready. */
static struct tape_page *spare_page(struct tapes *tapes)
{
	struct tape_page *page = TAILQ_FIRST(&tapes->spare);
	if (page) {
		TAILQ_REMOVE(&tapes->spare, page, link);
		return page;
	}
	page = allocate(1, sizeof *page);
	page->rows = new_records(tapes->page_rows);
	return page;
}

static void park_oldest(struct tapes *tapes)
{
	struct tape_page *page = TAILQ_FIRST(&tapes->waiting);
	TAILQ_REMOVE(&tapes->waiting, page, link);
	tapes->waiting_count--;
	if (tapes->vacant.length) {
		tapes->vacant.length -= sizeof(uint64_t);
		page->parked_at = BUFFER_ITEMS(&tapes->vacant, uint64_t)[BUFFER_COUNT(&tapes->vacant, uint64_t)];
	} else {
		page->parked_at = tapes->parked_end;
		tapes->parked_end += tapes->page_rows;
	}
	for (size_t row = 0; row < page->count; row++)
		*(struct record *)paged_at(&tapes->parked, page->parked_at + row) = page->rows[row];
	free(page->rows);
	page->rows = NULL;
}

static void end_waiting(struct tapes *tapes, struct tape_page *page)
{
	if (page->rows) {
		TAILQ_REMOVE(&tapes->waiting, page, link);
		tapes->waiting_count--;
	} else {
		struct tape_page *spare = spare_page(tapes);
		page->rows = spare->rows;
		free(spare);
		for (size_t row = 0; row < page->count; row++)
			page->rows[row] = *(const struct record *)paged_read(&tapes->parked, page->parked_at + row);
		*BUFFER_PUSH(&tapes->vacant, uint64_t) = page->parked_at;
	}
	pack_page(tapes, page);
}

static inline void pack_filled(struct tapes *tapes)
{
	if (tapes->filled)
		end_waiting(tapes, tapes->filled);
	tapes->filled = NULL;
}

static void note_latest(struct tape *tape)
{
	const struct record *row = tape->page->rows + tape->page->count;
	while (--row > tape->page->rows && row->type != RECORD_POINT)
		;
	tape->latest = row->type == RECORD_POINT ? row->time : tape->latest;
}

void tape_end(struct tapes *tapes, size_t index)
{
	struct tape *tape = &tapes->all[index];
	struct tape_page *page = tape->page;
	if (!page)
		return;
	pack_filled(tapes);
	page->count = tapes->heads[index].count;
	page->blanks = tapes->heads[index].blanks;
	note_latest(tape);
	tape->page = NULL;
	tapes->heads[index] = (struct tape_head){.tapes = tapes};
	if (!page->blanks) {
		pack_page(tapes, page);
		return;
	}
	TAILQ_INSERT_TAIL(&tapes->waiting, page, link);
	if (++tapes->waiting_count > tapes->waiting_max)
		park_oldest(tapes);
}

/* A block grows by doubling, since most tracks of a wide trace have few pages. */
static struct page_entry *add_entry(struct tape *tape)
{
	size_t number = tape->page_count++, place = number % BLOCK_PAGES;
	if (!place)
		BUFFER_PUSH(&tape->blocks, struct entry_block)->after = tape->latest;
	struct entry_block *block = block_of(tape, number);
	if (!(place & (place - 1)))
		block->entries = must_alloc(realloc(block->entries, GREATER(2 * place, 1) * sizeof *block->entries));
	return &block->entries[place];
}

void tape_turn_page(struct tape_head *head, bool carries_on)
{
	struct tapes *tapes = head->tapes;
	size_t index = (size_t)(head - tapes->heads), rows = tapes->page_rows;
	struct tape *tape = &tapes->all[index];
	tape_end(tapes, index);
	struct tape_page *page = tape->page = spare_page(tapes);
	*page = (struct tape_page){.index = index, .number = tape->page_count, .rows = page->rows};
	*add_entry(tape) = (struct page_entry){.page = page, .after = tape->latest, .carries_on = carries_on};
	head->rows = page->rows;
	head->room = (uint16_t)rows;
	head->wanted = (uint16_t)(carries_on ? 0 : rows - LESSER(ROWS_SPARE, rows / 4));
	head->first_blank = (((tapes->first + index) << NUMBER_BITS | page->number) << ROW_BITS) + 1;
}

struct record *tape_fill_closed(struct tape_head *head, struct blank *blank)
{
	struct tapes *tapes = head->tapes;
	pack_filled(tapes);
	uint64_t place = (uintptr_t)blank - 1, row = place % (1 << ROW_BITS);
	struct tape_page *page =
		entry_of(&tapes->all[head - tapes->heads], (place >> ROW_BITS) % (1 << NUMBER_BITS))->page;
	if (--page->blanks == 0)
		tapes->filled = page;
	return page->rows ? &page->rows[row] : paged_at(&tapes->parked, page->parked_at + row);
}

static void free_spare_pages(struct tapes *tapes)
{
	for (struct tape_page *page = TAILQ_FIRST(&tapes->spare), *next; page; page = next) {
		next = TAILQ_NEXT(page, link);
		free_page(page);
	}
	TAILQ_INIT(&tapes->spare);
}

static void finish_block(struct tapes *tapes, struct entry_block *block, size_t pages)
{
	for (size_t i = 0; i < pages && !block->stored; i++)
		if (!block->entries[i].packed)
			end_waiting(tapes, block->entries[i].page);
	if (!block->stored)
		store_block(tapes, block);
	spill_trim(&tapes->packed, TAIL_BYTES);
}

/* The tapes' lists lie scattered among freed pages, all of which they would keep resident. */
static void gather_blocks(struct tapes *tapes)
{
	size_t bytes = 0;
	for (const struct tape *tape = tapes->all; tape < tapes->all + tapes->count; tape++)
		bytes += tape->blocks.length;
	char *next = tapes->blocks = allocate(bytes + 1, 1);
	for (struct tape *tape = tapes->all; tape < tapes->all + tapes->count; tape++) {
		struct buffer own = tape->blocks;
		tape->blocks = (struct buffer){next, .length = own.length};
		next = own.length ? mempcpy(next, own.data, own.length) : next;
		buffer_free(&own);
	}
}

int tapes_finish(struct tapes *tapes)
{
	pack_filled(tapes);
	for (struct tape *tape = tapes->all; tape < tapes->all + tapes->count; tape++) {
		tape_end(tapes, (size_t)(tape - tapes->all));
		BUFFER_EACH (&tape->blocks, struct entry_block, block)
			finish_block(tapes, block, pages_in(tape, block));
		free_spare_pages(tapes);
	}
	gather_blocks(tapes);
	free(tapes->heads);
	tapes->heads = NULL;
	paged_free(&tapes->parked);
	return spill_status(&tapes->packed) ?: paged_status(&tapes->parked);
}

void tapes_adopt(struct tapes *tapes, struct tapes *part, uint32_t *activities)
{
	for (size_t i = 0; i < part->count; i++)
		tapes->all[part->first - tapes->first + i] = part->all[i];
	part->count = 0;
	part->activities = activities;
	part->adopted = tapes->adopted;
	tapes->adopted = part;
}

struct tapes *tapes_of_part(const struct tapes *tapes, const struct partition *part)
{
	struct tapes own = {tapes->all + (part->first - tapes->first), .first = part->first, part->count,
			    tapes->page_rows};
	return duplicate(&own, sizeof own);
}

static void free_block(struct entry_block *block, size_t pages)
{
	for (size_t i = 0; i < pages; i++)
		if (!block->entries[i].packed)
			free_page(block->entries[i].page);
	free(block->entries);
}

void tapes_close(struct tapes *tapes)
{
	if (!tapes)
		return;
	for (struct tape *tape = tapes->all; tape < tapes->all + tapes->count; tape++) {
		BUFFER_EACH (&tape->blocks, struct entry_block, block)
			if (!block->stored)
				free_block(block, pages_in(tape, block));
		if (!tape->writer->blocks)
			buffer_free(&tape->blocks);
	}
	free(tapes->blocks);
	free_spare_pages(tapes);
	spill_free(&tapes->packed);
	buffer_free(&tapes->vacant);
	paged_free(&tapes->parked);
	tapes_close(tapes->adopted);
	free(tapes->activities);
	free(tapes->heads);
	free(tapes->all);
	free(tapes);
}

struct cursor cursor_open(const struct tapes *tapes, size_t index, enum direction direction, const struct sieve *sieve)
{
	return (struct cursor){tapes, sieve, .index = index, .direction = direction};
}

/* A blank if reading fails. */
static struct page_entry entry_at(struct cursor *cursor, size_t number)
{
	const struct tape *tape = &cursor->tapes->all[cursor->index];
	const struct entry_block *block = block_of(tape, number);
	if (cursor->block != block && !cursor->failed) {
		cursor->block = block;
		cursor->entries =
			cursor->entries ?: allocate(LESSER(tape->page_count, BLOCK_PAGES), sizeof *cursor->entries);
		cursor->failed = spill_read(&tape->writer->packed, cursor->entries,
					    block->packed * sizeof *cursor->entries, block->offset) < 0;
	}
	return cursor->failed ? (struct page_entry){0} : cursor->entries[number % BLOCK_PAGES];
}

struct cursor cursor_before(const struct tapes *tapes, size_t index, int64_t time)
{
	const struct tape *tape = &tapes->all[index];
	struct cursor cursor = cursor_open(tapes, index, BACKWARD, NULL);
	size_t low = 1;
	for (size_t high = BUFFER_COUNT(&tape->blocks, struct entry_block); low < high;) {
		size_t middle = (low + high) / 2;
		if (block_of(tape, middle * BLOCK_PAGES)->after < time)
			low = middle + 1;
		else
			high = middle;
	}
	size_t end = LESSER(low * BLOCK_PAGES, tape->page_count);
	while (end < tape->page_count && entry_at(&cursor, end).carries_on)
		end++;
	cursor.pages_read = tape->page_count - end;
	return cursor;
}

void cursor_skip(struct cursor *cursor, int64_t time)
{
	size_t count = cursor->tapes->all[cursor->index].page_count;
	for (size_t end = count - cursor->pages_read; end > 1 && !cursor->failed; end--) {
		struct page_entry entry = entry_at(cursor, end - 1);
		if (entry.after <= time)
			break;
		cursor->end = cursor->first;
		if (!entry.carries_on)
			cursor->pages_read = count - end + 1;
	}
}

static bool unpack_page(struct cursor *cursor, struct page_entry entry)
{
	const struct tapes *writer = cursor->tapes->all[cursor->index].writer;
	char packed[ROWS_MAX * PACKED_MAX];
	if (cursor->failed || spill_read(&writer->packed, packed, entry.bytes, entry.offset) < 0)
		return false;
	cursor->count = (size_t)(page_unpack(cursor->records + cursor->count, packed, packed + entry.bytes,
					     writer->activities, cursor->sieve) -
				 cursor->records);
	return true;
}

static void drop_records(struct cursor *cursor)
{
	free(cursor->records);
	cursor->first = cursor->end = cursor->records = NULL;
	cursor->room = 0;
}

/* A tape's pages lie apart in the file, so the system cannot guess them. Has it fetch a block's at once. */
static void expect_block(struct cursor *cursor, size_t number)
{
	const struct spill *packed = &cursor->tapes->all[cursor->index].writer->packed;
	if (number % BLOCK_PAGES != (cursor->direction == FORWARD ? 0 : BLOCK_PAGES - 1))
		return;
	for (size_t i = 0; i < cursor->block->packed && !cursor->failed; i++)
		spill_expect(packed, cursor->entries[i].bytes, cursor->entries[i].offset);
}

/* For a page and those that carry it on. No more than they need, since every track may have a cursor. */
static void make_room(struct cursor *cursor, size_t number, size_t page_count)
{
	size_t rows = 0;
	do
		rows += entry_at(cursor, number).rows;
	while (++number < page_count && entry_at(cursor, number).carries_on);
	if (rows <= cursor->room)
		return;
	drop_records(cursor);
	cursor->records = new_records(cursor->room = rows);
}

/* Reads the next page, with those that carry it on. */
bool cursor_load(struct cursor *cursor)
{
	size_t count = cursor->tapes->all[cursor->index].page_count;
	if (cursor->room > cursor->tapes->page_rows) /* it has held one long step, such as a wait for many requests */
		drop_records(cursor);
	if (cursor->pages_read == count || cursor->failed || (cursor->failed = interrupted()))
		return false;
	size_t first = cursor->direction == FORWARD ? cursor->pages_read : count - cursor->pages_read - 1;
	while (entry_at(cursor, first).carries_on)
		first--;
	expect_block(cursor, first);
	make_room(cursor, first, count);
	cursor->count = 0;
	do {
		cursor->pages_read++;
		if ((cursor->failed = !unpack_page(cursor, entry_at(cursor, first))))
			return false;
	} while (++first < count && entry_at(cursor, first).carries_on);
	if (cursor->failed)
		return false;
	cursor->first = cursor->records;
	cursor->end = cursor->first + cursor->count;
	return true;
}

void cursor_rest(struct cursor *cursor)
{
	size_t left = (size_t)(cursor->end - cursor->first), rows = cursor->tapes->page_rows;
	if (cursor->room <= rows || left > rows)
		return;
	struct record *kept = memcpy(new_records(rows), cursor->first, left * sizeof *kept);
	drop_records(cursor);
	cursor->room = rows;
	cursor->first = cursor->records = kept;
	cursor->end = kept + left;
}

int cursor_close(struct cursor *cursor)
{
	drop_records(cursor);
	free(cursor->entries);
	cursor->entries = NULL;
	cursor->block = NULL;
	return cursor->failed ? -1 : 0;
}

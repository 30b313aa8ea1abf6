#include "filters/replay/engine/tape.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "monitor/base/paged.h"
#include "monitor/base/spill.h"

enum {
	ROWS_IN_ALL = 1 << 17, /* of the pages being filled, if that leaves each between the next two */
	ROWS_MIN = 32,
	ROWS_MAX = 1024,
	WAITING_MIN = 16, /* so many pages may wait in memory, and some more for each tape */
	WAITING_A_TAPE = 4,
	TAIL_BYTES = 1 << 20, /* shorter tapes need no file */
	PACKED_MAX = 1 + 4 + sizeof(struct record),
};

_Static_assert(ROWS_MAX <= 1 << ROW_BITS, "a blank holds a row");

/* A page that is closed waits for its blanks. If many do, as with many requests in flight, the oldest are parked. */
struct tape_page {
	size_t index, number; /* its tape, and its place there */
	size_t count, blanks;
	bool closed;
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
	uint32_t bytes;
	uint16_t rows;
	bool packed, carries_on;
};

struct tape {
	struct buffer entries;
	struct tape_page *page;
	size_t rows_wanted; /* the next point after so many starts a page */
};

struct tapes {
	struct tape *all;
	size_t first, count, page_rows;
	TAILQ_HEAD(, tape_page) spare, waiting;
	size_t waiting_count;
	struct paged parked; /* of struct record */
	uint64_t parked_end;
	struct buffer vacant; /* of uint64_t: places there that pages have left */
	struct spill packed;
};

struct tapes *tapes_open(const struct partition *partition)
{
	struct tapes *tapes = allocate(1, sizeof *tapes);
	size_t rows = ROWS_IN_ALL / (partition->trace->track_count + 1);
	*tapes = (struct tapes){.all = allocate(partition->count, sizeof *tapes->all),
				.first = partition->first,
				.count = partition->count,
				.page_rows = LESSER(GREATER(rows, ROWS_MIN), ROWS_MAX)};
	tapes->parked = paged_holding(sizeof(struct record), (WAITING_MIN + partition->count) * tapes->page_rows);
	TAILQ_INIT(&tapes->spare);
	TAILQ_INIT(&tapes->waiting);
	return tapes;
}

/* A record is its type, the length of each word in four bits, and each word's difference from the last record of that
 * type. Whole words are stored and loaded, so that no branch depends on the data. */
static uint8_t *pack_record(uint8_t *out, const struct record *record, uint64_t before[RECORD_WORDS])
{
	uint8_t *header = out;
	uint32_t lengths = 0;
	out += 5;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++) {
		uint64_t word;
		memcpy(&word, (const char *)record + i * sizeof word, sizeof word);
		uint64_t changed = word ^ before[i], stored = htole64(changed);
		unsigned length = (71 - (unsigned)__builtin_clzll(changed | 1)) / 8 - !changed;
		before[i] = word;
		memcpy(out, &stored, sizeof stored);
		out += length;
		lengths |= length << 4 * i;
	}
	header[0] = record->type;
	memcpy(header + 1, &lengths, sizeof lengths);
	return out;
}

static const uint8_t *unpack_record(const uint8_t *in, struct record *record, uint64_t before[][RECORD_WORDS])
{
	static const uint64_t masks[16] = {
		0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
	uint64_t *words = before[in[0] % RECORD_TYPES];
	uint32_t lengths;
	memcpy(&lengths, in + 1, sizeof lengths);
	in += 5;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++) {
		uint64_t stored;
		unsigned length = lengths >> 4 * i & 15;
		memcpy(&stored, in, sizeof stored);
		uint64_t word = words[i] ^= le64toh(stored) & masks[length];
		memcpy((char *)record + i * sizeof word, &word, sizeof word);
		in += length;
	}
	return in;
}

static void pack_page(struct tapes *tapes, struct tape_page *page)
{
	struct page_entry *entry = BUFFER_ITEMS(&tapes->all[page->index].entries, struct page_entry) + page->number;
	uint64_t before[RECORD_TYPES][RECORD_WORDS] = {0};
	uint8_t *start = must_alloc(buffer_room(&tapes->packed.tail, page->count * PACKED_MAX + sizeof(uint64_t))),
		*out = start;
	for (const struct record *row = page->rows; row < page->rows + page->count; row++)
		if (row->type != RECORD_VOID) {
			out = pack_record(out, row, before[row->type]);
			entry->rows++;
		}
	entry->offset = spill_size(&tapes->packed);
	entry->bytes = (uint32_t)(out - start);
	entry->packed = true;
	tapes->packed.tail.length += entry->bytes;
	spill_trim(&tapes->packed, TAIL_BYTES);
	TAILQ_INSERT_HEAD(&tapes->spare, page, link);
}

static void free_page(struct tape_page *page)
{
	free(page->rows);
	free(page);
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
	page->rows = allocate(tapes->page_rows, sizeof *page->rows);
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

static void close_page(struct tapes *tapes, struct tape_page *page)
{
	page->closed = true;
	if (!page->blanks) {
		pack_page(tapes, page);
		return;
	}
	TAILQ_INSERT_TAIL(&tapes->waiting, page, link);
	if (++tapes->waiting_count > WAITING_MIN + WAITING_A_TAPE * tapes->count)
		park_oldest(tapes);
}

static void turn_page(struct tapes *tapes, size_t index, bool carries_on)
{
	struct tape *tape = &tapes->all[index];
	if (tape->page)
		close_page(tapes, tape->page);
	struct tape_page *page = spare_page(tapes);
	*page = (struct tape_page){
		.index = index, .number = BUFFER_COUNT(&tape->entries, struct page_entry), .rows = page->rows};
	*BUFFER_PUSH(&tape->entries, struct page_entry) = (struct page_entry){.page = page, .carries_on = carries_on};
	tape->page = page;
	tape->rows_wanted = carries_on ? 0 : tapes->page_rows - ROWS_MIN / 4;
}

static inline struct record *next_row(struct tapes *tapes, size_t index, bool point)
{
	struct tape *tape = &tapes->all[index];
	if (!tape->page || tape->page->count >= (point ? tape->rows_wanted : tapes->page_rows))
		turn_page(tapes, index, !point);
	return &tape->page->rows[tape->page->count++];
}

void tape_add(struct tapes *tapes, size_t index, const struct record *record)
{
	*next_row(tapes, index, record->type == RECORD_POINT) = *record;
}

struct record *tape_add_point(struct tapes *tapes, size_t index)
{
	return next_row(tapes, index, true);
}

struct blank *tape_reserve(struct tapes *tapes, size_t index)
{
	next_row(tapes, index, false)->type = RECORD_VOID;
	struct tape_page *page = tapes->all[index].page;
	page->blanks++;
	return (struct blank *)((((tapes->first + index) << NUMBER_BITS | page->number) << ROW_BITS) + page->count);
}

void tape_fill(struct tapes *tapes, struct blank *blank, const struct record *record)
{
	uint64_t place = (uintptr_t)blank - 1, row = place % (1 << ROW_BITS);
	const struct tape *tape = &tapes->all[(place >> ROW_BITS >> NUMBER_BITS) - tapes->first];
	struct tape_page *page =
		BUFFER_ITEMS(&tape->entries, struct page_entry)[(place >> ROW_BITS) % (1 << NUMBER_BITS)].page;
	if (record)
		*(page->rows ? &page->rows[row] : (struct record *)paged_at(&tapes->parked, page->parked_at + row)) =
			*record;
	if (--page->blanks == 0 && page->closed)
		end_waiting(tapes, page);
}

static void free_spare_pages(struct tapes *tapes)
{
	for (struct tape_page *page = TAILQ_FIRST(&tapes->spare), *next; page; page = next) {
		next = TAILQ_NEXT(page, link);
		free_page(page);
	}
	TAILQ_INIT(&tapes->spare);
}

int tapes_finish(struct tapes *tapes)
{
	for (size_t i = 0; i < tapes->count; i++) {
		BUFFER_EACH (&tapes->all[i].entries, struct page_entry, entry)
			if (!entry->packed)
				(entry->page->closed ? end_waiting : pack_page)(tapes, entry->page);
		free_spare_pages(tapes);
	}
	paged_free(&tapes->parked);
	return spill_status(&tapes->packed) ?: paged_status(&tapes->parked);
}

void tapes_close(struct tapes *tapes)
{
	if (!tapes)
		return;
	for (size_t i = 0; i < tapes->count; i++) {
		BUFFER_EACH (&tapes->all[i].entries, struct page_entry, entry)
			if (!entry->packed)
				free_page(entry->page);
		buffer_free(&tapes->all[i].entries);
	}
	free_spare_pages(tapes);
	spill_free(&tapes->packed);
	buffer_free(&tapes->vacant);
	paged_free(&tapes->parked);
	free(tapes->all);
	free(tapes);
}

struct cursor cursor_open(const struct tapes *tapes, size_t index, enum direction direction)
{
	return (struct cursor){.tapes = tapes, .index = index, .direction = direction};
}

static bool unpack_page(struct cursor *cursor, const struct page_entry *entry)
{
	const struct tapes *tapes = cursor->tapes;
	uint8_t packed[ROWS_MAX * PACKED_MAX + sizeof(uint64_t)];
	if (spill_read(&tapes->packed, packed, entry->bytes, entry->offset) < 0)
		return false;
	memset(packed + entry->bytes, 0, sizeof(uint64_t));
	uint64_t before[RECORD_TYPES][RECORD_WORDS] = {0};
	struct record *records = must_alloc(buffer_room(&cursor->records, entry->rows * sizeof *records));
	const uint8_t *in = packed;
	for (size_t i = 0; i < entry->rows; i++)
		in = unpack_record(in, &records[i], before);
	cursor->records.length += entry->rows * sizeof *records;
	return true;
}

/* Reads the next page, with those that carry it on. */
bool cursor_load(struct cursor *cursor)
{
	const struct buffer *list = &cursor->tapes->all[cursor->index].entries;
	const struct page_entry *entries = BUFFER_ITEMS(list, struct page_entry);
	size_t count = BUFFER_COUNT(list, struct page_entry);
	if (cursor->records.capacity > TAIL_BYTES) { /* it has held one long step, such as a wait for many requests */
		buffer_free(&cursor->records);
		cursor->first = cursor->end = NULL;
	}
	if (cursor->pages_read == count || cursor->failed || (cursor->failed = interrupted()))
		return false;
	size_t first = cursor->direction == FORWARD ? cursor->pages_read : count - cursor->pages_read - 1;
	while (entries[first].carries_on)
		first--;
	cursor->records.length = 0;
	do {
		cursor->pages_read++;
		if ((cursor->failed = !unpack_page(cursor, &entries[first])))
			return false;
	} while (++first < count && entries[first].carries_on);
	cursor->first = BUFFER_ITEMS(&cursor->records, struct record);
	cursor->end = cursor->first + BUFFER_COUNT(&cursor->records, struct record);
	return true;
}

int cursor_close(struct cursor *cursor)
{
	buffer_free(&cursor->records);
	cursor->first = cursor->end = NULL;
	return cursor->failed ? -1 : 0;
}

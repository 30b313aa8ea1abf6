#include "filters/replay/tape.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/trace/writer.h"

enum {
	ROWS_IN_ALL = 1 << 17, /* of the pages being filled, if that leaves each between the next two */
	ROWS_MIN = 32,
	ROWS_MAX = 1024,
	TAIL_BYTES = 1 << 20, /* shorter tapes need no file */
	PACKED_MAX = 1 + 4 + sizeof(struct record),
};

struct blank {
	struct record record;
	struct page *page;
};

struct page {
	size_t index, number; /* its tape, and its place there */
	size_t count, blanks;
	bool closed;
	struct page *next_spare;
	struct blank rows[];
};

/* A page starts with a point, unless it carries on a step that was too long for the one before. */
struct entry {
	union {
		uint64_t offset;
		struct page *page; /* until it is packed */
	};
	uint32_t bytes;
	uint16_t rows;
	bool packed, carries_on;
};

struct tape {
	struct buffer entries;
	struct page *page;
	size_t rows_wanted; /* the next point after so many starts a page */
};

struct tapes {
	struct tape *all;
	size_t count, page_rows;
	struct page *spare;
	int fd;
	uint64_t written;
	struct buffer tail;
	const struct word *failure;
};

struct tapes *tapes_open(const struct share *share)
{
	struct tapes *tapes = allocate(1, sizeof *tapes);
	size_t rows = ROWS_IN_ALL / (share->trace->node_count + 1);
	*tapes = (struct tapes){.all = allocate(share->count, sizeof *tapes->all),
				.count = share->count,
				.page_rows = LESSER(GREATER(rows, ROWS_MIN), ROWS_MAX),
				.fd = -1};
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

static void write_tail(struct tapes *tapes)
{
	if (!tapes->failure && tapes->fd < 0 && (tapes->fd = scratch_file()) < 0)
		tapes->failure = word_of(fault_text());
	if (!tapes->failure && !write_fully(tapes->fd, tapes->tail.data, tapes->tail.length))
		tapes->failure = word_format("cannot write a temporary file: %m; set TMPDIR to a folder with room");
	tapes->written += tapes->tail.length;
	tapes->tail.length = 0;
}

static void pack_page(struct tapes *tapes, struct page *page)
{
	struct entry *entry = BUFFER_ITEMS(&tapes->all[page->index].entries, struct entry) + page->number;
	uint64_t before[RECORD_TYPES][RECORD_WORDS] = {0};
	uint8_t *start = need(buffer_room(&tapes->tail, page->count * PACKED_MAX + sizeof(uint64_t))), *out = start;
	for (const struct blank *row = page->rows; row < page->rows + page->count; row++)
		if (row->record.type != RECORD_VOID) {
			out = pack_record(out, &row->record, before[row->record.type]);
			entry->rows++;
		}
	entry->offset = tapes->written + tapes->tail.length;
	entry->bytes = (uint32_t)(out - start);
	entry->packed = true;
	tapes->tail.length += entry->bytes;
	if (tapes->tail.length >= TAIL_BYTES)
		write_tail(tapes);
	page->next_spare = tapes->spare;
	tapes->spare = page;
}

static void turn_page(struct tapes *tapes, size_t index, bool carries_on)
{
	struct tape *tape = &tapes->all[index];
	if (tape->page) {
		tape->page->closed = true;
		if (!tape->page->blanks)
			pack_page(tapes, tape->page);
	}
	struct page *page = tapes->spare;
	if (page)
		tapes->spare = page->next_spare;
	else
		page = need(malloc(sizeof *page + tapes->page_rows * sizeof *page->rows));
	*page = (struct page){.index = index, .number = BUFFER_COUNT(&tape->entries, struct entry)};
	*BUFFER_PUSH(&tape->entries, struct entry) = (struct entry){.page = page, .carries_on = carries_on};
	tape->page = page;
	tape->rows_wanted = carries_on ? 0 : tapes->page_rows - ROWS_MIN / 4;
}

static inline struct blank *next_row(struct tapes *tapes, size_t index, bool point)
{
	struct tape *tape = &tapes->all[index];
	if (!tape->page || tape->page->count >= (point ? tape->rows_wanted : tapes->page_rows))
		turn_page(tapes, index, !point);
	return &tape->page->rows[tape->page->count++];
}

void tape_add(struct tapes *tapes, size_t index, const struct record *record)
{
	next_row(tapes, index, record->type == RECORD_POINT)->record = *record;
}

struct record *tape_add_point(struct tapes *tapes, size_t index)
{
	return &next_row(tapes, index, true)->record;
}

struct blank *tape_reserve(struct tapes *tapes, size_t index)
{
	struct blank *blank = next_row(tapes, index, false);
	blank->record.type = RECORD_VOID;
	blank->page = tapes->all[index].page;
	blank->page->blanks++;
	return blank;
}

void tape_fill(struct tapes *tapes, struct blank *blank, const struct record *record)
{
	if (record)
		blank->record = *record;
	if (--blank->page->blanks == 0 && blank->page->closed)
		pack_page(tapes, blank->page);
}

static void free_spare_pages(struct tapes *tapes)
{
	for (struct page *page; (page = tapes->spare); free(page))
		tapes->spare = page->next_spare;
}

int tapes_finish(struct tapes *tapes)
{
	for (size_t i = 0; i < tapes->count; i++) {
		BUFFER_EACH (&tapes->all[i].entries, struct entry, entry)
			if (!entry->packed)
				pack_page(tapes, entry->page);
		free_spare_pages(tapes);
	}
	return tapes->failure ? fault("%s", tapes->failure->text) : 0;
}

void tapes_close(struct tapes *tapes)
{
	if (!tapes)
		return;
	for (size_t i = 0; i < tapes->count; i++) {
		BUFFER_EACH (&tapes->all[i].entries, struct entry, entry)
			if (!entry->packed)
				free(entry->page);
		buffer_free(&tapes->all[i].entries);
	}
	free_spare_pages(tapes);
	if (tapes->fd >= 0)
		close(tapes->fd);
	buffer_free(&tapes->tail);
	free(tapes->all);
	free(tapes);
}

struct cursor cursor_open(const struct tapes *tapes, size_t index, enum direction direction)
{
	return (struct cursor){.tapes = tapes, .index = index, .direction = direction};
}

static bool unpack_page(struct cursor *cursor, const struct entry *entry)
{
	const struct tapes *tapes = cursor->tapes;
	uint8_t packed[ROWS_MAX * PACKED_MAX + sizeof(uint64_t)];
	if (entry->offset >= tapes->written)
		memcpy(packed, tapes->tail.data + (entry->offset - tapes->written), entry->bytes);
	else if (!read_fully(tapes->fd, packed, entry->bytes, entry->offset))
		return !fault("cannot read a temporary file: %m");
	memset(packed + entry->bytes, 0, sizeof(uint64_t));
	uint64_t before[RECORD_TYPES][RECORD_WORDS] = {0};
	struct record *records = need(buffer_room(&cursor->records, entry->rows * sizeof *records));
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
	const struct entry *entries = BUFFER_ITEMS(list, struct entry);
	size_t count = BUFFER_COUNT(list, struct entry);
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

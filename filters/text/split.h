/* Cuts an event line into its fields. Eight bytes may be read from the start of any field. */
#pragma once

#include <endian.h>
#include <string.h>

#include "monitor/trace/event/event.h"

enum column { TIME, DUR, NODE, THREAD, KIND, NAME, PEER, TAG, BYTES, COMM, SITE, ATTRS, COLUMNS };

extern const char *const column_names[COLUMNS];

struct field {
	const char *text;
	size_t length;
};

#define EACH_BYTE(value) (0x0101010101010101u * (value))

static inline uint64_t eight_bytes(const char *at)
{
	uint64_t bytes;
	memcpy(&bytes, at, sizeof bytes);
	return le64toh(bytes);
}

static inline bool is_none(struct field field)
{
	return field.length == 1 && field.text[0] == '-';
}

/* KINDS if it is none. */
static inline enum kind kind_of(struct field field)
{
	uint64_t text = field.length < 8 ? eight_bytes(field.text) & ((1ULL << 8 * field.length) - 1) : 0;
	enum kind kind = 0;
	while (kind < KINDS && eight_bytes(kind_names[kind]) != text)
		kind++;
	return kind;
}

/* A bit for each of the 64 bytes that is a space or a control. */
static inline uint64_t blanks_among(const char *at)
{
	uint64_t blanks = 0;
#pragma GCC unroll 8
	for (int i = 0; i < 64; i += 8) {
		uint64_t bytes = eight_bytes(at + i);
		uint64_t marks = ~(((bytes & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f - ' ')) | bytes) & EACH_BYTE(0x80);
		blanks |= marks * 0x0002040810204081 >> 56 << i;
	}
	return blanks;
}

/* Splits a line as the writer makes them, with one tab between fields. */
static inline bool split_plain(const char *line, const char *end, struct field *fields)
{
	const char *start = line, *block = line;
	uint64_t blanks = blanks_among(block);
#pragma GCC unroll 12
	for (int i = 0; i < COLUMNS; i++, blanks &= blanks - 1) {
		while (!blanks)
			blanks = blanks_among(block += 64);
		const char *stop = block + __builtin_ctzll(blanks);
		if (stop == start || (i == ATTRS ? stop != end : *stop != '\t'))
			return false;
		fields[i] = (struct field){start, (size_t)(stop - start)};
		start = stop + 1;
	}
	return true;
}

/* The fault for one field. `cause` goes on from "the field time is X, ". */
int field_fault(const struct field *fields, enum column, const char *cause);
int kind_fault(const struct field *fields);

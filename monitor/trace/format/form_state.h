/* What an encoder keeps for each form of its chunk. For encoder.c and encoder_rows.c alone. */
#pragma once

#include "monitor/trace/format/columns.h"

/* Attributes that overflow are a word of the chunk like any other. Their label is their offset, over low bits that no
 * word or identifier has, and their form keeps their `values`. */
enum { OVERFLOWING = 2 };

struct form_key {
	uintptr_t labels[EVENT_LABELS];
	int64_t path;
	uint64_t shape; /* kind, flags and count of values, a byte each */
};

/* The fields of an event from its peer to its labels, which stay the same from one turn of a loop to the next. */
#define STEADY(event) ((const char *)(event) + offsetof(struct event, peer))
enum { STEADY_WORDS = (offsetof(struct event, values) - offsetof(struct event, peer)) / 8 };

struct form_state {
	struct form_key key;
	uint64_t steady[STEADY_WORDS]; /* of its latest row */
	int64_t peer, tag, bytes, values[EVENT_VALUES];
	uint32_t number, successor; /* the successor came next last time */
	uint32_t steady_length;
	uint8_t flags, gap_width, dur_width;
};

static inline unsigned form_value_count(const struct form_state *form)
{
	return (uint8_t)(form->key.shape >> 16);
}

/* Those of a row that follows the chunk's so far. */
static inline unsigned time_flags_of(const struct chunk *chunk, int64_t time, int64_t dur, int64_t *gap)
{
	bool from_edge = time >= chunk->reach;
	*gap = time - (from_edge ? chunk->reach : chunk->last);
	return (from_edge ? FORM_FROM_EDGE : 0) | (*gap ? FORM_GAP : 0) | (dur ? FORM_DUR : 0);
}

/* The form of an event whose times have these flags. A new one may move the others. NULL, and the encoder has failed,
 * without memory. */
struct form_state *encoder_form(struct encoder *, const struct event *, unsigned time_flags);

/* No row passes for a repeat of the form's latest from now on. */
static inline void form_forget_row(struct form_state *form)
{
	form->steady[STEADY_WORDS - 1] = OVERFLOWING;
}

/* These two need room in the columns. */
static inline void put_difference(struct buffer *column, int64_t value, int64_t *before)
{
	varint_put_in_room(column, difference_code(value, *before));
	*before = value;
}

ALWAYS_INLINE void put_numbers(struct buffer *columns, struct form_state *form, const struct event *event)
{
	if (form->flags & FORM_PEER)
		put_difference(&columns[COLUMN_PEER], event->peer, &form->peer);
	if (form->flags & FORM_TAG)
		put_difference(&columns[COLUMN_TAG], event->tag, &form->tag);
	if (form->flags & FORM_BYTES)
		put_difference(&columns[COLUMN_BYTES], event->bytes, &form->bytes);
}

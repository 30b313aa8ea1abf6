/* Most forms of a track's first chunk are definitions, each of one row, and most of its bytes are their texts. */
#include <stdlib.h>

#include "monitor/trace/format/columns.h"

/* Sets the places of the forms that rows to come still use to 1. False if the column makes no sense. */
static bool mark_used(const struct decoder *decoder, uint32_t *places)
{
	struct input column = decoder->columns[COLUMN_FORM];
	for (uint32_t row = decoder->rows_spared; row < decoder->rows_left; row++) {
		uint64_t index = varint_get(&column);
		if (column.overrun || index >= BUFFER_COUNT(&decoder->forms, struct form))
			return false;
		places[index] = 1;
	}
	return true;
}

/* Turns each mark into the form's new place. */
static void keep_marked(struct buffer *forms, uint32_t *places)
{
	struct form *all = BUFFER_ITEMS(forms, struct form);
	uint32_t kept = 0;
	for (size_t i = 0; i < BUFFER_COUNT(forms, struct form); i++)
		if (places[i])
			all[places[i] = kept++] = all[i];
	forms->length = kept * sizeof *all;
	struct buffer tight = buffer_copy(forms);
	buffer_free(forms);
	*forms = tight;
}

/* No number grows, so the column is written over itself. */
static void renumber_rows(struct decoder *decoder, const uint32_t *places)
{
	struct input *column = &decoder->columns[COLUMN_FORM], old = *column;
	struct buffer over = {.data = decoder->payload.data,
			      .length = (size_t)((const char *)old.at - decoder->payload.data)};
	for (uint32_t row = decoder->rows_spared; row < decoder->rows_left; row++)
		varint_put_in_room(&over, places[varint_get(&old)]);
	column->end = (const uint8_t *)over.data + over.length;
}

static void move_column(struct input *column, const uint8_t *from, const uint8_t *to)
{
	*column = (struct input){to + (column->at - from), to + (column->end - from), column->overrun};
}

/* The forms' column is the first. */
static void drop_read_bytes(struct decoder *decoder)
{
	const uint8_t *from = decoder->columns[COLUMN_FORM].at;
	size_t length = decoder->payload.length - (size_t)((const char *)from - decoder->payload.data);
	uint8_t *rest = duplicate(from, length + BITS_SLACK);
	for (struct input *column = decoder->columns; column < decoder->columns + COLUMNS; column++)
		move_column(column, from, rest);
	move_column(&decoder->apart.values, from, rest);
	decoder->times.bytes = rest + (decoder->times.bytes - from);
	decoder->apart.times.bytes = rest + (decoder->apart.times.bytes - from);
	buffer_free(&decoder->payload);
	decoder->payload = (struct buffer){(char *)rest, length, .capacity = length + BITS_SLACK};
}

const struct event *decoder_trim(struct decoder *decoder, const struct event *latest)
{
	size_t own = (size_t)((const struct form *)latest - BUFFER_ITEMS(&decoder->forms, struct form));
	uint32_t *places = allocate(BUFFER_COUNT(&decoder->forms, struct form), sizeof *places);
	places[own] = 1;
	if (mark_used(decoder, places)) {
		keep_marked(&decoder->forms, places);
		decoder->short_forms = LESSER(decoder->short_forms, BUFFER_COUNT(&decoder->forms, struct form));
		renumber_rows(decoder, places);
		drop_read_bytes(decoder);
		latest = &BUFFER_ITEMS(&decoder->forms, struct form)[places[own]].event;
	}
	free(places);
	return latest;
}

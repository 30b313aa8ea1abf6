#include <string.h>

#include "monitor/trace/event/line.h"
#include "monitor/trace/format/form_state.h"

enum { ROWS_A_GROWTH = 16 };

struct listed_word {
	uint64_t key;
	uint64_t number;
};

void encoder_init(struct encoder *encoder, uint32_t node, uint32_t thread)
{
	*encoder = (struct encoder){
		.chunk = {.type = CHUNK_EVENTS, .node = node, .thread = thread},
		.forms = MAP_OF(struct form_state),
	};
}

static struct form_state *form_at(const struct encoder *encoder, uint32_t number)
{
	return &BUFFER_ITEMS(&encoder->forms.items, struct form_state)[number];
}

static __attribute__((noinline)) bool grow_columns(struct encoder *encoder)
{
	for (int i = 0; i < COLUMNS; i++)
		encoder->failed |= !buffer_room(&encoder->columns[i], (size_t)ROWS_A_GROWTH * VARINT_MAX *
									      (i == COLUMN_VALUES ? EVENT_VALUES : 1));
	encoder->failed |= !buffer_room(&encoder->times.bytes, ROWS_A_GROWTH * 2 * VARINT_MAX + BITS_SLACK);
	encoder->rows_with_room = encoder->failed ? 0 : encoder->chunk.rows + ROWS_A_GROWTH;
	return !encoder->failed;
}

static inline bool repeats(const struct form_state *form, const struct event *event, unsigned time_flags)
{
	uint64_t different = (form->flags & FORM_TIMES) ^ time_flags, word;
#pragma GCC unroll 8
	for (int i = 0; i < STEADY_WORDS; i++) {
		memcpy(&word, STEADY(event) + i * sizeof word, sizeof word);
		different |= word ^ form->steady[i];
	}
	return !different;
}

static const char *label_text(const struct form_state *form, int place, char room[IDENT_ROOM])
{
	uintptr_t label = form->key.labels[place];
	if (place == LABEL_ATTRS && label & OVERFLOWING)
		return overflow_text(form->values);
	return place == LABEL_COMM ? ident_text((const struct ident *)label, room) : ((const struct word *)label)->text;
}

static __attribute__((noinline)) void begin_form(struct encoder *encoder, struct form_state *form,
						 const struct event *event)
{
	encoder->chunk.kinds |= KIND_BIT(event->kind);
	if (overflows(event->attrs))
		memcpy(form->values, event->values, sizeof form->values);
	char room[IDENT_ROOM];
	encoder->label_bytes += sizeof *form;
	for (int i = 0; i < EVENT_LABELS; i++)
		encoder->label_bytes += form->key.labels[i] ? strlen(label_text(form, i, room)) : 0;
}

static struct form_state *look_up_form(struct encoder *encoder, const struct event *event, unsigned flags)
{
	struct form_key key = {.path = event->path, event->kind | flags << 8 | (unsigned)event->value_count << 16};
	memcpy(key.labels, event->labels, sizeof key.labels);
	if (overflows(event->attrs))
		key.labels[LABEL_ATTRS] = (uintptr_t)event->values[OVERFLOW_OFFSET] << 2 | OVERFLOWING;
	if (encoder->expected && memcmp(&encoder->expected->key, &key, sizeof key) == 0)
		return encoder->expected;
	size_t known = encoder->forms.count;
	struct form_state *form = map_try(&encoder->forms, &key);
	if (encoder->forms.count == known)
		return form;
	form->number = (uint32_t)known;
	form->flags = (uint8_t)flags;
	begin_form(encoder, form, event);
	return form;
}

struct form_state *encoder_form(struct encoder *encoder, const struct event *event, unsigned flags)
{
	flags |= (event->peer != NONE ? FORM_PEER : 0) | (event->tag != NO_TAG ? FORM_TAG : 0) |
		 (event->bytes != NONE ? FORM_BYTES : 0) | (event->path ? FORM_PATH : 0);
	struct form_state *form = look_up_form(encoder, event, flags);
	if (!form) {
		encoder->failed = true;
		encoder->expected = NULL;
	}
	return form;
}

/* Finds the form of a row that is not as expected, and puts its peer, tag and bytes. */
static __attribute__((noinline)) struct form_state *put_news(struct encoder *encoder, const struct event *event,
							     unsigned time_flags)
{
	struct form_state *form = encoder_form(encoder, event, time_flags);
	if (!form)
		return NULL;
	form_at(encoder, encoder->previous_form)->successor = form->number;
	memcpy(form->steady, STEADY(event), sizeof form->steady);
	if (overflows(event->attrs))
		form_forget_row(form);
	form->steady_length = (uint32_t)line_steady_length(event);
	put_numbers(encoder->columns, form, event);
	return form;
}

static inline void put_no_news(struct encoder *encoder, unsigned flags)
{
	if (flags & FORM_PEER)
		varint_put_in_room(&encoder->columns[COLUMN_PEER], 0);
	if (flags & FORM_TAG)
		varint_put_in_room(&encoder->columns[COLUMN_TAG], 0);
	if (flags & FORM_BYTES)
		varint_put_in_room(&encoder->columns[COLUMN_BYTES], 0);
}

static inline void count_row(struct encoder *encoder, const struct form_state *form, const struct event *event)
{
	struct chunk *chunk = &encoder->chunk;
	chunk->rows++;
	chunk->text_bytes += form->steady_length + line_changing_length(event);
	chunk->last = event->time;
	chunk->reach = GREATER(chunk->reach, event_end(event));
	if (event->kind == KIND_ENTER)
		encoder->depth++;
	if (event->kind == KIND_LEAVE && encoder->depth && --encoder->depth < chunk->floor)
		chunk->floor = encoder->depth;
}

static inline void put_form(struct encoder *encoder, const struct form_state *form, const struct event *event)
{
	count_row(encoder, form, event);
	varint_put_in_room(&encoder->columns[COLUMN_FORM], form->number);
}

static inline void put_times_and_values(struct bits_out *times, struct buffer *values, struct form_state *form,
					const struct event *event, int64_t gap)
{
	if (gap)
		bits_put_number(times, (uint64_t)gap, &form->gap_width);
	if (event->dur)
		bits_put_number(times, (uint64_t)event->dur, &form->dur_width);
	for (unsigned i = 0; i < event->value_count; i++)
		put_difference(values, event->values[i], &form->values[i]);
}

static bool lies_apart(const struct event *event)
{
	return KIND_BIT(event->kind) & KINDS_APART && event->peer == NONE && event->tag == NO_TAG &&
	       event->bytes == NONE;
}

/* It is no part of the program's loop, so what was expected before it still is. */
static __attribute__((noinline)) void put_apart(struct encoder *encoder, const struct event *event)
{
	struct encoder_apart *apart = &encoder->apart;
	int64_t gap = event->time - encoder->chunk.first - apart->since_first;
	bool expects = encoder->expected;
	encoder->failed |= !buffer_room(&apart->values, (size_t)VARINT_MAX * EVENT_VALUES) ||
			   !buffer_room(&apart->times.bytes, 2 * VARINT_MAX + BITS_SLACK);
	struct form_state *form =
		encoder_form(encoder, event, FORM_APART | (gap ? FORM_GAP : 0) | (event->dur ? FORM_DUR : 0));
	if (encoder->failed)
		return;
	form_forget_row(form);
	form->steady_length = (uint32_t)line_steady_length(event);
	encoder->expected = expects ? form_at(encoder, form_at(encoder, encoder->previous_form)->successor) : NULL;
	apart->since_first += gap;
	put_form(encoder, form, event);
	put_times_and_values(&apart->times, &apart->values, form, event, gap);
}

/* Programs loop, so a row nearly always repeats the one that followed the previous form last time. */
void encoder_add(struct encoder *encoder, const struct event *event)
{
	struct chunk *chunk = &encoder->chunk;
	if (chunk->rows >= encoder->rows_with_room) {
		if (!chunk->rows)
			chunk->first = chunk->last = chunk->reach = event->time;
		if (!grow_columns(encoder))
			return;
	}
	if (UNLIKELY(lies_apart(event))) {
		put_apart(encoder, event);
		return;
	}
	int64_t gap;
	unsigned time_flags = time_flags_of(chunk, event->time, event->dur, &gap);
	struct form_state *form = encoder->expected;
	if (form && repeats(form, event, time_flags))
		put_no_news(encoder, form->flags);
	else if (!(form = put_news(encoder, event, time_flags)))
		return;
	encoder->previous_form = form->number;
	encoder->expected = form_at(encoder, form->successor);
	put_form(encoder, form, event);
	put_times_and_values(&encoder->times, &encoder->columns[COLUMN_VALUES], form, event, gap);
}

size_t encoder_bytes(const struct encoder *encoder)
{
	size_t bytes = encoder->label_bytes + encoder->times.bytes.length + encoder->apart.values.length +
		       encoder->apart.times.bytes.length;
	for (int i = 0; i < COLUMNS; i++)
		bytes += encoder->columns[i].length;
	return bytes;
}

/* The word's number in this chunk, from 1. Its text goes to `texts` the first time. */
static uint64_t list_word(struct map *listed, struct buffer *texts, const struct form_state *form, int place)
{
	struct listed_word *entry = map_try(listed, &form->key.labels[place]);
	if (!entry) {
		texts->failed = true;
		return 0;
	}
	if (!entry->number) {
		char room[IDENT_ROOM];
		const char *text = label_text(form, place, room);
		entry->number = listed->count;
		buffer_add(texts, text, strlen(text) + 1);
	}
	return entry->number;
}

static void put_words_and_forms(const struct encoder *encoder, struct buffer *payload)
{
	struct map listed = MAP_OF(struct listed_word);
	struct buffer texts = {0}, forms = {0};
	MAP_EACH (&encoder->forms, struct form_state, form) {
		for (int i = 0; i < 3; i++)
			varint_put(&forms, form->key.shape >> 8 * i & 0xff);
		for (int i = 0; i < EVENT_LABELS; i++)
			varint_put(&forms, form->key.labels[i] ? list_word(&listed, &texts, form, i) : 0);
		if (form->key.path)
			varint_put(&forms, (uint64_t)form->key.path);
	}
	varint_put(payload, texts.length);
	buffer_add(payload, texts.data, texts.length);
	varint_put(payload, encoder->forms.count);
	buffer_add(payload, forms.data, forms.length);
	payload->failed |= texts.failed || forms.failed;
	buffer_free(&texts);
	buffer_free(&forms);
	map_free(&listed);
}

static void start_next_chunk(struct encoder *encoder)
{
	struct chunk *chunk = &encoder->chunk;
	chunk->ordinal += chunk->rows;
	chunk->rows = chunk->kinds = 0;
	chunk->text_bytes = 0;
	chunk->depth = chunk->floor = encoder->depth;
	map_free(&encoder->forms);
	for (int i = 0; i < COLUMNS; i++)
		encoder->columns[i].length = 0;
	encoder->times.bytes.length = encoder->apart.values.length = encoder->apart.times.bytes.length = 0;
	encoder->apart.since_first = 0;
	encoder->label_bytes = 0;
	encoder->previous_form = encoder->rows_with_room = 0;
	encoder->expected = NULL;
}

static void put_column(struct buffer *payload, const struct buffer *column)
{
	varint_put(payload, column->length);
	buffer_add(payload, column->data, column->length);
	payload->failed |= column->failed;
}

static void put_bits(struct buffer *payload, struct bits_out *bits)
{
	bits_finish(bits);
	put_column(payload, &bits->bytes);
}

bool encoder_seal(struct encoder *encoder, struct buffer *out, struct chunk *sealed)
{
	struct buffer payload = {0};
	put_words_and_forms(encoder, &payload);
	for (int i = 0; i < COLUMNS; i++)
		put_column(&payload, &encoder->columns[i]);
	put_bits(&payload, &encoder->times);
	if (encoder->chunk.kinds & KINDS_APART) {
		put_column(&payload, &encoder->apart.values);
		put_bits(&payload, &encoder->apart.times);
	}
	*sealed = encoder->chunk;
	bool whole = !encoder->failed && !payload.failed && chunk_pack(out, sealed, payload.data, payload.length);
	buffer_free(&payload);
	start_next_chunk(encoder);
	return whole;
}

struct encoder encoder_copy(const struct encoder *encoder)
{
	struct encoder copy = *encoder;
	copy.forms = map_copy(&encoder->forms);
	for (int i = 0; i < COLUMNS; i++)
		copy.columns[i] = buffer_copy(&encoder->columns[i]);
	copy.times.bytes = buffer_copy(&encoder->times.bytes);
	copy.apart.values = buffer_copy(&encoder->apart.values);
	copy.apart.times.bytes = buffer_copy(&encoder->apart.times.bytes);
	copy.expected = NULL;
	copy.rows_with_room = 0;
	return copy;
}

void encoder_release(struct encoder *encoder)
{
	encoder->rows_with_room = 0;
	map_free(&encoder->forms);
	for (int i = 0; i < COLUMNS; i++)
		buffer_free(&encoder->columns[i]);
	buffer_free(&encoder->times.bytes);
	buffer_free(&encoder->apart.values);
	buffer_free(&encoder->apart.times.bytes);
}

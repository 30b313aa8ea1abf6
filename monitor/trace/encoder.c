#include <string.h>

#include "monitor/trace/columns.h"
#include "monitor/trace/line.h"

struct form_key {
	uintptr_t labels[EVENT_LABELS];
	uint64_t shape; /* kind, flags and count of values, a byte each */
};

struct form_state {
	struct form_key key;
	int64_t peer, tag, bytes, values[EVENT_VALUES];
	uint32_t successor; /* the form that came next last time */
	uint8_t gap_width, dur_width;
};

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

static bool has_form(const struct form_state *form, const struct event *event, uint64_t shape)
{
	const uintptr_t *a = form->key.labels, *b = event->labels;
	return !((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]) | (form->key.shape ^ shape));
}

static struct form_state *look_up_form(struct encoder *encoder, const struct event *event, uint64_t shape)
{
	struct form_key key = {.shape = shape};
	memcpy(key.labels, event->labels, sizeof key.labels);
	size_t known = encoder->forms.count;
	struct form_state *form = map_try(&encoder->forms, &key);
	if (encoder->forms.count > known)
		for (int i = 0; i < EVENT_LABELS; i++)
			encoder->label_bytes += key.labels[i] ? ((const struct word *)key.labels[i])->length : 0;
	return form;
}

/* Programs loop, so the form that followed the previous one last time is nearly always right, and saves the hash. */
static struct form_state *next_form(struct encoder *encoder, const struct event *event, uint64_t shape)
{
	struct form_state *forms = BUFFER_ITEMS(&encoder->forms.items, struct form_state);
	if (encoder->forms.count) {
		uint32_t guess = forms[encoder->previous_form].successor;
		if (has_form(&forms[guess], event, shape)) {
			encoder->previous_form = guess;
			return &forms[guess];
		}
	}
	struct form_state *form = look_up_form(encoder, event, shape);
	if (!form)
		return NULL;
	forms = BUFFER_ITEMS(&encoder->forms.items, struct form_state);
	encoder->previous_form = forms[encoder->previous_form].successor = (uint32_t)(form - forms);
	return form;
}

static inline void put_difference(struct buffer *column, int64_t value, int64_t *before)
{
	varint_put(column, difference_code(value, *before));
	*before = value;
}

static void count_row(struct encoder *encoder, const struct event *event)
{
	struct chunk *chunk = &encoder->chunk;
	chunk->rows++;
	chunk->text_bytes += line_length(event);
	chunk->kinds |= KIND_BIT(event->kind);
	chunk->last = event->time;
	chunk->reach = GREATER(chunk->reach, event_end(event));
	if (event->kind == KIND_ENTER)
		encoder->depth++;
	if (event->kind == KIND_LEAVE && encoder->depth && --encoder->depth < chunk->floor)
		chunk->floor = encoder->depth;
}

void encoder_add(struct encoder *encoder, const struct event *event)
{
	struct chunk *chunk = &encoder->chunk;
	if (!chunk->rows)
		chunk->first = chunk->last = chunk->reach = event->time;
	bool from_edge = event->time >= chunk->reach;
	int64_t gap = event->time - (from_edge ? chunk->reach : chunk->last);
	unsigned flags = (from_edge ? FORM_FROM_EDGE : 0) | (gap ? FORM_GAP : 0) | (event->dur ? FORM_DUR : 0) |
			 (event->peer != NONE ? FORM_PEER : 0) | (event->tag != NO_TAG ? FORM_TAG : 0) |
			 (event->bytes != NONE ? FORM_BYTES : 0);
	struct form_state *form =
		next_form(encoder, event, event->kind | flags << 8 | (unsigned)event->value_count << 16);
	if (!form) {
		encoder->failed = true;
		return;
	}
	struct buffer *columns = encoder->columns;
	varint_put(&columns[COLUMN_FORM], encoder->previous_form);
	if (flags & FORM_GAP)
		bits_put_number(&encoder->times, (uint64_t)gap, &form->gap_width);
	if (flags & FORM_DUR)
		bits_put_number(&encoder->times, (uint64_t)event->dur, &form->dur_width);
	if (flags & FORM_PEER)
		put_difference(&columns[COLUMN_PEER], event->peer, &form->peer);
	if (flags & FORM_TAG)
		put_difference(&columns[COLUMN_TAG], event->tag, &form->tag);
	if (flags & FORM_BYTES)
		put_difference(&columns[COLUMN_BYTES], event->bytes, &form->bytes);
	for (unsigned i = 0; i < event->value_count; i++)
		put_difference(&columns[COLUMN_VALUES], event->values[i], &form->values[i]);
	count_row(encoder, event);
}

size_t encoder_bytes(const struct encoder *encoder)
{
	size_t bytes = encoder->forms.items.length + encoder->label_bytes + encoder->times.bytes.length;
	for (int i = 0; i < COLUMNS; i++)
		bytes += encoder->columns[i].length;
	return bytes;
}

/* The word's number in this chunk, from 1. Its text goes to `texts` the first time. */
static uint64_t list_word(struct map *listed, struct buffer *texts, uint64_t label)
{
	struct listed_word *entry = map_try(listed, &label);
	if (!entry) {
		texts->failed = true;
		return 0;
	}
	if (!entry->number) {
		const struct word *word = (const struct word *)(uintptr_t)label;
		entry->number = listed->count;
		buffer_add(texts, word->text, word->length + 1);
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
		for (int i = 0; i < EVENT_LABELS; i++) {
			uint64_t label = form->key.labels[i];
			varint_put(&forms, label ? list_word(&listed, &texts, label) : 0);
		}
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
	encoder->times.bytes.length = 0;
	encoder->label_bytes = 0;
	encoder->previous_form = 0;
}

static void put_column(struct buffer *payload, const struct buffer *column)
{
	varint_put(payload, column->length);
	buffer_add(payload, column->data, column->length);
	payload->failed |= column->failed;
}

bool encoder_seal(struct encoder *encoder, struct buffer *out, struct chunk *sealed)
{
	struct buffer payload = {0};
	put_words_and_forms(encoder, &payload);
	for (int i = 0; i < COLUMNS; i++)
		put_column(&payload, &encoder->columns[i]);
	bits_finish(&encoder->times);
	put_column(&payload, &encoder->times.bytes);
	*sealed = encoder->chunk;
	bool whole = !encoder->failed && !payload.failed && chunk_pack(out, sealed, payload.data, payload.length);
	buffer_free(&payload);
	start_next_chunk(encoder);
	return whole;
}

void encoder_release(struct encoder *encoder)
{
	map_free(&encoder->forms);
	for (int i = 0; i < COLUMNS; i++)
		buffer_free(&encoder->columns[i]);
	buffer_free(&encoder->times.bytes);
}

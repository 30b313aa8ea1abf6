#include <string.h>

#include "monitor/trace/event/attrs.h"
#include "monitor/trace/event/overflow.h"
#include "monitor/trace/format/columns.h"

_Static_assert(FORM_PEER << (COLUMN_BYTES - COLUMN_PEER) == FORM_BYTES, "flags and columns have one order");
_Static_assert((int)BITS_SLACK <= (int)CHUNK_SLACK, "the times are read a little past their end");

/* A word of the chunk. It is interned only as what the forms use it for. */
struct chunk_word {
	const char *text;
	size_t length;
	const struct word *word;
	const struct ident *ident;
};

struct words {
	const struct chunk *chunk;
	uint32_t unlabelled;
	struct input texts;
	struct buffer listed; /* after a leading "none" */
};

static bool get_words(struct input *in, struct words *words)
{
	struct input texts = words->texts = input_take(in, varint_get(in));
	*BUFFER_PUSH(&words->listed, struct chunk_word) = (struct chunk_word){0};
	while (texts.at < texts.end) {
		size_t left = (size_t)(texts.end - texts.at), length = strnlen((const char *)texts.at, left);
		if (length == left || length > WORD_MAX)
			return false;
		*BUFFER_PUSH(&words->listed, struct chunk_word) =
			(struct chunk_word){.text = (const char *)texts.at, .length = length};
		texts.at += length + 1;
	}
	return !in->overrun;
}

static const struct word *word_from(struct chunk_word *listed)
{
	return listed->word = listed->word ?: word_intern(listed->text, listed->length);
}

/* If they overflow, all the chunk's words are kept at once, and serve each later reading of it too. */
static void take_attrs(const struct words *words, struct chunk_word *listed, struct event *event)
{
	if (event->value_count || !listed->length) {
		event->attrs = word_from(listed);
		return;
	}
	event->attrs = listed->word = listed->word ?: overflow_try_word(event->kind, listed->text, listed->length);
	if (event->attrs)
		return;
	const char *all = (const char *)words->texts.at;
	int64_t offset = overflow_keep(words->chunk->checksum | 1, all, (size_t)(words->texts.end - words->texts.at));
	overflow_assign(event, offset + (listed->text - all), listed->length);
}

static bool get_labels(struct input *in, const struct words *words, struct event *event)
{
	struct chunk_word *labels[EVENT_LABELS];
	for (int i = 0; i < EVENT_LABELS; i++) {
		uint64_t number = varint_get(in);
		if (number >= BUFFER_COUNT(&words->listed, struct chunk_word))
			return false;
		labels[i] = &BUFFER_ITEMS(&words->listed, struct chunk_word)[number];
	}
	if (words->unlabelled & KIND_BIT(event->kind))
		return !in->overrun;
	struct chunk_word *comm = labels[LABEL_COMM], *attrs = labels[LABEL_ATTRS];
	if (in->overrun || !attrs_valid(attrs->text, attrs->length, event->value_count))
		return false;
	event->name = word_from(labels[LABEL_NAME]);
	event->comm = comm->ident = comm->ident ?: ident_intern(comm->text, comm->length);
	event->site = word_from(labels[LABEL_SITE]);
	take_attrs(words, attrs, event);
	return true;
}

static bool get_form(struct input *in, const struct words *words, struct form *form)
{
	const struct chunk *chunk = words->chunk;
	uint64_t kind = varint_get(in), flags = varint_get(in), value_count = varint_get(in);
	if (kind >= KINDS_MAX || !(chunk->kinds & KIND_BIT(kind)) || flags >= FORM_VALUES ||
	    (flags & FORM_APART && flags & (FORM_FROM_EDGE | FORM_NUMBERS)) || value_count > EVENT_VALUES)
		return false;
	form->flags = (unsigned)flags | (value_count ? FORM_VALUES : 0);
	struct event *event = &form->event;
	*event = (struct event){
		.kind = kind < KINDS ? (uint16_t)kind : KIND_MARK,
		.node = (int32_t)chunk->node,
		.thread = (int32_t)chunk->thread,
		.value_count = (uint16_t)value_count,
		.peer = flags & FORM_PEER ? 0 : NONE,
		.tag = flags & FORM_TAG ? 0 : NO_TAG,
		.bytes = flags & FORM_BYTES ? 0 : NONE,
	};
	bool sound = get_labels(in, words, event);
	event->path = flags & FORM_PATH ? (int64_t)varint_get(in) : 0;
	return sound && event->path >= 0;
}

static bool get_forms(struct decoder *decoder, struct input *in, const struct chunk *chunk)
{
	struct words words = {chunk, .unlabelled = decoder->unlabelled};
	bool sound = get_words(in, &words);
	uint64_t count = varint_get(in);
	sound = sound && count <= chunk->rows;
	decoder->forms.length = 0;
	while (sound && count--)
		sound = get_form(in, &words, BUFFER_PUSH(&decoder->forms, struct form));
	decoder->short_forms = (uint32_t)LESSER(BUFFER_COUNT(&decoder->forms, struct form), 0x80);
	buffer_free(&words.listed);
	return sound;
}

static struct bits_in take_bits(struct input *in)
{
	struct input bytes = input_take(in, varint_get(in));
	return (struct bits_in){bytes.at, 0, 8 * (uint64_t)(bytes.end - bytes.at)};
}

/* Those at the column's end, which say that no number changes any more. False if there are none. */
static bool drop_zeros(struct input *column)
{
	static const uint8_t zeros[32];
	const uint8_t *end = column->end;
	while (column->end - column->at >= (ptrdiff_t)sizeof zeros &&
	       !memcmp(column->end - sizeof zeros, zeros, sizeof zeros))
		column->end -= sizeof zeros;
	while (column->end > column->at && !column->end[-1])
		column->end--;
	return column->end < end;
}

bool decoder_open(struct decoder *decoder, int fd, const struct chunk *chunk)
{
	decoder->rows_left = decoder->rows_spared = 0;
	decoder->failed = decoder->only_apart = false;
	if (!chunk_read(fd, chunk, &decoder->payload))
		return false;
	memset(decoder->payload.data + decoder->payload.length, 0, BITS_SLACK);
	const uint8_t *bytes = (const uint8_t *)decoder->payload.data;
	struct input in = {.at = bytes, .end = bytes + decoder->payload.length};
	if (!get_forms(decoder, &in, chunk))
		return false;
	for (int i = 0; i < COLUMNS; i++)
		decoder->columns[i] = input_take(&in, varint_get(&in));
	for (int i = COLUMN_PEER; i <= COLUMN_BYTES; i++)
		decoder->ends_steady[i] = drop_zeros(&decoder->columns[i]);
	decoder->times = take_bits(&in);
	decoder->apart = (struct decoder_apart){{in.at, in.at, false}, {in.at, 0, 0}, chunk->first};
	if (in.at < in.end) {
		decoder->apart.values = input_take(&in, varint_get(&in));
		decoder->apart.times = take_bits(&in);
	}
	if (in.overrun)
		return false;
	decoder->rows_left = chunk->rows;
	decoder->time = decoder->edge = chunk->first;
	decoder->last = chunk->last;
	decoder->reach = chunk->reach;
	return true;
}

/* The rows after the last wanted one. They can be counted from the end if each names its form in one byte. */
static uint32_t unwanted_at_end(const struct decoder *decoder)
{
	const struct input *column = &decoder->columns[COLUMN_FORM];
	const struct form *forms = BUFFER_ITEMS(&decoder->forms, struct form);
	const uint8_t *at = column->end;
	if ((size_t)(column->end - column->at) != decoder->rows_left)
		return 0;
	while (at > column->at && at[-1] < decoder->short_forms && forms[at[-1]].unwanted)
		at--;
	return (uint32_t)(column->end - at);
}

/* Each time counts from the one before it, so all are read, unless the wanted rows lie apart. Another column is read
 * only if a wanted form has a part in it. */
void decoder_choose(struct decoder *decoder, uint32_t kinds, bool (*wants)(const struct event *))
{
	unsigned needed = 0;
	bool any = false;
	BUFFER_EACH (&decoder->forms, struct form, form) {
		form->unwanted = !(kinds & KIND_BIT(form->event.kind)) || (wants && !wants(&form->event));
		needed |= form->unwanted || form->flags & FORM_APART ? 0 : form->flags | FORM_TIMES;
		any |= !form->unwanted;
	}
	BUFFER_EACH (&decoder->forms, struct form, form)
		if (!(form->flags & FORM_APART))
			form->flags &= needed;
	decoder->only_apart = !needed;
	decoder->rows_spared = any ? unwanted_at_end(decoder) : decoder->rows_left;
}

void decoder_drop_times(struct decoder *decoder)
{
	BUFFER_EACH (&decoder->forms, struct form, form)
		form->flags &= ~(unsigned)FORM_TIMES;
}

struct row_times {
	uint64_t gap, dur;
};

static __attribute__((noinline, cold)) struct row_times get_any_times(struct bits_in *in, struct form *form)
{
	uint64_t gap = form->flags & FORM_GAP ? bits_get_number(in, &form->gap_width) : 0;
	return (struct row_times){gap, form->flags & FORM_DUR ? bits_get_number(in, &form->dur_width) : 0};
}

/* Each number's place depends on the one before it, so all reading waits for this chain. False if they are not short.
 */
ALWAYS_INLINE bool get_short_times(struct bits_in *in, struct form *form, unsigned flags, struct row_times *times)
{
	struct bits_window window = bits_window_at(in);
	uint8_t gap_width = form->gap_width, dur_width = form->dur_width;
	times->gap = flags & FORM_GAP ? bits_take_number(&window, &gap_width) : 0;
	times->dur = flags & FORM_DUR ? bits_take_number(&window, &dur_width) : 0;
	if (!bits_pass(in, window))
		return false;
	form->gap_width = gap_width;
	form->dur_width = dur_width;
	return true;
}

/* The header's times bound every row, so that no sum overflows and chunks cannot overlap. */
ALWAYS_INLINE bool get_times(struct decoder *decoder, struct bits_in *in, struct form *form, unsigned flags,
			     int64_t time)
{
	struct event *event = &form->event;
	struct row_times times = {0};
	if (flags & (FORM_GAP | FORM_DUR) && !get_short_times(in, form, flags, &times)) {
		times = get_any_times(in, form);
		if (times.gap >= TIME_MAX || times.dur >= TIME_MAX)
			return false;
	}
	if ((time += (int64_t)times.gap) > decoder->last)
		return false;
	event->time = decoder->time = time;
	event->dur = (int64_t)times.dur;
	int64_t end = event_end(event);
	decoder->edge = GREATER(decoder->edge, end);
	return end <= decoder->reach;
}

/* Moves the number on by the column's next difference. Most are one byte, and then the column has not run out. */
static inline bool get_number(struct input *column, int64_t *number)
{
	if (LIKELY(column->at < column->end && *column->at < 0x80)) {
		*number = difference_apply(*column->at++, *number);
		return true;
	}
	*number = difference_apply(varint_get(column), *number);
	return !column->overrun;
}

static inline bool get_values(struct input *column, struct event *event)
{
	for (unsigned i = 0; i < event->value_count; i++)
		if (!get_number(column, &event->values[i]))
			return false;
	return true;
}

/* Past the column's last change, the form has no more to do with it. */
ALWAYS_INLINE bool get_or_keep(struct decoder *decoder, struct form *form, enum chunk_column place, int64_t *number)
{
	struct input *column = &decoder->columns[place];
	if (LIKELY(column->at < column->end))
		return get_number(column, number);
	form->flags &= ~((unsigned)FORM_PEER << (place - COLUMN_PEER));
	return decoder->ends_steady[place];
}

static inline bool get_numbers(struct decoder *decoder, struct form *form, unsigned flags)
{
	struct event *event = &form->event;
	if (flags & FORM_PEER) {
		int64_t peer = event->peer;
		if (!get_or_keep(decoder, form, COLUMN_PEER, &peer) || peer < 0 || peer >= NODES_MAX)
			return false;
		event->peer = (int32_t)peer;
	}
	if (flags & FORM_TAG && !get_or_keep(decoder, form, COLUMN_TAG, &event->tag))
		return false;
	if (flags & FORM_BYTES && (!get_or_keep(decoder, form, COLUMN_BYTES, &event->bytes) || event->bytes < NONE))
		return false;
	return !(flags & FORM_VALUES) || get_values(&decoder->columns[COLUMN_VALUES], event);
}

/* Its time does not count from the row before it, so it might seem to come earlier. */
static __attribute__((noinline)) bool get_apart(struct decoder *decoder, struct form *form)
{
	struct decoder_apart *apart = &decoder->apart;
	int64_t before = decoder->time;
	bool sound = get_times(decoder, &apart->times, form, form->flags, apart->time) && decoder->time >= before;
	apart->time = decoder->time;
	return sound && get_values(&apart->values, &form->event);
}

static __attribute__((noinline)) struct form *far_form(struct decoder *decoder)
{
	struct input *column = &decoder->columns[COLUMN_FORM];
	uint64_t index = varint_get(column);
	bool sound = !column->overrun && index < BUFFER_COUNT(&decoder->forms, struct form);
	return sound ? &BUFFER_ITEMS(&decoder->forms, struct form)[index] : NULL;
}

static inline struct form *next_form(struct decoder *decoder)
{
	struct input *column = &decoder->columns[COLUMN_FORM];
	struct form *forms = BUFFER_ITEMS(&decoder->forms, struct form);
	if (LIKELY(column->at < column->end && *column->at < decoder->short_forms))
		return &forms[*column->at++];
	return far_form(decoder);
}

/* Half of all rows lie at a call's entry or exit, and take no time. */
static inline bool get_row(struct decoder *decoder, struct form *form)
{
	unsigned flags = form->flags;
	int64_t time = flags & FORM_FROM_EDGE ? decoder->edge : decoder->time;
	if (!(flags & (FORM_GAP | FORM_DUR | FORM_APART))) {
		if (UNLIKELY((form->event.time = decoder->time = time) > decoder->last))
			return false;
	} else if (UNLIKELY(flags & FORM_APART)) {
		return get_apart(decoder, form);
	} else if (!get_times(decoder, &decoder->times, form, flags, time)) {
		return false;
	}
	return !(form->flags & FORM_NUMBERS) || get_numbers(decoder, form, form->flags);
}

/* Passes over rows that do not lie apart, as far as each names its form in one byte. It leaves the last one. */
static __attribute__((noinline)) void skip_to_apart(struct decoder *decoder)
{
	struct input *column = &decoder->columns[COLUMN_FORM];
	const struct form *forms = BUFFER_ITEMS(&decoder->forms, struct form);
	const uint8_t *at = column->at,
		      *end = at + LESSER((size_t)(column->end - at), decoder->rows_left - decoder->rows_spared - 1);
	while (at < end && *at < decoder->short_forms && !(forms[*at].flags & FORM_APART))
		at++;
	decoder->rows_left -= (uint32_t)(at - column->at);
	column->at = at;
}

const struct event *decoder_next(struct decoder *decoder)
{
	while (decoder->rows_left > decoder->rows_spared) {
		decoder->rows_left--;
		struct form *form = next_form(decoder);
		if (UNLIKELY(!form || !get_row(decoder, form))) {
			decoder->rows_left = 0;
			decoder->failed = true;
		} else if (!form->unwanted) {
			return &form->event;
		} else if (UNLIKELY(decoder->only_apart) && decoder->rows_left > decoder->rows_spared) {
			skip_to_apart(decoder);
		}
	}
	return NULL;
}

void decoder_free(struct decoder *decoder)
{
	buffer_free(&decoder->payload);
	buffer_free(&decoder->forms);
	*decoder = (struct decoder){0};
}

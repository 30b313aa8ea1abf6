#include "monitor/part/batch.h"

#include <endian.h>
#include <string.h>

#include "monitor/base/varint.h"

/* A head. */
enum { LENGTH_MASK = 7, DUR_SHIFT = 3, FROM_REACH = 0x40, UNEXPECTED = 0x80 };

enum {
	FORM_WORDS = (LINE_NUMBER_BYTES + LINE_LABEL_BYTES) / 8,
	FORM_IS_OPEN = 1 << FORM_WORDS, /* beside a bit for each word that has changed */
	LENGTH_BYTES = 4,
	NUMBER_BYTES = 2,
	TIMES_MAX = 16, /* bytes of one line, with room for the last store of eight */
	REST_MAX = NUMBER_BYTES + 1 + 8 * FORM_WORDS + 9 * EVENT_VALUES + 8,
};

_Static_assert(FORM_IS_OPEN <= UINT8_MAX && LIVE_LINES < UINT16_MAX, "a form's changes and its number must fit");

_Static_assert(FORM_WORDS % 2 == 0, "forms are compared two words at a time");

/* Form 0 is blank. No line has it. */
struct forms {
	struct line_form *all;
	size_t count;
};

static struct forms forms_in(void *room)
{
	struct line_form *blank = room;
	*blank = (struct line_form){.successor = blank};
	return (struct forms){blank, 1};
}

static struct line_form *form_like(struct forms *forms, const struct line_form *other)
{
	struct line_form *form = &forms->all[forms->count];
	*form = *other;
	form->number = (uint32_t)forms->count++;
	return form;
}

static void count_values(struct line_form *form)
{
	for (form->value_count = 0; form->value_count < EVENT_VALUES && form->line.pairs.keys[form->value_count];)
		form->value_count++;
}

static inline uint64_t word_at(const struct line *line, size_t place)
{
	uint64_t word;
	memcpy(&word, LINE_NUMBERS(line) + place * sizeof word, sizeof word);
	return word;
}

static inline bool has_form(const struct line *line, const struct line_form *form)
{
	uint64_t __attribute__((vector_size(16))) different = {0}, own, other;
#pragma GCC unroll 8
	for (size_t at = 0; at < FORM_WORDS * sizeof(uint64_t); at += sizeof own) {
		memcpy(&own, LINE_NUMBERS(line) + at, sizeof own);
		memcpy(&other, LINE_NUMBERS(&form->line) + at, sizeof other);
		different |= own ^ other;
	}
	return !(different[0] | different[1]) && (line->dur ^ form->line.dur) >= 0;
}

/* For a number that is not 0. */
static inline unsigned length_of(uint64_t number)
{
	return (((unsigned)__builtin_clzll(number) ^ 63) >> 3) + 1;
}

static inline char *put(char *out, uint64_t number, unsigned length)
{
	number = htole64(number);
	memcpy(out, &number, sizeof number);
	return out + length;
}

static inline uint64_t get(const char **in, unsigned length)
{
	static const uint64_t masks[] = {0,	      ~0ULL >> 56, ~0ULL >> 48, ~0ULL >> 40, ~0ULL >> 32,
					 ~0ULL >> 24, ~0ULL >> 16, ~0ULL >> 8,	~0ULL};
	uint64_t number;
	memcpy(&number, *in, sizeof number);
	*in += length;
	return le64toh(number) & masks[length];
}

struct line_packing {
	struct forms forms;
	uint16_t *slots;
	char *rest;
};

static struct line_form *put_new_form(struct line_packing *packing, const struct line_form *expected,
				      const struct line *line)
{
	struct line_form *form = form_like(&packing->forms, expected);
	char *changes = packing->rest++;
	unsigned changed = line->dur < 0 ? FORM_IS_OPEN : 0;
	for (size_t i = 0; i < FORM_WORDS; i++)
		if (word_at(line, i) != word_at(&form->line, i)) {
			changed |= 1U << i;
			packing->rest = put(packing->rest, word_at(line, i), 8);
		}
	*changes = (char)changed;
	memcpy(LINE_NUMBERS(&form->line), LINE_NUMBERS(line), FORM_WORDS * sizeof(uint64_t));
	form->line.dur = line->dur < 0 ? LINE_OPEN : 0;
	count_values(form);
	return form;
}

/* A slot is only a hint: one from an earlier chunk does no harm, and a form that has lost its own is made again. */
static __attribute__((noinline)) struct line_form *put_form(struct line_packing *packing, struct line_form *previous,
							    const struct line *line)
{
	uint64_t hash = 0;
#pragma GCC unroll 8
	for (size_t i = 0; i < FORM_WORDS; i++)
		hash = (hash << 11 | hash >> 53) + word_at(line, i);
	uint16_t *slot = &packing->slots[hash * 0x9e3779b97f4a7c15 >> (64 - PACKER_SLOT_BITS)];
	bool is_known = *slot < packing->forms.count && has_form(line, &packing->forms.all[*slot]);
	*slot = is_known ? *slot : (uint16_t)packing->forms.count;
	packing->rest = put(packing->rest, *slot, NUMBER_BYTES);
	return previous->successor =
		       is_known ? &packing->forms.all[*slot] : put_new_form(packing, previous->successor, line);
}

static inline char *put_values(char *out, struct line_form *form, const struct line *line)
{
	for (unsigned i = 0, count = form->value_count; i < count; i++) {
		uint64_t step = difference_code(line->pairs.values[i], form->line.pairs.values[i]);
		unsigned length = step ? length_of(step) : 0;
		form->line.pairs.values[i] = line->pairs.values[i];
		*out = (char)length;
		out = put(out + 1, step, length);
	}
	return out;
}

static inline unsigned put_ticks(char **out, int64_t ticks)
{
	unsigned length = length_of((uint64_t)ticks) & LENGTH_MASK;
	*out = put(*out, (uint64_t)ticks, length);
	return length;
}

/* The times follow the heads. Gives their end, and moves the chunk's `last` and `reach` on. */
static char *put_lines(struct line_packing *packing, const struct line *lines, char *heads, struct chunk *chunk)
{
	char *times = heads + chunk->rows;
	struct line_form *form = packing->forms.all;
	int64_t time = chunk->first, reach = time;
	for (const struct line *line = lines, *end = lines + chunk->rows; line < end; line++) {
		unsigned head = 0;
		if (__builtin_expect(has_form(line, form->successor), 1)) {
			form = form->successor;
		} else {
			form = put_form(packing, form, line);
			head = UNEXPECTED;
		}
		int64_t next = line->time, dur = line->dur;
		if (next >= reach) {
			head |= FROM_REACH | (next > reach ? put_ticks(&times, next - reach) : 0);
			time = reach = next;
		} else if (next > time) {
			head |= put_ticks(&times, next - time);
			time = next;
		}
		if (dur > 0) {
			head |= put_ticks(&times, dur) << DUR_SHIFT;
			reach = GREATER(reach, time + dur);
		}
		*heads++ = (char)head;
		if (form->value_count)
			packing->rest = put_values(packing->rest, form, line);
	}
	chunk->last = time;
	chunk->reach = reach;
	return times;
}

/* Of the room for the worst case, little is ever touched. */
bool batch_pack(struct packer *packer, const struct line *lines, size_t count, struct buffer *packed)
{
	size_t form_bytes = (count + 1) * sizeof(struct line_form), front = LENGTH_BYTES + count * (1 + TIMES_MAX);
	char *room = buffer_room(&packer->bytes, form_bytes + front + count * REST_MAX);
	if (!room)
		return false;
	char *start = room + form_bytes, *heads = start + LENGTH_BYTES, *rest = start + front;
	struct line_packing packing = {forms_in(room), packer->slots, rest};
	packing.forms.all->line.kind = UINT64_MAX;
	struct chunk chunk = {.type = CHUNK_LINES,
			      .rows = (uint32_t)count,
			      .first = GREATER(packer->time, lines->time),
			      .is_hasty = !packer->is_tight};
	char *end = put_lines(&packing, lines, heads, &chunk);
	packer->time = chunk.last;
	fixed_put((uint8_t *)start, (uint64_t)(end - heads) - count, LENGTH_BYTES);
	size_t rest_bytes = (size_t)(packing.rest - rest);
	memmove(end, rest, rest_bytes);
	return chunk_pack(packed, &chunk, start, (size_t)(end - start) + rest_bytes);
}

struct line_unpacking {
	struct forms forms;
	const char *rest, *end; /* one line may be read past the end */
};

static void get_changes(const char **in, struct line_form *form)
{
	uint64_t changed = get(in, 1);
	for (size_t i = 0; i < FORM_WORDS; i++)
		if (changed >> i & 1)
			memcpy(LINE_NUMBERS(&form->line) + 8 * i, &(uint64_t){get(in, 8)}, 8);
	form->line.dur = changed & FORM_IS_OPEN ? LINE_OPEN : 0;
	count_values(form);
}

/* NULL if it is damaged. */
static __attribute__((noinline)) struct line_form *get_form(struct line_unpacking *unpacking,
							    struct line_form *previous)
{
	struct forms *forms = &unpacking->forms;
	uint64_t number = get(&unpacking->rest, NUMBER_BYTES);
	if (number > forms->count || unpacking->rest > unpacking->end)
		return NULL;
	if (number == forms->count)
		get_changes(&unpacking->rest, form_like(forms, previous->successor));
	return previous->successor = &forms->all[number];
}

static inline bool get_values(struct line_unpacking *unpacking, struct line_form *form, int64_t *values)
{
	const char *in = unpacking->rest;
	for (unsigned i = 0, count = form->value_count; i < count; i++) {
		unsigned length = (uint8_t)*in++;
		values[i] = form->line.pairs.values[i] =
			difference_apply(get(&in, LESSER(length, 8)), form->line.pairs.values[i]);
	}
	unpacking->rest = in;
	return in <= unpacking->end;
}

/* No sum wraps around while the reach is checked for each number of at most seven bytes. */
static bool get_lines(struct batch *batch, struct line_unpacking *unpacking, const char *heads,
		      const struct chunk *chunk)
{
	size_t count = chunk->rows;
	const char *in = heads + count;
	struct line_form *form = unpacking->forms.all;
	uint16_t *form_of = batch->form_of;
	int64_t *times = batch->times, *durs = batch->durs, time = chunk->first, reach = time, most = chunk->reach;
	for (size_t row = 0; row < count; row++) {
		unsigned head = (uint8_t)heads[row];
		if (__builtin_expect(head < UNEXPECTED, 1))
			form = form->successor;
		else if (!(form = get_form(unpacking, form)))
			return false;
		if (!form->number)
			return false;
		int64_t dur = 0;
		time = head & FROM_REACH ? reach : time;
		if (head & (FROM_REACH - 1)) {
			time += (int64_t)get(&in, head & LENGTH_MASK);
			dur = (int64_t)get(&in, head >> DUR_SHIFT & LENGTH_MASK);
			if ((reach = GREATER(reach, time + dur)) > most)
				return false;
		}
		form_of[row] = (uint16_t)form->number;
		times[row] = time;
		durs[row] = dur;
		if (form->value_count && !get_values(unpacking, form, batch->values[row]))
			return false;
	}
	return true;
}

static bool make_columns(struct batch *batch, size_t count)
{
	size_t row_bytes = sizeof *batch->forms + sizeof *batch->values + 2 * sizeof(int64_t) + sizeof(uint16_t);
	batch->forms = (void *)buffer_room(&batch->columns, (count + 1) * row_bytes);
	if (!batch->forms)
		return false;
	batch->values = (void *)(batch->forms + count + 1);
	batch->times = (void *)(batch->values + count);
	batch->durs = batch->times + count;
	batch->form_of = (void *)(batch->durs + count);
	return true;
}

bool batch_open(struct batch *batch, int fd, const struct chunk *chunk)
{
	size_t count = chunk->rows;
	batch->count = 0;
	if (count > LIVE_LINES || !chunk_read(fd, chunk, &batch->bytes) || batch->bytes.length < LENGTH_BYTES + count ||
	    !buffer_room(&batch->bytes, count * TIMES_MAX + REST_MAX) || !make_columns(batch, count))
		return false;
	const char *start = batch->bytes.data;
	size_t front = LENGTH_BYTES + count + fixed_get((const uint8_t *)start, LENGTH_BYTES);
	if (front > batch->bytes.length)
		return false;
	struct line_unpacking unpacking = {forms_in(batch->forms), start + front, start + batch->bytes.length};
	if (!get_lines(batch, &unpacking, start + LENGTH_BYTES, chunk))
		return false;
	batch->count = count;
	batch->form_count = unpacking.forms.count;
	batch->reach = chunk->reach;
	return true;
}

const struct line *batch_line(struct batch *batch, size_t row)
{
	const struct line_form *form = &batch->forms[batch->form_of[row]];
	struct line *line = &batch->line;
	*line = form->line;
	line->time = batch->times[row];
	line->dur = line->dur ?: batch->durs[row];
	for (unsigned i = 0; i < form->value_count; i++)
		line->pairs.values[i] = batch->values[row][i];
	return line;
}

void batch_free(struct batch *batch)
{
	buffer_free(&batch->bytes);
	buffer_free(&batch->columns);
}

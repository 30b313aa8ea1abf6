#include "monitor/part/batch.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "monitor/base/hash.h"
#include "monitor/base/quick_number.h"
#include "monitor/base/varint.h"

/* A form's timing. A line's gap counts from the previous line's time, or from the latest end so far. */
enum { FROM_REACH = 1, HAS_GAP = 2, HAS_DUR = 4, IS_OPEN = 8, TIMING_BITS = 4 };
enum { OF_A_CALL = FROM_REACH | HAS_GAP | HAS_DUR };

/* Its shape is that, and this. */
enum { HAS_VALUES = 1 << TIMING_BITS };

/* Nearly all lines are calls, or instants: they lie at the start or the end of one. The loops here try the one and then
 * the other, so that a call and its message take no jump. */
static inline bool is_instant(unsigned shape)
{
	return !(shape & ~(FROM_REACH | HAS_VALUES));
}

enum {
	FORM_WORDS = (LINE_NUMBER_BYTES + LINE_LABEL_BYTES) / 8,
	HEAD_BYTES = 8,
	TIMES_MAX = 2 * QUICK_BYTES_MAX, /* bytes of one line */
	TURN_BYTES = 4,
	FETCH_AHEAD_BYTES = 2048,
	REST_MAX = 2 + 8 * FORM_WORDS + QUICK_BYTES_MAX * EVENT_VALUES,
};

_Static_assert(FORM_WORDS + TIMING_BITS <= 16 && LIVE_LINES < UINT16_MAX, "a form's changes and its number must fit");

_Static_assert(FORM_WORDS == 6, "forms are compared two words at a time, or two and then four");

/* Form 0 is blank. No line has it. */
struct forms {
	struct line_form *all;
	size_t count;
};

/* For so many lines, with the blank form and the alignment. */
static size_t form_room(size_t count)
{
	return (count + 2) * sizeof(struct line_form);
}

static struct forms forms_in(void *room)
{
	struct line_form *blank = (void *)((char *)room + -(uintptr_t)room % _Alignof(struct line_form));
	*blank = (struct line_form){.successor = blank};
	return (struct forms){blank, 1};
}

static struct line_form *form_like(struct forms *forms, const struct line_form *other)
{
	struct line_form *form = &forms->all[forms->count];
	*form = *other;
	form->number = (uint32_t)forms->count++;
	form->successor = other->number ? other->successor : form;
	return form;
}

static void complete_form(struct line_form *form, unsigned timing)
{
	form->line.dur = timing & IS_OPEN ? LINE_OPEN : 0;
	for (form->value_count = 0; form->value_count < EVENT_VALUES && form->line.pairs.keys[form->value_count];)
		form->value_count++;
	form->shape = (uint8_t)(timing | (form->value_count ? HAS_VALUES : 0));
}

static inline uint64_t word_at(const struct line *line, size_t place)
{
	uint64_t word;
	memcpy(&word, LINE_NUMBERS(line) + place * sizeof word, sizeof word);
	return word;
}

ALWAYS_INLINE bool has_words(const struct line *line, const struct line_form *form)
{
	uint64_t __attribute__((vector_size(16))) different = {0}, own, other;
#pragma GCC unroll 8
	for (size_t at = 0; at < FORM_WORDS * sizeof(uint64_t); at += sizeof own) {
		memcpy(&own, LINE_NUMBERS(line) + at, sizeof own);
		memcpy(&other, LINE_NUMBERS(&form->line) + at, sizeof other);
		different |= own ^ other;
	}
	return !(different[0] | different[1]);
}

/* Where a chunk's times have come to. */
struct time_place {
	int64_t time, reach;
	char *bytes;
};

static unsigned timing_of(struct time_place at, const struct line *line)
{
	unsigned timing = line->time >= at.reach ? FROM_REACH : 0;
	timing |= line->time > (timing ? at.reach : at.time) ? HAS_GAP : 0;
	return timing | (line->dur < 0 ? IS_OPEN : line->dur ? HAS_DUR : 0);
}

/* False, with nothing put, if the line's times do not fit the timing. */
ALWAYS_INLINE bool put_times(struct time_place *at, const struct line *line, unsigned timing)
{
	int64_t base = timing & FROM_REACH ? at->reach : at->time, dur = line->dur, gap = line->time - base;
	bool fits = timing & FROM_REACH ? (timing & HAS_GAP ? gap >= 0 : !gap) : timing & HAS_GAP || gap <= 0;
	if (!fits || (timing & IS_OPEN ? dur >= 0 : timing & HAS_DUR ? dur < 0 : dur != 0))
		return false;
	gap = timing & HAS_GAP ? GREATER(gap, 0) : 0;
	if (timing & HAS_GAP)
		quick_put(&at->bytes, (uint64_t)gap);
	if (timing & HAS_DUR)
		quick_put(&at->bytes, (uint64_t)dur);
	int64_t end = (at->time = base + gap) + (timing & HAS_DUR ? dur : 0);
	at->reach = timing & FROM_REACH ? end : timing ? GREATER(at->reach, end) : at->reach;
	return true;
}

struct line_packing {
	const struct line *lines;
	struct forms forms;
	uint16_t *slots;
	char *turns;
	struct pack_place {
		const struct line *line; /* the next */
		struct line_form *form;	 /* of the one before */
		struct time_place times;
		char *rest;
	} at;
};

static struct line_form *put_new_form(struct line_packing *packing, const struct line_form *expected,
				      const struct line *line, unsigned timing)
{
	struct line_form *form = form_like(&packing->forms, expected);
	char *changes = packing->at.rest;
	unsigned changed = 0;
	packing->at.rest += 2;
	for (size_t i = 0; i < FORM_WORDS; i++)
		if (word_at(line, i) != word_at(&form->line, i)) {
			changed |= 1U << i;
			quick_put_fixed(&packing->at.rest, word_at(line, i), 8);
		}
	quick_put_fixed(&changes, changed << TIMING_BITS | timing, 2);
	memcpy(LINE_NUMBERS(&form->line), LINE_NUMBERS(line), FORM_WORDS * sizeof(uint64_t));
	complete_form(form, timing);
	return form;
}

/* Makes the line's form the successor of the previous one. A slot is only a hint: one from an earlier chunk does no
 * harm, and a form that has lost its own is made again. */
static void put_turn(struct line_packing *packing, struct line_form *previous, const struct line *line, unsigned timing)
{
	uint64_t hash = timing;
#pragma GCC unroll 8
	for (size_t i = 0; i < FORM_WORDS; i++)
		hash = (hash << 11 | hash >> 53) + word_at(line, i);
	uint16_t *slot = &packing->slots[hash_place(hash, PACKER_SLOT_BITS)];
	struct line_form *known = *slot < packing->forms.count ? &packing->forms.all[*slot] : NULL;
	if (!known || (known->shape & ~HAS_VALUES) != timing || !has_words(line, known))
		known = put_new_form(packing, previous->successor, line, timing);
	previous->successor = known;
	quick_put_fixed(&packing->turns, (uint64_t)(line - packing->lines), 2);
	quick_put_fixed(&packing->turns, *slot = (uint16_t)known->number, 2);
}

ALWAYS_INLINE void put_value(char **out, struct line_form *form, const struct line *line, size_t place)
{
	int64_t value = line->pairs.values[place], before = form->line.pairs.values[place];
	form->line.pairs.values[place] = value;
	quick_put(out, difference_code(value, before));
}

/* Mostly there is one, a request's number. */
ALWAYS_INLINE char *put_values(char *out, struct line_form *form, const struct line *line, size_t count)
{
	put_value(&out, form, line, 0);
	for (size_t i = 1; UNLIKELY(i < count); i++)
		put_value(&out, form, line, i);
	return out;
}

ALWAYS_INLINE bool pass_line(struct pack_place *at, struct line_form *form, bool has_values)
{
	if (UNLIKELY(has_values))
		at->rest = put_values(at->rest, form, at->line, form->value_count);
	at->form = form;
	at->line++;
	return true;
}

/* False, with nothing put, unless the line has the form that is expected. */
ALWAYS_INLINE bool put_expected(typeof(has_words) *is_like, struct pack_place *at)
{
	struct line_form *form = at->form->successor;
	return is_like(at->line, form) && put_times(&at->times, at->line, form->shape & ~HAS_VALUES) &&
	       pass_line(at, form, form->value_count);
}

/* These two are short ways through put_expected, and may be false where that is not. */
ALWAYS_INLINE bool put_call(typeof(has_words) *is_like, struct pack_place *at)
{
	struct line_form *form = at->form->successor;
	if (UNLIKELY(form->shape != OF_A_CALL) || UNLIKELY(!is_like(at->line, form)))
		return false;
	int64_t time = at->line->time, gap = time - at->times.reach, dur = at->line->dur;
	if (UNLIKELY((uint64_t)(gap | dur) > QUICK_SHORT_MAX))
		return false;
	quick_put_fixed(&at->times.bytes, (uint64_t)(gap | dur << 16) << 1, 4);
	at->times.reach = (at->times.time = time) + dur;
	return pass_line(at, form, false);
}

ALWAYS_INLINE bool put_instant(typeof(has_words) *is_like, struct pack_place *at)
{
	struct line_form *form = at->form->successor;
	unsigned shape = form->shape;
	int64_t time = shape & FROM_REACH ? at->times.reach : at->times.time;
	if (UNLIKELY(!is_instant(shape)) || UNLIKELY((at->line->time ^ time) | at->line->dur) ||
	    UNLIKELY(!is_like(at->line, form)))
		return false;
	at->times.time = time;
	return pass_line(at, form, shape & HAS_VALUES);
}

/* The lines have left the nearest cache, and the processor does not read ahead past the end of a page. */
ALWAYS_INLINE void fetch_two_lines(const struct line *line)
{
#pragma GCC unroll 4
	for (size_t at = 0; at < 2 * sizeof *line; at += 64)
		__builtin_prefetch((const void *)((uintptr_t)line + FETCH_AHEAD_BYTES + at));
}

/* Up to the end, or to a turn. */
ALWAYS_INLINE void put_run_by(typeof(has_words) *is_like, struct pack_place *place, const struct line *end)
{
	struct pack_place at = *place;
	while (at.line < end) {
		fetch_two_lines(at.line);
		if (LIKELY(put_call(is_like, &at))) {
			if (LIKELY(at.line < end))
				put_instant(is_like, &at);
		} else if (!put_instant(is_like, &at) && !put_expected(is_like, &at)) {
			break;
		}
	}
	*place = at;
}

static void put_run(struct pack_place *at, const struct line *end)
{
	put_run_by(has_words, at, end);
}

#ifdef __x86_64__
/* Neither load crosses a line of the cache. */
static inline __attribute__((target("avx2"))) bool has_words_by_avx2(const struct line *line,
								     const struct line_form *form)
{
	const __m128i_u *own = (const void *)LINE_NUMBERS(line), *other = (const void *)LINE_NUMBERS(&form->line);
	__m256i different = _mm256_zextsi128_si256(*own ^ *other) |
			    (*(const __m256i_u *)(own + 1) ^ *(const __m256i_u *)(other + 1));
	return _mm256_testz_si256(different, different);
}

static __attribute__((target("avx2"))) void put_run_by_avx2(struct pack_place *at, const struct line *end)
{
	put_run_by(has_words_by_avx2, at, end);
}
#endif

static void put_lines(struct line_packing *packing, const struct line *end)
{
	typeof(put_run) *run = put_run;
#ifdef __x86_64__
	run = __builtin_cpu_supports("avx2") ? put_run_by_avx2 : run;
#endif
	for (struct pack_place *at = &packing->at; at->line < end; run(at, end)) {
		unsigned timing = timing_of(at->times, at->line);
		put_turn(packing, at->form, at->line, timing);
		put_times(&at->times, at->line, timing);
		pass_line(at, at->form->successor, at->form->successor->value_count);
	}
}

static char *move_up(char *to, const char *from, const char *end)
{
	return (char *)memmove(to, from, (size_t)(end - from)) + (end - from);
}

/* Of the room for the worst case, little is ever touched. */
bool batch_pack(struct packer *packer, const struct line *lines, size_t count, struct buffer *packed)
{
	size_t form_bytes = form_room(count);
	char *room = buffer_room(&packer->bytes, form_bytes + HEAD_BYTES + count * (TIMES_MAX + TURN_BYTES + REST_MAX));
	if (!room)
		return false;
	char *start = room + form_bytes, *head = start, *times = start + HEAD_BYTES;
	char *turns = times + count * TIMES_MAX, *rest = turns + count * TURN_BYTES;
	int64_t first = GREATER(packer->time, lines->time);
	struct forms forms = forms_in(room);
	struct line_packing packing = {
		lines, forms, packer->slots, turns, {lines, forms.all, {first, first, times}, rest}};
	forms.all->line.kind = UINT64_MAX;
	put_lines(&packing, lines + count);
	struct time_place at = packing.at.times;
	quick_put_fixed(&head, (uint64_t)(at.bytes - times), HEAD_BYTES / 2);
	quick_put_fixed(&head, (uint64_t)(packing.turns - turns), HEAD_BYTES / 2);
	char *end = move_up(move_up(at.bytes, turns, packing.turns), rest, packing.at.rest);
	struct chunk chunk = {.type = CHUNK_LINES,
			      .rows = (uint32_t)count,
			      .first = first,
			      .last = packer->time = at.time,
			      .reach = at.reach,
			      .is_hasty = !packer->is_tight};
	return chunk_pack(packed, &chunk, start, (size_t)(end - start));
}

struct line_unpacking {
	struct forms forms;
	const char *times, *turns, *turns_end;
	const char *rest, *end; /* one line may be read past the end */
};

static void get_changes(const char **in, struct line_form *form)
{
	uint64_t changed = quick_get_fixed(in, 2);
	for (size_t i = 0; i < FORM_WORDS; i++)
		if (changed >> TIMING_BITS >> i & 1)
			memcpy(LINE_NUMBERS(&form->line) + 8 * i, &(uint64_t){quick_get_fixed(in, 8)}, 8);
	complete_form(form, changed & ((1 << TIMING_BITS) - 1));
}

/* The row of the next turn, or `count`. */
static size_t next_turn(struct line_unpacking *unpacking, size_t count)
{
	size_t row = unpacking->turns < unpacking->turns_end ? quick_get_fixed(&unpacking->turns, 2) : count;
	return LESSER(row, count);
}

/* False if it is damaged. */
static bool get_turn(struct line_unpacking *unpacking, struct line_form *previous)
{
	struct forms *forms = &unpacking->forms;
	uint64_t number = quick_get_fixed(&unpacking->turns, 2);
	if (!number || number > forms->count || unpacking->rest > unpacking->end)
		return false;
	if (number == forms->count)
		get_changes(&unpacking->rest, form_like(forms, previous->successor));
	previous->successor = &forms->all[number];
	return true;
}

ALWAYS_INLINE void get_value(const char **in, struct line_form *form, int64_t *values, size_t place)
{
	int64_t *latest = &form->line.pairs.values[place];
	values[place] = *latest = difference_apply(quick_get(in), *latest);
}

ALWAYS_INLINE bool get_values(struct line_unpacking *unpacking, struct line_form *form, int64_t *values)
{
	const char *in = unpacking->rest;
	get_value(&in, form, values, 0);
	for (size_t i = 1; UNLIKELY(i < form->value_count); i++)
		get_value(&in, form, values, i);
	unpacking->rest = in;
	return in <= unpacking->end;
}

/* No sum wraps around while the reach is checked after each line. */
ALWAYS_INLINE int64_t get_ticks(const char **in)
{
	return (int64_t)quick_get_within(in, TIME_MAX / 2 - 1);
}

/* Where the unpacking has come to. */
struct unpack_place {
	size_t row;
	struct line_form *form; /* of the line before */
	int64_t time, reach;
	const char *times;
};

ALWAYS_INLINE void keep_row(const struct batch *columns, struct unpack_place *at, int64_t dur)
{
	at->form = at->form->successor;
	columns->times[at->row] = at->time;
	columns->durs[at->row] = dur;
	columns->form_of[at->row++] = (uint16_t)at->form->number;
}

ALWAYS_INLINE void get_call(const struct batch *columns, struct unpack_place *at)
{
	const char *in = at->times;
	uint64_t both = quick_get_fixed(&in, 4);
	int64_t gap = (both & 0xffff) >> 1, dur = (int64_t)(both >> 17);
	if (UNLIKELY(both & 0x10001)) {
		gap = get_ticks(&at->times);
		dur = get_ticks(&at->times);
	} else {
		at->times = in;
	}
	at->time = at->reach + gap;
	at->reach = at->time + dur;
	keep_row(columns, at, dur);
}

/* `shape` is the next form's, with only the bits that it may have. False if the values are damaged. */
ALWAYS_INLINE bool get_line(const struct batch *columns, struct line_unpacking *unpacking, struct unpack_place *at,
			    unsigned shape)
{
	at->time = (shape & FROM_REACH ? at->reach : at->time) + (shape & HAS_GAP ? get_ticks(&at->times) : 0);
	int64_t dur = shape & HAS_DUR ? get_ticks(&at->times) : 0;
	if (shape & (HAS_GAP | HAS_DUR))
		at->reach = GREATER(at->reach, at->time + dur);
	keep_row(columns, at, dur);
	return LIKELY(!(shape & HAS_VALUES)) || get_values(unpacking, at->form, columns->values[at->row - 1]);
}

/* Up to the next turn. */
ALWAYS_INLINE bool get_run(const struct batch *columns, struct line_unpacking *unpacking, struct unpack_place *at,
			   size_t turn)
{
	while (at->row < turn) {
		if (LIKELY(at->form->successor->shape == OF_A_CALL)) {
			get_call(columns, at);
			if (UNLIKELY(at->reach > columns->reach))
				return false;
			if (UNLIKELY(at->row == turn))
				break;
		}
		unsigned shape = at->form->successor->shape;
		if (LIKELY(is_instant(shape))) {
			if (UNLIKELY(!get_line(columns, unpacking, at, shape & (FROM_REACH | HAS_VALUES))))
				return false;
		} else if (shape != OF_A_CALL &&
			   (!get_line(columns, unpacking, at, shape) || at->reach > columns->reach)) {
			return false;
		}
	}
	return true;
}

/* It works on copies, which no store can change. */
static bool get_lines(struct batch columns, struct line_unpacking *unpacking, const struct chunk *chunk)
{
	struct unpack_place at = {0, unpacking->forms.all, chunk->first, chunk->first, unpacking->times};
	for (size_t count = chunk->rows, turn = next_turn(unpacking, count); at.row < count;)
		if (!get_turn(unpacking, at.form) || turn != at.row || (turn = next_turn(unpacking, count)) <= at.row ||
		    !get_run(&columns, unpacking, &at, turn))
			return false;
	return true;
}

static bool make_columns(struct batch *batch, size_t count)
{
	size_t row_bytes = sizeof *batch->values + 2 * sizeof(int64_t) + sizeof(uint16_t);
	char *room = buffer_room(&batch->columns, form_room(count) + count * row_bytes);
	if (!room)
		return false;
	batch->forms = forms_in(room).all;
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
	if (count > LIVE_LINES || !chunk_read(fd, chunk, &batch->bytes) || batch->bytes.length < HEAD_BYTES ||
	    !buffer_room(&batch->bytes, count * TIMES_MAX + REST_MAX) || !make_columns(batch, count))
		return false;
	const char *times = batch->bytes.data, *end = times + batch->bytes.length;
	size_t time_bytes = quick_get_fixed(&times, HEAD_BYTES / 2),
	       turn_bytes = quick_get_fixed(&times, HEAD_BYTES / 2);
	if (time_bytes + turn_bytes > (size_t)(end - times))
		return false;
	const char *turns = times + time_bytes, *rest = turns + turn_bytes;
	struct line_unpacking unpacking = {{batch->forms, 1}, times, turns, rest, rest, end};
	batch->reach = chunk->reach;
	if (!get_lines(*batch, &unpacking, chunk))
		return false;
	batch->count = count;
	batch->form_count = unpacking.forms.count;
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

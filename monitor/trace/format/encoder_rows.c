/* Encodes rows into the bytes that encoder_add would give them, and adds them up on the way. Nearly all the events of a
 * recording pass through the loop for times here, which leaves whatever it can to a model's first row, or to the end.
 */
#include "monitor/trace/event/line.h"
#include "monitor/trace/format/form_state.h"

enum { KNOWN = 8 /* beside the flags of a row's times */, FORM_BYTES_MAX = 4, ROWS_A_TURN = 256 };

/* Zeroed until the model is met. */
struct model_state {
	struct model_sum sum;
	struct form_state *form; /* for rows with these `time_flags` */
	uint32_t time_flags, form_number;
	uint32_t form_code, form_length; /* its number as a varint */
};

struct row_coding {
	struct encoder *encoder;
	const struct event_rows *rows;
	struct model_state *states;
	struct model_sum *met;
	struct row_sums *sums;
	size_t label_bytes_max;
	size_t settled; /* from this row on, each model has kept its form */
};

/* False if the chunk takes no more. */
static bool find_form(struct row_coding *coding, size_t row)
{
	struct encoder *encoder = coding->encoder;
	uint32_t number = coding->rows->model_of[row];
	struct model_state *state = &coding->states[number];
	const struct event *model = &coding->rows->models[number];
	uintptr_t forms = (uintptr_t)encoder->forms.items.data;
	int64_t time = coding->rows->times[row];
	unsigned flags = time_flags_of(&encoder->chunk, time, coding->rows->durs[row], &(int64_t){0});
	struct form_state *form =
		row && encoder->label_bytes > coding->label_bytes_max ? NULL : encoder_form(encoder, model, flags);
	if (!form)
		return false;
	for (size_t i = 0; forms != (uintptr_t)encoder->forms.items.data && i < coding->sums->count; i++)
		coding->states[coding->met[i].model].time_flags = 0;
	if (!state->sum.count) {
		state->sum = (struct model_sum){number, .first = (uint32_t)row, .min = INT64_MAX};
		coding->met[coding->sums->count++].model = number;
	}
	state->form = form;
	state->form_number = form->number;
	struct buffer code = {.data = (char *)&state->form_code};
	varint_put_in_room(&code, form->number);
	state->form_length = (uint32_t)code.length;
	state->time_flags = KNOWN | flags;
	state->sum.min = flags & FORM_DUR ? state->sum.min : 0;
	form_forget_row(form);
	coding->sums->calls_nest |= model->kind == KIND_CALL && !(flags & FORM_FROM_EDGE);
	coding->settled = row + 1;
	return true;
}

static inline void add_duration(struct model_sum *sum, int64_t dur)
{
	sum->time += dur;
	if (UNLIKELY(dur < sum->min))
		sum->min = dur;
	if (UNLIKELY(dur > sum->max))
		sum->max = dur;
}

/* Where the loop for times has come to. */
struct time_coding {
	struct model_state *states;
	const uint16_t *model_of;
	const int64_t *times, *durs;
	size_t row;
	int64_t reach;
	char *forms;
	struct bits_piece *piece;
};

ALWAYS_INLINE struct model_state *state_at(const struct time_coding *at)
{
	return &at->states[at->model_of[at->row]];
}

ALWAYS_INLINE bool pass_row(struct time_coding *at, struct model_state *state)
{
	state->sum.count++;
	state->sum.last = (uint32_t)at->row++;
	memcpy(at->forms, &state->form_code, sizeof state->form_code);
	at->forms += state->form_length;
	__asm__("" : "+r"(at->row)); /* or GCC keeps multiples of it, and runs out of registers */
	return true;
}

/* Puts the row's form and lists the bits of its times. False if that form is not its model's latest. */
ALWAYS_INLINE bool put_any(struct time_coding *at, int64_t last)
{
	struct model_state *state = state_at(at);
	int64_t time = at->times[at->row], dur = at->durs[at->row], gap;
	unsigned flags = time_flags_of(&(struct chunk){.last = last, .reach = at->reach}, time, dur, &gap);
	if (state->time_flags != (KNOWN | flags))
		return false;
	if (gap)
		at->piece = bits_list_number(at->piece, (uint64_t)gap, &state->form->gap_width);
	if (dur) {
		at->piece = bits_list_number(at->piece, (uint64_t)dur, &state->form->dur_width);
		add_duration(&state->sum, dur);
	}
	at->reach = GREATER(at->reach, time + dur);
	return pass_row(at, state);
}

/* These two are short ways through put_any, for a brief call and for a line at the start or the end of one. */
ALWAYS_INLINE bool put_call(struct time_coding *at, struct model_state *state)
{
	if (UNLIKELY(state->time_flags != (KNOWN | FORM_TIMES)))
		return false;
	int64_t dur = at->durs[at->row], gap = at->times[at->row] - at->reach;
	if (UNLIKELY((uint64_t)((gap - 1) | (dur - 1)) >= BITS_SMALL_MAX))
		return false;
	struct form_state *form = state->form;
	at->reach += gap + dur;
	add_duration(&state->sum, dur);
	pass_row(at, state);
	struct bits_piece first = bits_of_small((uint64_t)gap, &form->gap_width);
	*at->piece++ = bits_join(first, bits_of_small((uint64_t)dur, &form->dur_width));
	return true;
}

ALWAYS_INLINE bool put_instant(struct time_coding *at, struct model_state *state)
{
	int64_t time = at->times[at->row];
	if (UNLIKELY(at->durs[at->row]))
		return false;
	if (time == at->reach)
		return LIKELY(state->time_flags == (KNOWN | FORM_FROM_EDGE)) && pass_row(at, state);
	return LIKELY(state->time_flags == KNOWN) && LIKELY(time == at->times[at->row - 1]) && pass_row(at, state);
}

/* For rows after the first. It works on a copy, as a store of a byte might change anything else. */
ALWAYS_INLINE void put_usual(struct time_coding *place, size_t until)
{
	struct time_coding at = *place;
	while (at.row < until) {
		if (LIKELY(put_call(&at, state_at(&at)))) {
			if (LIKELY(at.row < until))
				put_instant(&at, state_at(&at));
		} else if (!put_instant(&at, state_at(&at))) {
			break;
		}
	}
	*place = at;
}

static __attribute__((noinline)) void put_usual_anywhere(struct time_coding *at, size_t until)
{
	put_usual(at, until);
}

#ifdef __x86_64__
static __attribute__((target("bmi2"), noinline)) void put_usual_with_bmi2(struct time_coding *at, size_t until)
{
	put_usual(at, until);
}
#endif

/* Up to a row that put_any refuses. */
ALWAYS_INLINE size_t put_forms(typeof(put_usual) *usual, struct row_coding *coding, size_t row, size_t until,
			       struct bits_piece **end)
{
	struct chunk *chunk = &coding->encoder->chunk;
	const struct event_rows *rows = coding->rows;
	struct buffer *forms = &coding->encoder->columns[COLUMN_FORM];
	struct time_coding at = {coding->states,
				 rows->model_of,
				 rows->times,
				 rows->durs,
				 row,
				 chunk->reach,
				 forms->data + forms->length,
				 *end};
	while (at.row < until && put_any(&at, chunk->last)) {
		usual(&at, until);
		chunk->last = at.times[at.row - 1];
	}
	forms->length = (size_t)(at.forms - forms->data);
	chunk->reach = coding->sums->reach = at.reach;
	*end = at.piece;
	return at.row;
}

/* Gives the first row whose form is not its model's latest. The bits are put apart: in one loop, each width would be
 * loaded only once the place of the bits before it was known. */
ALWAYS_INLINE size_t put_times(typeof(put_usual) *usual, struct row_coding *coding, size_t row)
{
	struct bits_piece pieces[2 * BITS_PIECES_MAX * ROWS_A_TURN];
	for (size_t until = row; row == until && row < coding->rows->count;) {
		struct bits_piece *end = pieces;
		until = LESSER(row + ROWS_A_TURN, coding->rows->count);
		row = put_forms(usual, coding, row, until, &end);
		bits_put(&coding->encoder->times, pieces, end);
	}
	return row;
}

static __attribute__((noinline)) size_t put_times_anywhere(struct row_coding *coding, size_t row)
{
	return put_times(put_usual_anywhere, coding, row);
}

#ifdef __x86_64__
static __attribute__((target("bmi2"))) size_t put_times_with_bmi2(struct row_coding *coding, size_t row)
{
	return put_times(put_usual_with_bmi2, coding, row);
}
#endif

/* Gives how many it took. */
static size_t put_all_times(struct row_coding *coding)
{
	size_t (*put)(struct row_coding *, size_t) = put_times_anywhere, row = 0;
#ifdef __x86_64__
	put = __builtin_cpu_supports("bmi2") ? put_times_with_bmi2 : put;
#endif
	while (row < coding->rows->count && find_form(coding, row))
		row = put(coding, row);
	return row;
}

/* Counts the text of values. Most are requests, and as long as the one before. */
struct value_lengths {
	uint64_t least, span; /* of those that have this length */
	uint64_t length, sum; /* beyond a first character */
};

static inline void learn_length(struct value_lengths *lengths, int64_t value)
{
	lengths->length = integer_length(value) - 1;
	lengths->least = value > 0 ? powers_of_ten[lengths->length] : (uint64_t)value;
	lengths->span = value > 0 ? LESSER(lengths->least * 9, INT64_MAX - lengths->least) : 1;
}

ALWAYS_INLINE void put_value(struct buffer *column, int64_t value, int64_t *before, struct value_lengths *lengths)
{
	if (UNLIKELY((uint64_t)value - lengths->least >= lengths->span))
		learn_length(lengths, value);
	lengths->sum += lengths->length;
	put_difference(column, value, before);
}

/* These two take the rows' forms from their column, from `numbers` on. */
static void put_values(const struct row_coding *coding, struct input numbers, size_t until)
{
	struct encoder *encoder = coding->encoder;
	struct form_state *forms = BUFFER_ITEMS(&encoder->forms.items, struct form_state);
	struct buffer column = encoder->columns[COLUMN_VALUES];
	struct value_lengths lengths = {0};
	for (int64_t(*values)[EVENT_VALUES] = coding->rows->values, (*end)[EVENT_VALUES] = values + until; values < end;
	     values++) {
		struct form_state *form = &forms[varint_get(&numbers)];
		unsigned count = form_value_count(form);
		if (!count)
			continue;
		put_value(&column, (*values)[0], &form->values[0], &lengths);
		for (unsigned i = 1; UNLIKELY(i < count); i++)
			put_value(&column, (*values)[i], &form->values[i], &lengths);
	}
	encoder->columns[COLUMN_VALUES].length = column.length;
	encoder->chunk.text_bytes += lengths.sum;
}

/* The peers, tags and bytes. It gives the rest of `numbers`. */
static struct input put_all_numbers(const struct row_coding *coding, struct input numbers, size_t from, size_t until)
{
	struct encoder *encoder = coding->encoder;
	const struct event_rows rows = *coding->rows;
	struct form_state *forms = BUFFER_ITEMS(&encoder->forms.items, struct form_state);
	struct buffer columns[COLUMNS];
	memcpy(columns, encoder->columns, sizeof columns);
	for (size_t row = from; row < until; row++) {
		struct form_state *form = &forms[varint_get(&numbers)];
		if (form->flags & (FORM_PEER | FORM_TAG | FORM_BYTES))
			put_numbers(columns, form, &rows.models[rows.model_of[row]]);
	}
	memcpy(encoder->columns, columns, sizeof columns);
	return numbers;
}

/* Whether those columns have only zeros for as long as each model keeps its form. */
static bool is_steady(const struct row_coding *coding)
{
	for (const struct model_sum *met = coding->met; met < coding->met + coding->sums->count; met++) {
		const struct event *model = &coding->rows->models[met->model];
		const struct form_state *form = &BUFFER_ITEMS(
			&coding->encoder->forms.items, struct form_state)[coding->states[met->model].form_number];
		if ((form->flags & FORM_PEER && form->peer != model->peer) ||
		    (form->flags & FORM_TAG && form->tag != model->tag) ||
		    (form->flags & FORM_BYTES && form->bytes != model->bytes))
			return false;
	}
	return true;
}

/* For the settled rows. Each earlier one has left one varint in each of its columns, past the lengths in `before`. */
static void put_zeros(const struct row_coding *coding, const size_t before[COLUMNS])
{
	size_t due[COLUMNS] = {0};
	for (const struct model_sum *met = coding->met; met < coding->met + coding->sums->count; met++) {
		const struct event *model = &coding->rows->models[met->model];
		size_t count = coding->states[met->model].sum.count;
		due[COLUMN_PEER] += model->peer != NONE ? count : 0;
		due[COLUMN_TAG] += model->tag != NO_TAG ? count : 0;
		due[COLUMN_BYTES] += model->bytes != NONE ? count : 0;
	}
	for (int i = COLUMN_PEER; i <= COLUMN_BYTES; i++) {
		struct buffer *column = &coding->encoder->columns[i];
		for (size_t at = before[i]; at < column->length; at++)
			due[i] -= (uint8_t)column->data[at] < 0x80;
		memset(column->data + column->length, 0, due[i]);
		column->length += due[i];
	}
}

static size_t put_rows(struct row_coding *coding)
{
	const struct buffer *columns = coding->encoder->columns;
	size_t before[COLUMNS];
	for (int i = 0; i < COLUMNS; i++)
		before[i] = columns[i].length;
	size_t count = put_all_times(coding);
	const uint8_t *forms = (const uint8_t *)columns[COLUMN_FORM].data;
	struct input numbers = {forms + before[COLUMN_FORM], forms + columns[COLUMN_FORM].length, false};
	if (coding->rows->values)
		put_values(coding, numbers, count);
	numbers = put_all_numbers(coding, numbers, 0, coding->settled);
	if (is_steady(coding))
		put_zeros(coding, before);
	else
		put_all_numbers(coding, numbers, coding->settled, count);
	return count;
}

/* Nearly always all have one length. */
static uint64_t seconds_lengths(const int64_t *seconds, size_t count, int64_t least, int64_t most)
{
	if (seconds_length(least) == seconds_length(most))
		return count * seconds_length(least);
	uint64_t length = 0;
	while (count--)
		length += seconds_length(seconds[count]);
	return length;
}

static void count_rows(struct row_coding *coding, size_t count)
{
	const struct event_rows *rows = coding->rows;
	struct chunk *chunk = &coding->encoder->chunk;
	int64_t longest = 0;
	for (struct model_sum *sum = coding->met; sum < coding->met + coding->sums->count; sum++) {
		struct model_state *state = &coding->states[sum->model];
		*sum = state->sum;
		*state = (struct model_state){0};
		longest = GREATER(longest, sum->max);
		chunk->text_bytes += sum->count * line_steady_length(&rows->models[sum->model]);
	}
	chunk->rows += (uint32_t)count;
	chunk->text_bytes += seconds_lengths(rows->times, count, *rows->times, chunk->last) +
			     seconds_lengths(rows->durs, count, 0, longest);
}

static bool make_room(struct row_coding *coding, struct row_scratch *scratch)
{
	static const size_t most[COLUMNS] = {FORM_BYTES_MAX, VARINT_MAX, VARINT_MAX, VARINT_MAX,
					     (size_t)VARINT_MAX * EVENT_VALUES};
	struct encoder *encoder = coding->encoder;
	size_t count = coding->rows->count, models = coding->rows->model_count;
	size_t known = BUFFER_COUNT(&scratch->states, struct model_state);
	for (int i = 0; i < COLUMNS; i++)
		encoder->failed |= !buffer_room(&encoder->columns[i], count * most[i]);
	encoder->failed |=
		!buffer_room(&encoder->times.bytes, count * 2 * VARINT_MAX + BITS_SLACK) ||
		(models > known && !buffer_extend(&scratch->states, (models - known) * sizeof *coding->states));
	coding->states = BUFFER_ITEMS(&scratch->states, struct model_state);
	coding->sums->all = coding->met = (void *)buffer_room(&scratch->sums, models * sizeof *coding->met);
	return !(encoder->failed |= !coding->met);
}

size_t encoder_add_rows(struct encoder *encoder, const struct event_rows *rows, size_t label_bytes_max,
			struct row_scratch *scratch, struct row_sums *sums)
{
	struct row_coding coding = {encoder, rows, .sums = sums, .label_bytes_max = label_bytes_max};
	struct chunk *chunk = &encoder->chunk;
	*sums = (struct row_sums){0};
	if (!make_room(&coding, scratch))
		return 0;
	if (!chunk->rows)
		chunk->first = chunk->last = chunk->reach = *rows->times;
	encoder->expected = NULL;
	encoder->rows_with_room = 0;
	size_t count = put_rows(&coding);
	count_rows(&coding, count);
	return count;
}

void row_scratch_free(struct row_scratch *scratch)
{
	buffer_free(&scratch->states);
	buffer_free(&scratch->sums);
}

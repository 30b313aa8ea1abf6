/* Encodes rows into the bytes that encoder_add would give them, and adds them up on the way. Nearly all the events of a
 * recording pass through one loop here, which leaves whatever it can to a model's first row, or to the end. */
#include "monitor/trace/event/line.h"
#include "monitor/trace/format/form_state.h"

enum {
	KNOWN = 8,	 /* beside the flags of a row's times */
	COUNT_BITS = 20, /* of the zeros that are due in one column */
	FORM_BYTES_MAX = 3,
};

_Static_assert(CHUNK_ROWS_MAX < 1 << COUNT_BITS, "a chunk's zeros are counted in one word");

/* Zeroed until the model is met. */
struct model_state {
	struct model_sum sum;
	struct form_state *form; /* for rows with these `time_flags` */
	uint32_t time_flags, value_count;
	uint64_t zeros; /* a count of 1 for each of the columns of peer, tag and bytes that it has */
};

struct row_coding {
	struct encoder *encoder;
	const struct event_rows *rows;
	struct model_state *states;
	struct model_sum *met;
	struct row_sums *sums;
	size_t label_bytes_max;
};

static void meet(struct row_coding *coding, struct model_state *state, size_t row)
{
	uint32_t number = coding->rows->model_of[row];
	const struct event *model = &coding->rows->models[number];
	state->sum = (struct model_sum){number, .first = (uint32_t)row, .min = INT64_MAX};
	state->value_count = model->value_count;
	state->zeros = (uint64_t)(model->peer != NONE) | (uint64_t)(model->tag != NO_TAG) << COUNT_BITS |
		       (uint64_t)(model->bytes != NONE) << 2 * COUNT_BITS;
	coding->met[coding->sums->count++].model = number;
}

/* False if the chunk takes no more. */
static __attribute__((noinline)) bool find_form(struct row_coding *coding, size_t row, unsigned time_flags)
{
	struct encoder *encoder = coding->encoder;
	struct model_state *state = &coding->states[coding->rows->model_of[row]];
	const struct event *model = &coding->rows->models[coding->rows->model_of[row]];
	uintptr_t forms = (uintptr_t)encoder->forms.items.data;
	struct form_state *form = row && encoder->label_bytes > coding->label_bytes_max
					  ? NULL
					  : encoder_form(encoder, model, time_flags & FORM_TIMES);
	if (!form)
		return false;
	for (size_t i = 0; forms != (uintptr_t)encoder->forms.items.data && i < coding->sums->count; i++)
		coding->states[coding->met[i].model].time_flags = 0;
	if (!state->sum.count)
		meet(coding, state, row);
	state->form = form;
	state->time_flags = time_flags;
	state->sum.min = time_flags & FORM_DUR ? state->sum.min : 0;
	form->model = NULL;
	form_forget_row(form);
	coding->sums->calls_nest |= model->kind == KIND_CALL && !(time_flags & FORM_FROM_EDGE);
	return true;
}

static void put_zeros(struct encoder *encoder, uint64_t zeros)
{
	for (int column = COLUMN_PEER; zeros; column++, zeros >>= COUNT_BITS) {
		struct buffer *bytes = &encoder->columns[column];
		size_t count = low_bits(zeros, COUNT_BITS);
		memset(bytes->data + bytes->length, 0, count);
		bytes->length += count;
	}
}

static __attribute__((noinline)) void put_other_numbers(struct row_coding *coding, const struct model_state *state,
							uint64_t zeros)
{
	put_zeros(coding->encoder, zeros);
	put_numbers(coding->encoder->columns, state->form, &coding->rows->models[state->sum.model]);
	state->form->model = state;
}

static inline void put_values(struct encoder *encoder, const struct model_state *state, const int64_t *values)
{
	for (unsigned i = 0; i < state->value_count; i++) {
		encoder->chunk.text_bytes += integer_length(values[i]) - 1;
		put_difference(&encoder->columns[COLUMN_VALUES], values[i], &state->form->values[i]);
	}
}

static inline void add_duration(struct model_sum *sum, int64_t dur)
{
	sum->time += dur;
	sum->min = LESSER(sum->min, dur);
	sum->max = GREATER(sum->max, dur);
}

/* The columns that every row touches are kept in locals, as a store of a byte might change anything else. */
static size_t put_rows(struct row_coding *coding)
{
	struct encoder *encoder = coding->encoder;
	const struct event_rows rows = *coding->rows;
	struct model_state *states = coding->states;
	struct buffer forms = encoder->columns[COLUMN_FORM];
	struct bits_out bits = encoder->times;
	int64_t last = encoder->chunk.last, reach = encoder->chunk.reach;
	uint64_t zeros = 0;
	size_t row = 0;
	for (; row < rows.count; row++) {
		struct model_state *state = &states[rows.model_of[row]];
		int64_t time = rows.times[row], dur = rows.durs[row], gap = time - (time >= reach ? reach : last);
		unsigned flags =
			KNOWN | (time >= reach ? FORM_FROM_EDGE : 0) | (gap ? FORM_GAP : 0) | (dur ? FORM_DUR : 0);
		if (__builtin_expect(flags != state->time_flags, 0) && !find_form(coding, row, flags))
			break;
		struct form_state *form = state->form;
		state->sum.count++;
		state->sum.last = (uint32_t)row;
		last = time;
		reach = GREATER(reach, time + dur);
		varint_put_in_room(&forms, form->number);
		if (gap)
			bits_put_number(&bits, (uint64_t)gap, &form->gap_width);
		if (dur) {
			bits_put_number(&bits, (uint64_t)dur, &form->dur_width);
			add_duration(&state->sum, dur);
		}
		if (form->model == state) {
			zeros += state->zeros;
		} else {
			put_other_numbers(coding, state, zeros);
			zeros = 0;
		}
		if (state->value_count)
			put_values(encoder, state, rows.values[row]);
	}
	put_zeros(encoder, zeros);
	encoder->columns[COLUMN_FORM] = forms;
	encoder->times = bits;
	encoder->chunk.last = last;
	encoder->chunk.reach = coding->sums->reach = reach;
	return row;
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

#include "filters/replay/step_tables.h"

#include <math.h>

#include "filters/model/step_series.h"
#include "filters/replay/analysis/analysis.h"
#include "filters/views/basis.h"

struct step_waiting {
	const struct steps *steps;
	struct step_cursor cursor;
	struct paged times; /* of double, by step */
};

static int add_wait(const struct interval *wait, void *context)
{
	struct step_waiting *sums = context;
	const struct node *node = trace_node(sums->steps->trace, wait->node);
	if (wait->thread != steps_thread(sums->steps, node)->thread)
		return 0;
	for (int64_t until = wait->until, from; until > wait->from; until = from) {
		uint64_t step = steps_follow(sums->steps, &sums->cursor, node, until - 1);
		from = GREATER(wait->from, sums->cursor.from);
		*(double *)paged_at(&sums->times, step) += (double)(until - from);
	}
	return 0;
}

int steps_each(const struct steps *steps, step_visitor *visit, void *context)
{
	struct step_waiting waiting = {steps, .times = paged_holding(sizeof(double), STEPS_HELD)};
	int result = steps->count ? waits_each(steps->trace, add_wait, &waiting) : 0;
	for (uint64_t step = 1; result == 0 && step <= steps->count; step++) {
		struct step_sums sums = steps_sums(steps, step);
		double time = *(const double *)paged_read(&waiting.times, step);
		visit(context, step, &sums, time / (double)steps->trace->node_count);
	}
	result |= paged_status(&waiting.times) | steps_status(steps);
	paged_free(&waiting.times);
	return result;
}

struct step_rows {
	const struct phases *phases;
	struct table *table;
	bool is_thinned, is_numbered; /* the former: the steps are those of windows */
};

static void step_row(void *context, uint64_t step, const struct step_sums *sums, double waiting)
{
	const struct step_rows *rows = context;
	table_optional(rows->table, rows->is_numbered ? (int64_t)(rows->phases->steps->skipped + step) : NONE, NONE);
	table_optional(rows->table, rows->is_thinned ? NONE : (int64_t)phases_at(rows->phases, step), NONE);
	table_seconds(rows->table, llround(sums->start));
	table_seconds(rows->table, llround(sums->time));
	table_seconds(rows->table, llround(sums->computing));
	table_seconds(rows->table, llround(waiting));
	table_integer(rows->table, sums->slowest);
	table_seconds(rows->table, sums->most);
	table_seconds(rows->table, llround(sums->io));
	if (rows->is_thinned)
		table_integer(rows->table, 1);
}

#define STEP_COLUMNS "step phase start time computing waiting slowest work io"

/* The steps between two windows have one row, with their mean time. */
static void gap_row(struct table *table, const struct steps *before, const struct steps *after)
{
	enum { UNKNOWN_COLUMNS = 5 };
	uint64_t first = before->skipped + before->count + 1, count = after->skipped + 1 - first;
	struct step_sums last = steps_sums(before, before->count);
	if (!count)
		return;
	table_integer(table, (int64_t)first);
	table_none(table);
	table_seconds(table, llround(last.start + last.time));
	table_seconds(table, llround(fmax(steps_sums(after, 1).start - last.start - last.time, 0) / (double)count));
	for (int i = 0; i < UNKNOWN_COLUMNS; i++)
		table_none(table);
	table_integer(table, (int64_t)count);
}

static int thinned_steps_table(struct trace *trace, const struct gaps *gaps, struct table *table)
{
	const struct steps *before = NULL;
	table_rests_on(table, "The steps of the windows, and a row with the mean time of those in each gap.", NULL);
	table_begin(table, TABLE_ALIGNED, STEP_COLUMNS " steps");
	for (size_t place = 0; place < BUFFER_COUNT(&gaps->windows, struct period); place++) {
		struct trace *window = window_trace(trace, place);
		struct step_rows rows = {window ? phases_of(window) : NULL, table, .is_thinned = true};
		if (!rows.phases)
			return -1;
		const struct steps *steps = rows.phases->steps;
		rows.is_numbered =
			steps->count && steps->skipped >= (before ? before->skipped + before->count : place > 0);
		if (rows.is_numbered && before)
			gap_row(table, before, steps);
		before = rows.is_numbered ? steps : before;
		if (steps_each(steps, step_row, &rows) < 0)
			return -1;
	}
	return 0;
}

int steps_table(struct trace *trace, struct table *table)
{
	if (has_gaps(trace))
		return gaps_of(trace) ? thinned_steps_table(trace, gaps_of(trace), table) : -1;
	struct step_rows rows = {phases_of(trace), table, .is_numbered = true};
	if (!rows.phases)
		return -1;
	basis_tell(table, trace, BASIS_WINDOW);
	table_begin(table, TABLE_ALIGNED, STEP_COLUMNS);
	return steps_each(rows.phases->steps, step_row, &rows);
}

static uint64_t by_phase(const void *phases, int32_t node, uint64_t step)
{
	(void)node;
	return 1ULL << phases_at(phases, step);
}

int phase_routines(const struct phases *phases, struct busiest routines[PHASES_MAX])
{
	struct map shares = MAP_OF(struct step_share);
	int result = step_samples_count(phases->steps, by_phase, phases, &shares);
	for (size_t i = 0; i < PHASES_MAX; i++)
		routines[i] = busiest_routine(&shares, i);
	map_free(&shares);
	return result;
}

static void step_cells(struct table *table, const struct steps *steps, const struct phase *phase, double time)
{
	uint64_t count = phase->last - phase->first + 1;
	struct step_series series = series_of(steps, phase->first, phase->last, MEASURE_TIME);
	table_integer(table, (int64_t)count);
	table_seconds(table, llround(time / (double)count));
	table_real(table, series.direction ? (series.end - series.start) / (double)(count - 1) / SECOND : 0, 9);
}

static void phase_row(struct table *table, const struct phases *phases, size_t number, const struct word *routine)
{
	const struct phase *phase = &phases->of[number];
	bool stepping = phase_has_steps(phases, number);
	double start = phase_start(phases, number), end = phase_start(phases, number + 1);
	table_integer(table, (int64_t)number);
	table_seconds(table, llround(start));
	table_seconds(table, llround(end));
	if (stepping) {
		step_cells(table, phases->steps, phase, end - start);
	} else {
		table_integer(table, 0);
		table_none(table);
		table_none(table);
	}
	table_word(table, routine);
	table_text(table, phase_kind(phases, number));
	table_optional(table, stepping ? (int64_t)(phases->steps->skipped + phase->first) : NONE, NONE);
	table_optional(table, phase->culprit, NONE);
}

int phases_table(struct trace *trace, struct table *table)
{
	const struct phases *phases = phases_of(trace);
	struct busiest routines[PHASES_MAX];
	if (!phases || phase_routines(phases, routines) < 0)
		return -1;
	table_begin(table, TABLE_ALIGNED, "phase start end steps step-time trend routine kind first slowest");
	for (size_t number = phases->first; number <= phases->last; number++)
		if (!phases->steps->alone || phase_has_steps(phases, number))
			phase_row(table, phases, number, routines[number].routine);
	return steps_status(phases->steps);
}

/* A summary's profile and matrix, in bins of time, so that the page can sum them over any window. */
#include <math.h>
#include <stdlib.h>

#include "viewers/data/roster.h"
#include "viewers/data/state.h"
#include "viewers/page/slice.h"

enum { BINS = 256, NAMES_MAX = 2048, ENTRIES_MAX = 1 << 15 };

/* Time and calls of a name, or bytes and messages of a pair of groups. */
struct bin_series {
	struct {
		uintptr_t first, second; /* the name and the state; or the two groups */
	} key;
	struct time_bin {
		double amount, count;
	} * bins;
	size_t open; /* spans of this name: recursion counts once */
};

struct totals {
	struct slice *slice;
	struct map names, pairs;
	const struct map *roster;
	size_t per_group;
	bool in_frame;
};

static struct bin_series *series_of(struct map *map, uintptr_t first, uintptr_t second)
{
	struct bin_series *series = map_get(map, &(typeof(series->key)){first, second});
	if (!series->bins)
		series->bins = allocate(BINS, sizeof *series->bins);
	return series;
}

static struct bin_series *name_series(struct totals *totals, const struct event *event)
{
	const struct word *name = event->name;
	enum state state = event_state(event);
	if (totals->names.count >= NAMES_MAX && !map_find(&totals->names, (uintptr_t[]){(uintptr_t)name, state}))
		name = word_of("(further names)");
	return series_of(&totals->names, (uintptr_t)name, state);
}

static double place_of(const struct totals *totals, int64_t time)
{
	const struct frame *frame = &totals->slice->frame;
	return fmin(BINS, (double)(time - frame->from) * BINS / (double)(frame->until - frame->from));
}

static struct time_bin *bin_at(const struct totals *totals, struct bin_series *series, int64_t time)
{
	return &series->bins[(size_t)fmin(BINS - 1, place_of(totals, time))];
}

static void note_track(void *context, const struct track *track, int64_t start, int64_t end)
{
	(void)start, (void)end;
	struct totals *totals = context;
	totals->in_frame = frame_has_track(&totals->slice->frame, track - totals->slice->trace->tracks);
}

static void open_span(void *context, struct span *span, const struct span *outer)
{
	(void)outer;
	struct totals *totals = context;
	if (!totals->in_frame)
		return;
	struct bin_series *series = name_series(totals, &span->event);
	span->label = (size_t)(series - BUFFER_ITEMS(&totals->names.items, struct bin_series));
	series->open++;
	bin_at(totals, series, span->start)->count += (double)span->calls;
}

static void close_span(void *context, const struct span *span, const struct span *outer)
{
	(void)outer;
	struct totals *totals = context;
	if (!totals->in_frame)
		return;
	struct bin_series *series = BUFFER_ITEMS(&totals->names.items, struct bin_series) + span->label;
	double left = place_of(totals, span->start), right = place_of(totals, span->end);
	if (--series->open || right <= left)
		return;
	for (size_t i = (size_t)left; (double)i < right; i++)
		series->bins[i].amount +=
			(double)span->time * (fmin(right, (double)i + 1) - fmax(left, (double)i)) / (right - left);
}

static void count_moment(void *context, const struct event *event)
{
	struct totals *totals = context;
	if (totals->in_frame && event->kind == KIND_MARK)
		bin_at(totals, name_series(totals, event), event->time)->count++;
	if (!totals->in_frame || event->kind != KIND_SEND || event->peer == NONE)
		return;
	struct bin_series *series =
		series_of(&totals->pairs, roster_place(totals->roster, event->node) / totals->per_group,
			  roster_place(totals->roster, event->peer) / totals->per_group);
	struct time_bin *bin = bin_at(totals, series, event->time);
	bin->amount += (double)GREATER(0, event->bytes);
	bin->count++;
}

static void write_bins(struct slice *slice, const struct bin_series *series, size_t merged, bool counts)
{
	sink_text(slice->sink, ",[");
	for (const struct time_bin *first = series->bins; first < series->bins + BINS; first += merged) {
		double sum = 0;
		for (const struct time_bin *bin = first; bin < first + merged; bin++)
			sum += counts ? bin->count : bin->amount;
		sink_print(slice->sink, "%.0f,", sum);
	}
	slice_close_list(slice, "]");
}

/* Frees the map. */
static void write_series(struct slice *slice, const char *key, struct map *map, bool named)
{
	size_t merged = 1;
	while (merged < BINS && map->count * (BINS / merged) > ENTRIES_MAX)
		merged *= 2;
	sink_print(slice->sink, "\"%s\":[", key);
	MAP_EACH (map, struct bin_series, series) {
		const struct word *name = (const struct word *)series->key.first;
		sink_print(slice->sink, "[%zu,%zu",
			   named ? string_table_name(&slice->string_table, name) : series->key.first,
			   series->key.second);
		write_bins(slice, series, merged, false);
		write_bins(slice, series, merged, true);
		sink_text(slice->sink, "],");
		free(series->bins);
	}
	slice_close_list(slice, "],");
	map_free(map);
}

int slice_totals(struct slice *slice)
{
	struct totals totals = {.slice = slice,
				.names = MAP_OF(struct bin_series),
				.pairs = MAP_OF(struct bin_series),
				.roster = roster_of(slice->trace)};
	if (!totals.roster)
		return -1;
	totals.per_group = group_size(totals.roster->count, MATRIX_GROUPS_MAX);
	struct span_visitor visitor = {note_track, open_span, close_span, count_moment, &totals, NULL};
	int result = frame_walk(slice->trace, &slice->frame, &visitor);
	write_series(slice, "profile", &totals.names, true);
	write_series(slice, "matrix", &totals.pairs, false);
	return result;
}

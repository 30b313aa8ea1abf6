/* A slice as a whole, and the binned states of a summary. */
#include "viewers/page/slice.h"

#include <inttypes.h>
#include <math.h>

#include "viewers/data/survey.h"

enum { ROWS_MAX = 128, CELLS_MAX = ROWS_MAX * 1024, COLUMNS_MAX = 16384, ARROWS_MAX = 3000 };

/* A cell's share of a state is one character, from '?' for none to '~' for all, with '!' in place of '\'. */
enum { SHARE_NONE = '?', SHARE_STEPS = 63 };

void slice_close_list(struct slice *slice, const char *closing)
{
	struct buffer *held = &slice->sink->held;
	held->length -= held->length && held->data[held->length - 1] == ',';
	sink_text(slice->sink, closing);
}

void slice_mark(struct slice *slice, enum mark_type type, const struct mark *mark)
{
	struct sink *sink = slice->sink;
	sink_print(sink, "[%d,%" PRId64 ",%" PRId64, mark->track, mark->start - slice->latest_mark,
		   mark->end - mark->start);
	slice->latest_mark = mark->start;
	if (type != MARK_LEG) {
		size_t name = string_table_name(&slice->string_table, mark->name);
		sink_print(sink, ",%d,%zu,%zu,", mark->other, name,
			   string_table_site(&slice->string_table, mark->site));
	}
	if (type == MARK_WAIT)
		sink_print(sink, "%zu,%d", string_table_name(&slice->string_table, mark->pattern),
			   call_state(mark->name));
	if (type == MARK_MESSAGE)
		sink_print(sink, "%" PRId64 ",%" PRId64, mark->unreceived, mark->bytes);
	if (type == MARK_MESSAGE && mark->tag != NO_TAG)
		sink_print(sink, ",%" PRId64, mark->tag);
	sink_text(sink, "],");
}

static void write_marks(struct slice *slice, const char *key, enum mark_type type, const struct buffer *marks)
{
	sink_print(slice->sink, "\"%s\":[", key);
	slice->latest_mark = 0;
	BUFFER_EACH (marks, const struct mark, mark)
		if (slice->string_table.bytes < SLICE_BYTES / 4)
			slice_mark(slice, type, mark);
	slice_close_list(slice, "],");
}

static void write_plane(struct sink *sink, const struct frame_survey *survey, enum state state)
{
	sink_text(sink, "\"");
	for (size_t row = 0; row < survey->rows && survey->total.time[state] > 0; row++) {
		double steps_per_time = SHARE_STEPS / survey_capacity(survey, row);
		char *to = sink_room(sink, survey->columns);
		for (size_t column = 0; column < survey->columns; column++) {
			long steps = lround(survey_cell(survey, row, column)->time[state] * steps_per_time);
			char share = (char)(SHARE_NONE + LESSER(steps, SHARE_STEPS));
			*to++ = share == '\\' ? '!' : share;
		}
		sink_advance(sink, to);
	}
	sink_text(sink, "\",");
}

/* A value that stands n times in a row is followed by -n, so values are raised by `least` to keep them positive. */
static void write_runs(struct slice *slice, const char *key, const int64_t *values, size_t count, int64_t least)
{
	sink_print(slice->sink, "\"%s\":[", key);
	for (size_t start = 0, end; start < count; start = end) {
		for (end = start; end < count && values[end] == values[start];)
			end++;
		sink_print(slice->sink, end - start > 1 ? "%" PRId64 ",-%zu," : "%" PRId64 ",", values[start] - least,
			   end - start);
	}
	slice_close_list(slice, "],");
}

static void write_survey(struct slice *slice, const struct frame_survey *survey)
{
	sink_print(slice->sink, "\"grid\":{\"rows\":%zu,\"columns\":%zu,\"perRow\":%zu,\"planes\":[", survey->rows,
		   survey->columns, survey->tracks_per_row);
	for (int state = 0; state < STATES; state++)
		write_plane(slice->sink, survey, state);
	slice_close_list(slice, "],");
	write_runs(slice, "queues", survey->queues, survey->rows * survey->columns, 0);
	write_runs(slice, "path", survey->path, survey->columns, NONE);
	slice_close_list(slice, "},");
	write_marks(slice, "waits", MARK_WAIT, &survey->rare_waits);
	write_marks(slice, "messages", MARK_MESSAGE, &survey->arrows);
}

static int slice_summary(struct slice *slice)
{
	size_t rows = group_count(slice->frame.tracks, group_size(slice->frame.tracks, ROWS_MAX));
	size_t columns = LESSER(COLUMNS_MAX, CELLS_MAX / GREATER(rows, 1));
	struct frame_survey survey;
	int result = survey_states(&survey, slice->trace, slice->frame, ROWS_MAX, columns);
	if (result == 0)
		result = survey_traffic(&survey, slice->trace, ARROWS_MAX);
	if (result == 0)
		write_survey(slice, &survey);
	survey_free(&survey);
	return result < 0 ? -1 : slice_totals(slice);
}

static int attempt(struct trace *trace, struct frame frame, struct sink *sink, int (*write_members)(struct slice *))
{
	struct sink members = {0};
	struct slice slice = {.trace = trace, .frame = frame, .sink = &members, .string_table = string_table_empty()};
	int result = write_members(&slice);
	if (result == 0) {
		sink_print(sink, "{\"events\":%" PRIu64 ",\"end\":%" PRId64 ",", trace->events, trace->end);
		sink_print(sink, "\"from\":%" PRId64 ",\"until\":%" PRId64 ",\"lane\":%zu,\"lanes\":%zu,", frame.from,
			   frame.until, frame.first_track, frame.tracks);
		sink_bytes(sink, members.held.data, members.held.length);
		string_table_write(&slice.string_table, trace, sink);
		sink_text(sink, "}");
	}
	string_table_free(&slice.string_table);
	return sink_close(&members) < 0 ? -1 : result;
}

int slice_write(struct trace *trace, struct frame frame, struct sink *sink)
{
	int result = attempt(trace, frame, sink, slice_events);
	return result == 1 ? attempt(trace, frame, sink, slice_summary) : result;
}

#include "viewers/page/sketch.h"

#include <inttypes.h>
#include <math.h>

#include "viewers/page/json.h"

enum { SKETCH_ROWS = 32, SKETCH_COLUMNS = 600 };

/* A cell's share of a state is one character, from '?' for none to '~' for all, with '!' in place of '\'. */
enum { SHARE_NONE = '?', SHARE_STEPS = 63 };

void frame_write(const struct frame *frame, struct sink *sink)
{
	sink_print(sink, "\"from\":%" PRId64 ",\"until\":%" PRId64 ",\"lane\":%zu,\"lanes\":%zu,", frame->from,
		   frame->until, frame->first_track, frame->tracks);
}

static void write_plane(struct sink *sink, const struct frame_survey *survey, int state)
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

void grid_write(const struct frame_survey *survey, struct sink *sink)
{
	sink_print(sink, "\"grid\":{\"rows\":%zu,\"columns\":%zu,\"perRow\":%zu,\"planes\":[", survey->rows,
		   survey->columns, survey->tracks_per_row);
	for (int state = 0; state <= CELL_UNFINISHED; state++)
		write_plane(sink, survey, state);
	json_close(sink, "]},");
}

int sketch_write(struct trace *trace, struct frame frame, struct sink *sink)
{
	struct frame_survey survey;
	int result = survey_states_and_unfinished(&survey, trace, frame, SKETCH_ROWS, SKETCH_COLUMNS);
	sink_text(sink, "{");
	frame_write(&frame, sink);
	if (result == 0)
		grid_write(&survey, sink);
	json_close(sink, "},");
	survey_free(&survey);
	return result;
}

int sketch_steps(const struct steps *steps, uint64_t first, uint64_t last, struct sink *sink)
{
	struct frame frame = whole_frame(steps->trace);
	struct step_sums ending = steps_sums(steps, last);
	frame.from = llround(steps_sums(steps, first).start);
	frame.until = GREATER(frame.from + 1, llround(ending.start + ending.time));
	return sketch_write(steps->trace, frame, sink);
}

/* The timeline as a figure: states, messages, rare long waits and the critical path. */
#include <math.h>

#include "filters/model/wording.h"
#include "viewers/data/pictures.h"
#include "viewers/svg/axis.h"
#include "viewers/svg/stack.h"

enum { ROWS_MAX = 128, ARROWS_MAX = 240, ROW_HEIGHT_MAX = 44, PLOT_HEIGHT = 512, STACKED_HEIGHT_MIN = 8 };
enum { WAIT_SHADES = 8, RARE_WIDTH = 4, JOINED_LEGS_MAX = 150 };

#define ARROW_STYLE "stroke=\"" INK "\" stroke-width=\"0.8\" fill=\"none\""
#define PATH_STYLE "stroke=\"" INK "\" stroke-width=\"2.5\" fill=\"none\""
#define RARE_STYLE "stroke=\"" INK "\" stroke-width=\"1.2\" fill=\"none\""

struct timeline {
	struct frame_survey survey;
	struct box plot;
	double row_height;
	struct sink *sink;
};

static double x_of(const struct timeline *timeline, int64_t time)
{
	const struct frame_survey *survey = &timeline->survey;
	return timeline->plot.x + survey_place(survey, time) * timeline->plot.width / (double)survey->columns;
}

static double y_of(const struct timeline *timeline, int64_t track)
{
	return timeline->plot.y + ((double)survey_row(&timeline->survey, track) + 0.5) * timeline->row_height;
}

static struct box row_box(const struct timeline *timeline, size_t row)
{
	double gap = timeline->row_height < STACKED_HEIGHT_MIN ? 0 : round(timeline->row_height / 7);
	return (struct box){timeline->plot.x, timeline->plot.y + (double)row * timeline->row_height + floor(gap / 2),
			    timeline->plot.width, timeline->row_height - gap};
}

/* A row too thin for a stack has its main state's colour, under a wash of waiting. These are the coats, in order. */
static bool has_coat(const struct cell *cell, int coat)
{
	double sum = cell_sum(cell);
	if (sum == 0)
		return false;
	if (coat < STATE_WAITING)
		return (int)cell_leader(cell, STATE_WAITING) == coat;
	return lround(WAIT_SHADES * cell->time[STATE_WAITING] / sum) == coat - STATE_WAITING + 1;
}

static void draw_coat(const struct timeline *timeline, int coat)
{
	const struct frame_survey *survey = &timeline->survey;
	double opacity = coat < STATE_WAITING ? 1 : (coat - STATE_WAITING + 1.0) / WAIT_SHADES;
	bool begun = false;
	for (size_t row = 0; row < survey->rows; row++)
		for (size_t start = 0, end; start < survey->columns; start = end + 1) {
			for (end = start; end < survey->columns && has_coat(survey_cell(survey, row, end), coat);)
				end++;
			if (end > start && !begun)
				sink_print(timeline->sink, "<path stroke=\"%s\" stroke-opacity=\"%g\" d=\"",
					   state_looks[LESSER(coat, STATE_WAITING)].colour, opacity);
			if (end > start)
				sink_print(timeline->sink, "M%zu %zuh%zu", start, row, end - start);
			begun |= end > start;
		}
	sink_text(timeline->sink, begun ? "\"/>\n" : "");
}

static void draw_states(const struct timeline *timeline)
{
	const struct frame_survey *survey = &timeline->survey;
	if (timeline->row_height >= STACKED_HEIGHT_MIN) {
		for (size_t row = 0; row < survey->rows; row++)
			svg_stacks(timeline->sink, row_box(timeline, row), survey_cell(survey, row, 0), survey->columns,
				   survey_capacity(survey, row), WAITING_BELOW);
		return;
	}
	sink_print(timeline->sink, "<g transform=\"matrix(%g 0 0 %g %g %g)\" shape-rendering=\"crispEdges\">\n",
		   timeline->plot.width / (double)survey->columns, timeline->row_height, timeline->plot.x,
		   timeline->plot.y + timeline->row_height / 2);
	for (int coat = 0; coat < STATE_WAITING + WAIT_SHADES; coat++)
		draw_coat(timeline, coat);
	sink_text(timeline->sink, "</g>\n");
}

static size_t draw_arrows(const struct timeline *timeline, struct sink *sink)
{
	const struct frame_survey *survey = &timeline->survey;
	size_t count = 0;
	BUFFER_EACH (&survey->arrows, const struct mark, message) {
		if (message->other == NONE || y_of(timeline, message->track) == y_of(timeline, message->other))
			continue;
		if (sink)
			sink_print(sink, "<path d=\"M%.1f %.1fL%.1f %.1f\"/>\n", x_of(timeline, message->start),
				   y_of(timeline, message->track), x_of(timeline, message->end),
				   y_of(timeline, message->other));
		count++;
	}
	return count;
}

static void draw_messages(const struct timeline *timeline, size_t count)
{
	sink_print(timeline->sink,
		   "<defs><marker id=\"head\" viewBox=\"0 0 7 6\" refX=\"7\" refY=\"3\" markerWidth=\"8\" "
		   "markerHeight=\"6\" orient=\"auto\"><path d=\"M0 0L7 3L0 6z\" fill=\"" INK "\"/></marker></defs>\n"
		   "<g id=\"messages\" " ARROW_STYLE " opacity=\"%g\" marker-end=\"url(#head)\">\n",
		   (int64_t)count < timeline->survey.messages / 2 ? 0.4 : 0.75);
	draw_arrows(timeline, timeline->sink);
	sink_text(timeline->sink, "</g>\n");
}

/* A path that changes tracks all the time is drawn without its crossings, which would hide the states. */
static void draw_critical_path(const struct timeline *timeline)
{
	const struct frame_survey *survey = &timeline->survey;
	double column_width = timeline->plot.width / (double)survey->columns;
	bool joined = false;
	sink_text(timeline->sink, "<path id=\"critical-path\" " PATH_STYLE " stroke-linejoin=\"round\" d=\"M0 0");
	for (size_t start = 0, end; start < survey->columns; start = end) {
		int64_t track = survey->path[start];
		for (end = start; end < survey->columns && survey->path[end] == track;)
			end++;
		if (track != NONE)
			sink_print(timeline->sink, "%c%.1f %.1fh%.1f", joined ? 'L' : 'M',
				   timeline->plot.x + (double)start * column_width, y_of(timeline, track),
				   (double)(end - start) * column_width);
		joined = track != NONE && survey->path_legs <= JOINED_LEGS_MAX;
	}
	sink_text(timeline->sink, "\"/>\n");
}

/* Those that binning has thinned out. Without a sink it only counts them. */
static size_t draw_rare_waits(const struct timeline *timeline, struct sink *sink)
{
	size_t count = 0;
	BUFFER_EACH (&timeline->survey.rare_waits, const struct mark, wait) {
		double left = x_of(timeline, wait->start), width = x_of(timeline, wait->end) - left;
		if (width >= 2 && timeline->survey.tracks_per_row == 1)
			continue;
		struct box box = row_box(timeline, survey_row(&timeline->survey, wait->track));
		box.width = GREATER(width, RARE_WIDTH);
		box.x = left + (width - box.width) / 2;
		count++;
		if (!sink)
			continue;
		svg_rect(sink, box, state_looks[STATE_WAITING].colour);
		sink_print(
			sink,
			"<rect class=\"rare\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"3\" " RARE_STYLE
			"/>\n",
			box.x - 3, box.y - 3, box.width + 6, box.height + 6);
	}
	return count;
}

static size_t list_keys(const struct timeline *timeline, struct legend_key *keys, size_t arrows)
{
	const struct frame_survey *survey = &timeline->survey;
	size_t count = state_keys(keys, &survey->total);
	struct phrase some = phrase_of("%zu of %s messages", arrows, human_count(survey->messages).text);
	if (arrows)
		keys[count++] =
			(struct legend_key){(int64_t)arrows < survey->messages ? some : phrase_of("message"), NULL,
					    "<path d=\"M0 6h14\" " ARROW_STYLE "/><path d=\"M13 3l7 3l-7 3z\"/>"};
	if (survey->path_legs && survey->frame.tracks > 1)
		keys[count++] =
			(struct legend_key){phrase_of("critical path"), NULL, "<path d=\"M0 6h20\" " PATH_STYLE "/>"};
	if (draw_rare_waits(timeline, NULL))
		keys[count++] = (struct legend_key){
			phrase_of("rare long wait"), NULL,
			"<rect x=\"2\" y=\"1\" width=\"16\" height=\"10\" rx=\"3\" " RARE_STYLE "/>"};
	return count;
}

static void draw(struct timeline *timeline, struct trace *trace)
{
	const struct frame_survey *survey = &timeline->survey;
	struct sink *sink = timeline->sink;
	size_t rows = GREATER(1, survey->rows), each = PLOT_HEIGHT / rows;
	timeline->row_height = (double)LESSER(ROW_HEIGHT_MAX, each);
	timeline->plot = (struct box){PLOT_LEFT, PLOT_TOP, PLOT_WIDTH, timeline->row_height * (double)rows};
	struct legend_key keys[STATES + 3];
	size_t arrows = draw_arrows(timeline, NULL), key_count = list_keys(timeline, keys, arrows);
	const struct word *longest = survey_longest_wait(survey, trace);
	double legend = PLOT_TOP + timeline->plot.height + AXIS_HEIGHT;
	double foot = legend + svg_legend(NULL, legend, keys, key_count) + (longest ? LINE_HEIGHT : 0);
	struct phrase grouping =
		phrase_of(worded(trace, "a row holds %s nodes"), human_count((int64_t)survey->tracks_per_row).text);

	svg_begin_run(sink, foot + 12, trace, "Timeline", survey->tracks_per_row > 1 ? grouping.text : NULL);
	if (cell_sum(&survey->total) == 0)
		svg_nothing(sink, timeline->plot, "no time passes in this trace");
	draw_states(timeline);
	if (arrows)
		draw_messages(timeline, arrows);
	if (survey->frame.tracks > 1)
		draw_critical_path(timeline);
	draw_rare_waits(timeline, sink);
	axis_tracks(sink, timeline->plot, LEFT, trace, survey->tracks_per_row);
	axis_time(sink, timeline->plot, BELOW, (double)survey->frame.from, (double)survey->frame.until, "time");
	svg_legend(sink, legend, keys, key_count);
	if (longest)
		svg_text_within(sink, PLOT_LEFT, foot - 6, PLOT_WIDTH, FAINT, longest->text);
	svg_end(sink);
}

int timeline_svg(struct trace *trace, struct sink *sink)
{
	struct timeline timeline = {.sink = sink};
	int result = survey_states(&timeline.survey, trace, whole_frame(trace), ROWS_MAX, PLOT_WIDTH);
	if (result == 0)
		result = survey_traffic(&timeline.survey, trace, ARROWS_MAX);
	if (result == 0)
		draw(&timeline, trace);
	survey_free(&timeline.survey);
	return result;
}

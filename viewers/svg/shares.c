/* The two figures of stacked states: over time, and by node. */
#include "filters/model/wording.h"
#include "viewers/data/pictures.h"
#include "viewers/svg/axis.h"
#include "viewers/svg/stack.h"

enum {
	PLOT_HEIGHT = 280,
	LEGEND_TOP = PLOT_TOP + PLOT_HEIGHT + AXIS_HEIGHT,
	SPACED_BARS_MAX = 128,
	BAR_WIDTH_MAX = 96
};

static const struct box plot = {PLOT_LEFT, PLOT_TOP, PLOT_WIDTH, PLOT_HEIGHT};

static void begin(struct sink *sink, struct trace *trace, const struct frame_survey *survey, const char *title,
		  const char *remark)
{
	struct legend_key keys[STATES];
	size_t count = state_keys(keys, &survey->total);
	svg_begin_run(sink, LEGEND_TOP + svg_legend(NULL, LEGEND_TOP, keys, count) + 12, trace, title, remark);
	svg_legend(sink, LEGEND_TOP, keys, count);
	if (!count)
		svg_nothing(sink, plot, "no time passes in this trace");
}

static void draw_utilization(struct sink *sink, struct trace *trace, const struct frame_survey *survey)
{
	double sum = cell_sum(&survey->total), busy = survey->total.time[STATE_COMPUTING];
	double waiting = survey->total.time[STATE_WAITING], communicating = 0;
	for (int state = STATE_ONE_SIDED; state <= STATE_RECEIVING; state++)
		communicating += survey->total.time[state];
	struct phrase remark = phrase_of("busy %s, communicating %s, waiting %s", phrase_share(busy / sum).text,
					 phrase_share(communicating / sum).text, phrase_share(waiting / sum).text);
	begin(sink, trace, survey, "Utilization", sum > 0 ? remark.text : NULL);
	if (sum > 0) {
		axis_linear(sink, plot, LEFT, 0, 100, plain_ticks(0, 100, 5, 1),
			    trace->track_count > trace->node_count ? "% of the threads"
								   : worded(trace, "% of the nodes"));
		svg_stacks(sink, plot, survey->cells, survey->columns, survey_capacity(survey, 0), COMPUTING_BELOW);
		axis_time(sink, plot, BELOW, (double)survey->frame.from, (double)survey->frame.until, "time");
	}
	svg_end(sink);
}

int utilization_svg(struct trace *trace, struct sink *sink)
{
	struct frame_survey survey;
	int result = survey_states(&survey, trace, whole_frame(trace), 1, PLOT_WIDTH / 2);
	if (result == 0)
		draw_utilization(sink, trace, &survey);
	survey_free(&survey);
	return result;
}

static size_t busiest(const struct cell *cells, size_t first, size_t end)
{
	size_t best = first;
	for (size_t i = first; i < end; i++)
		if (cells[i].time[STATE_COMPUTING] > cells[best].time[STATE_COMPUTING])
			best = i;
	return best;
}

/* A bar for several tracks shows the one that computes most: their mean would hide it. */
static void draw_bars(struct sink *sink, struct frame_survey *survey, size_t per_bar, double span)
{
	size_t bars = group_count(survey->rows, per_bar);
	double pitch = plot.width / (double)bars, width = LESSER(0.76 * pitch, BAR_WIDTH_MAX);
	for (size_t i = 0; i < bars; i++)
		survey->cells[i] =
			survey->cells[busiest(survey->cells, i * per_bar, LESSER((i + 1) * per_bar, survey->rows))];
	if (bars > SPACED_BARS_MAX) {
		svg_stacks(sink, plot, survey->cells, bars, span, COMPUTING_BELOW);
		return;
	}
	for (size_t i = 0; i < bars; i++) {
		struct box bar = {plot.x + ((double)i + 0.5) * pitch - width / 2, plot.y, width, plot.height};
		svg_stacks(sink, bar, &survey->cells[i], 1, span, COMPUTING_BELOW);
	}
}

static void draw_profile(struct sink *sink, struct trace *trace, struct frame_survey *survey)
{
	size_t per_bar = group_size(survey->rows, PLOT_WIDTH), most = busiest(survey->cells, 0, survey->rows);
	double busy = survey->total.time[STATE_COMPUTING], span = (double)(trace->end - trace->start);
	struct phrase leader = {0}, grouping = {0};
	if (busy > 0 && survey->rows > 1)
		leader = phrase_of(worded(trace, "node %s computes most, %.2f times the mean"),
				   track_name(trace, most).text,
				   survey->cells[most].time[STATE_COMPUTING] * (double)survey->rows / busy);
	if (per_bar > 1)
		grouping = phrase_of(worded(trace, "%sa bar is the busiest of %zu nodes"), *leader.text ? "; " : "",
				     per_bar);
	const struct word *remark = word_format("%s%s", leader.text, grouping.text);
	begin(sink, trace, survey, worded(trace, "Profile by node"), remark ? remark->text : NULL);
	if (cell_sum(&survey->total) > 0) {
		axis_time(sink, plot, LEFT, 0, span, "time");
		draw_bars(sink, survey, per_bar, span);
		axis_tracks(sink, plot, BELOW, trace, per_bar);
	}
	svg_end(sink);
}

int profile_svg(struct trace *trace, struct sink *sink)
{
	struct frame_survey survey;
	int result = survey_states(&survey, trace, whole_frame(trace), SIZE_MAX, 1);
	if (result == 0)
		draw_profile(sink, trace, &survey);
	survey_free(&survey);
	return result;
}

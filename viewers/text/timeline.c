/* The timeline for a terminal, in ASCII. */
#include <math.h>
#include <string.h>

#include "filters/model/gaps.h"
#include "filters/model/wording.h"
#include "viewers/data/pictures.h"
#include "viewers/data/survey.h"
#include "viewers/data/ticks.h"

enum { ROWS_MAX = 64, SHARES_WIDTH = 11, SOME_WAITING = 'w', RARE_WAIT = '!' };
static const double notable_waiting = 0.15;

struct text_layout {
	const struct trace *trace;
	struct frame_survey survey;
	int label_width;
	size_t width;
	bool used[128]; /* the letters drawn */
};

static struct phrase row_label(const struct trace *trace, size_t row, size_t tracks_per_row)
{
	size_t first = row * tracks_per_row, last = LESSER(first + tracks_per_row, trace->track_count) - 1;
	if (first == last)
		return track_name(trace, first);
	return phrase_of("%s-%s", track_name(trace, first).text, track_name(trace, last).text);
}

static int widest_label(const struct trace *trace)
{
	size_t size = group_size(trace->track_count, ROWS_MAX), widest = strlen("node");
	for (size_t row = 0; row < group_count(trace->track_count, size); row++)
		widest = GREATER(widest, strlen(row_label(trace, row, size).text));
	return (int)widest;
}

static char letter_of(const struct cell *cell)
{
	double sum = cell_sum(cell);
	enum state leader = cell_leader(cell, STATES);
	if (sum == 0)
		return ' ';
	if (leader != STATE_WAITING && cell->time[STATE_WAITING] >= notable_waiting * sum)
		return SOME_WAITING;
	return state_looks[leader].letter;
}

static void print_row(struct text_layout *layout, size_t row, struct sink *sink)
{
	const struct frame_survey *survey = &layout->survey;
	char line[TEXT_WIDTH_MAX + 1] = {0};
	struct cell total = {0};
	for (size_t column = 0; column < survey->columns; column++) {
		line[column] = letter_of(survey_cell(survey, row, column));
		cell_add(&total, survey_cell(survey, row, column));
	}
	BUFFER_EACH (&survey->rare_waits, const struct mark, wait) {
		char *letter = &line[survey_column(survey, wait->start + (wait->end - wait->start) / 2)];
		if (survey_row(survey, wait->track) == row && *letter != state_looks[STATE_WAITING].letter)
			*letter = RARE_WAIT;
	}
	for (const char *letter = line; *letter; letter++)
		layout->used[(int)*letter] = true;
	double percent = cell_sum(&total) > 0 ? 100 / cell_sum(&total) : 0;
	sink_print(sink, "%*s |%s| %3.0f%% %3.0f%%\n", layout->label_width,
		   row_label(layout->trace, row, survey->tracks_per_row).text, line,
		   percent * total.time[STATE_COMPUTING], percent * total.time[STATE_WAITING]);
}

static void print_axis(const struct text_layout *layout, struct sink *sink)
{
	const struct frame_survey *survey = &layout->survey;
	char rule[TEXT_WIDTH_MAX + 1] = {0};
	struct ticks ticks =
		time_ticks((double)survey->frame.from, (double)survey->frame.until, (double)survey->columns);
	memset(rule, '-', survey->columns);
	for (size_t i = 0; i < ticks.count; i++)
		rule[survey_column(survey, llround(tick_value(&ticks, i)))] = '+';
	sink_print(sink, "%*s  %s\n%*s", layout->label_width, "", rule, layout->label_width, ticks.unit_name);
	int at = -2;
	for (size_t i = 0; i < ticks.count; i++) {
		struct phrase label = tick_label(&ticks, i);
		int length = (int)strlen(label.text);
		int end = (int)survey_column(survey, llround(tick_value(&ticks, i))) + length / 2 + 1;
		end = GREATER(end, at + length + 1);
		sink_print(sink, "%*s", end - at, label.text);
		at = end;
	}
	sink_text(sink, "\n");
}

static void print_legend(const struct text_layout *layout, struct sink *sink)
{
	struct look looks[STATES + 2] = {[STATES] = {.label = "some waiting", .letter = SOME_WAITING},
					 {.label = "a rare long wait", .letter = RARE_WAIT}};
	memcpy(looks, state_looks, sizeof state_looks);
	size_t at = 0;
	for (const struct look *look = looks; look < looks + COUNT(looks); look++) {
		if (!layout->used[(int)look->letter])
			continue;
		size_t length = strlen("   x ") + strlen(look->label);
		bool wraps = at == 0 || at + length > layout->width;
		sink_print(sink, "%s%c %s", wraps ? "\n" : "   ", look->letter, look->label);
		at = length + (wraps ? 0 : at);
	}
	sink_text(sink, at ? "\n" : "");
}

static void print_timeline(struct text_layout *layout, struct trace *trace, struct sink *sink)
{
	const struct frame_survey *survey = &layout->survey;
	const struct word *program = program_name(trace), *longest = survey_longest_wait(survey, trace);
	sink_print(sink, "%s%s%s; a column is %s\n\n", program ? program->token : "", program ? ": " : "",
		   run_extent(trace).text,
		   human_time((double)(trace->end - trace->start) / (double)survey->columns).text);
	sink_print(sink, "%*s %*s busy wait\n", layout->label_width, worded(trace, "node"), (int)survey->columns + 2,
		   "");
	for (size_t row = 0; row < survey->rows; row++)
		print_row(layout, row, sink);
	print_axis(layout, sink);
	print_legend(layout, sink);
	if (longest)
		sink_print(sink, "%s\n", longest->text);
	if (basis_note(trace))
		sink_print(sink, "%s\n", basis_note(trace));
	if (damage_note(trace))
		sink_print(sink, "%s\n", damage_note(trace));
}

int timeline_text_of_width(struct trace *trace, struct sink *sink, size_t width)
{
	struct text_layout layout = {.trace = trace, .label_width = widest_label(trace), .width = width};
	size_t columns = width - (size_t)layout.label_width - strlen(" |") - SHARES_WIDTH;
	int result = survey_states(&layout.survey, trace, whole_frame(trace), ROWS_MAX, columns);
	if (result == 0)
		print_timeline(&layout, trace, sink);
	survey_free(&layout.survey);
	return result;
}

int timeline_text(struct trace *trace, struct sink *sink)
{
	return timeline_text_of_width(trace, sink, TEXT_WIDTH);
}

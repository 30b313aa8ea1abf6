#include "viewers/data/survey.h"

#include <math.h>
#include <stdlib.h>

#include "filters/model/wording.h"
#include "viewers/data/marks.h"

/* Long waits are common once they cover one part in RARE_PART of the picture, or lie in over RARE_MAX columns. A rare
 * one is RARE_FACTOR times as long as those, within that factor of the longest, and over a millionth of the frame. */
enum { RARE_FACTOR = 4, RARE_PART = 16, RARE_MAX = 16, OCTAVES = 64 };

struct binning {
	struct frame_survey *survey;
	const struct trace *trace;
	int64_t track;
	bool unfinished_apart;
	struct mark *longest;	   /* for each column */
	double wait_area[OCTAVES]; /* the columns that waits cover, by the power of two of their length */
};

static double column_time(const struct frame_survey *survey)
{
	return (double)(survey->frame.until - survey->frame.from) / (double)survey->columns;
}

double survey_place(const struct frame_survey *survey, int64_t time)
{
	double place = (double)(time - survey->frame.from) / column_time(survey);
	return place < 0 ? 0 : LESSER(place, (double)survey->columns);
}

size_t survey_column(const struct frame_survey *survey, int64_t time)
{
	size_t column = (size_t)survey_place(survey, time);
	return LESSER(column, survey->columns - 1);
}

double survey_capacity(const struct frame_survey *survey, size_t row)
{
	return column_time(survey) *
	       (double)LESSER(survey->tracks_per_row, survey->frame.tracks - row * survey->tracks_per_row);
}

double cell_sum(const struct cell *cell)
{
	double sum = 0;
	for (int state = 0; state < STATES; state++)
		sum += cell->time[state];
	return sum;
}

void cell_add(struct cell *cell, const struct cell *more)
{
	for (int state = 0; state < STATES; state++)
		cell->time[state] += more->time[state];
}

enum state cell_leader(const struct cell *cell, enum state limit)
{
	enum state leader = STATE_COMPUTING;
	for (enum state state = leader; state < limit; state++)
		if (cell->time[state] > cell->time[leader])
			leader = state;
	return leader;
}

/* Gives `share` of the time from `start` to `end` to one state, and takes it from another unless that is STATES. */
static void move_time(struct frame_survey *survey, int64_t track, int64_t start, int64_t end, double share,
		      enum state from, size_t to)
{
	if (!frame_has_track(&survey->frame, track))
		return;
	double left = survey_place(survey, start), right = survey_place(survey, end);
	double full = share * column_time(survey);
	struct cell *cell = survey_cell(survey, survey_row(survey, track), (size_t)left);
	for (size_t column = (size_t)left; (double)column < right; column++, cell++) {
		double time = full * (LESSER(right, (double)column + 1) - GREATER(left, (double)column));
		cell->time[to] += time;
		if (from < STATES)
			cell->time[from] -= time;
	}
}

static void bin_life(void *context, const struct track *track, int64_t start, int64_t end)
{
	struct binning *binning = context;
	binning->track = track - binning->trace->tracks;
	move_time(binning->survey, binning->track, start, end, 1, STATES, STATE_COMPUTING);
}

static void bin_call(void *context, struct span *span, const struct span *outer)
{
	(void)outer;
	struct binning *binning = context;
	bool apart = binning->unfinished_apart && span->event.attrs && attrs_has(&span->event, ATTR_UNFINISHED);
	if (span->event.kind != KIND_ENTER && span->end > span->outermost)
		move_time(binning->survey, binning->track, span->outermost, span->end,
			  (double)span->time / (double)(span->end - span->start), STATE_COMPUTING,
			  apart ? (size_t)CELL_UNFINISHED : event_state(&span->event));
}

static int64_t length_of(const struct mark *wait)
{
	return wait->end - wait->start;
}

static bool bin_wait(const struct mark *wait, void *context)
{
	struct binning *binning = context;
	struct frame_survey *survey = binning->survey;
	if (!frame_has_track(&survey->frame, wait->track))
		return true;
	move_time(survey, wait->track, wait->start, wait->end, 1, call_state(wait->name), STATE_WAITING);
	struct mark *longest = &binning->longest[survey_column(survey, wait->start + length_of(wait) / 2)];
	if (length_of(wait) > length_of(longest))
		*longest = *wait;
	binning->wait_area[ilogb((double)GREATER(1, length_of(wait)))] +=
		fmax(1, survey_place(survey, wait->end) - survey_place(survey, wait->start));
	return true;
}

/* A wait that spans many fruitless tests takes more from them than they had: the rest was in their gaps. */
static void settle(struct cell *cell)
{
	static const double rounding = 1e-3;
	for (int state = STATES - 1; state >= 0; state--) {
		if (cell->time[state] < 0 && state != STATE_COMPUTING)
			cell->time[STATE_COMPUTING] += cell->time[state];
		if (cell->time[state] < rounding)
			cell->time[state] = 0;
	}
}

static int longest_first(const void *a, const void *b)
{
	int order = ORDER(length_of(b), length_of(a));
	return order ? order : ORDER(((const struct mark *)a)->start, ((const struct mark *)b)->start);
}

/* The least length of a rare wait, by area. The page's traffic.js has the same rule. */
static double rare_length(const struct binning *binning)
{
	const struct frame_survey *survey = binning->survey;
	double least = fmax((double)length_of(&survey->longest_wait) / RARE_FACTOR,
			    (double)(survey->frame.until - survey->frame.from) / 1e6);
	double room = (double)survey->frame.tracks * (double)survey->columns / RARE_PART;
	for (int octave = OCTAVES - 1; octave >= 0; octave--) {
		room -= binning->wait_area[octave];
		if (room < 0)
			return fmax(least, RARE_FACTOR * ldexp(2, octave));
	}
	return least;
}

static void pick_rare_waits(const struct binning *binning)
{
	struct frame_survey *survey = binning->survey;
	struct mark *longest = binning->longest;
	qsort(longest, survey->columns, sizeof *longest, longest_first);
	survey->longest_wait = longest[0];
	double least = rare_length(binning);
	if (survey->columns > RARE_MAX)
		least = fmax(least, RARE_FACTOR * (double)length_of(&longest[RARE_MAX]));
	for (size_t i = 0; i < survey->columns && (double)length_of(&longest[i]) >= least; i++)
		*BUFFER_PUSH(&survey->rare_waits, struct mark) = longest[i];
}

static int bin_states(struct frame_survey *survey, struct trace *trace, struct frame frame, size_t most_rows,
		      size_t columns, bool unfinished_apart)
{
	*survey = (struct frame_survey){.frame = frame, .columns = columns};
	survey->tracks_per_row = group_size(frame.tracks, most_rows);
	survey->rows = group_count(frame.tracks, survey->tracks_per_row);
	survey->cells = allocate(survey->rows * columns, sizeof *survey->cells);
	const struct mark_store *waits = wait_marks(trace);
	if (!waits)
		return -1;
	struct binning binning = {survey, trace, .unfinished_apart = unfinished_apart,
				  .longest = allocate(columns, sizeof(struct mark))};
	struct span_visitor visitor = {.thread = bin_life, .open = bin_call, .context = &binning};
	int result = frame_walk(trace, &frame, &visitor);
	if (result == 0)
		result = mark_store_search(waits, frame.from, frame.until, bin_wait, &binning);
	for (size_t i = 0; i < survey->rows * columns; i++) {
		settle(&survey->cells[i]);
		cell_add(&survey->total, &survey->cells[i]);
		survey->total.time[CELL_UNFINISHED] += survey->cells[i].time[CELL_UNFINISHED];
	}
	pick_rare_waits(&binning);
	free(binning.longest);
	return result;
}

int survey_states(struct frame_survey *survey, struct trace *trace, struct frame frame, size_t most_rows,
		  size_t columns)
{
	return bin_states(survey, trace, frame, most_rows, columns, false);
}

int survey_states_and_unfinished(struct frame_survey *survey, struct trace *trace, struct frame frame, size_t most_rows,
				 size_t columns)
{
	return bin_states(survey, trace, frame, most_rows, columns, true);
}

void survey_free(struct frame_survey *survey)
{
	free(survey->cells);
	free(survey->path);
	buffer_free(&survey->rare_waits);
	buffer_free(&survey->arrows);
}

const struct word *survey_longest_wait(const struct frame_survey *survey, const struct trace *trace)
{
	const struct mark *wait = &survey->longest_wait;
	if (!length_of(wait))
		return NULL;
	return word_format(worded(trace, "longest wait: %s on node %s at %s, %s in %s%s%s"),
			   human_time((double)length_of(wait)).text, track_name(trace, (size_t)wait->track).text,
			   human_time((double)wait->start).text, word_token(wait->pattern), word_token(wait->name),
			   wait->site ? " at " : "", wait->site ? wait->site->token : "");
}

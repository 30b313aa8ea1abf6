/* The part of a survey that runs between tracks: messages and the critical path. */
#include <stdlib.h>

#include "viewers/data/marks.h"
#include "viewers/data/survey.h"

enum { ARROW_BANDS_MAX = 8 };

struct arrow_choice {
	struct frame_survey *survey;
	size_t most, bands, stretches; /* the frame is cut into bands of rows, and stretches of time */
	struct mark *longest;	       /* in each such part; unused while its track is NONE */
};

static bool bin_message(const struct mark *message, void *context)
{
	struct arrow_choice *choice = context;
	struct frame_survey *survey = choice->survey;
	int64_t track = frame_has_track(&survey->frame, message->track) ? message->track : message->other;
	if (!frame_has_track(&survey->frame, track) || message->unreceived)
		return true;
	if ((size_t)++survey->messages <= choice->most)
		*BUFFER_PUSH(&survey->arrows, struct mark) = *message;
	size_t band = survey_row(survey, track) * choice->bands / survey->rows;
	size_t stretch = survey_column(survey, message->start) * choice->stretches / survey->columns;
	struct mark *longest = &choice->longest[band * choice->stretches + stretch];
	if (longest->track == NONE || message->end - message->start > longest->end - longest->start)
		*longest = *message;
	return true;
}

static int survey_messages(struct frame_survey *survey, const struct mark_store *messages, size_t most)
{
	struct arrow_choice choice = {.survey = survey, .most = most, .bands = LESSER(survey->rows, ARROW_BANDS_MAX)};
	choice.stretches = GREATER(1, most / 2 / choice.bands);
	size_t parts = choice.bands * choice.stretches;
	choice.longest = allocate(parts, sizeof *choice.longest);
	for (size_t i = 0; i < parts; i++)
		choice.longest[i].track = NONE;
	int result = mark_store_search(messages, survey->frame.from, survey->frame.until, bin_message, &choice);
	if ((size_t)survey->messages > most) {
		survey->arrows.length = 0;
		for (size_t i = 0; i < parts; i++)
			if (choice.longest[i].track != NONE)
				*BUFFER_PUSH(&survey->arrows, struct mark) = choice.longest[i];
	}
	free(choice.longest);
	return result;
}

struct path_vote {
	struct frame_survey *survey;
	double *leads; /* of each column's track over all the others */
};

/* Boyer and Moore's majority vote, weighted by time: a track that holds over half of a column always wins it. */
static bool bin_leg(const struct mark *leg, void *context)
{
	struct path_vote *vote = context;
	struct frame_survey *survey = vote->survey;
	double left = survey_place(survey, leg->start), right = survey_place(survey, leg->end);
	survey->path_legs++;
	for (size_t column = (size_t)left; (double)column < right; column++) {
		double share = LESSER(right, (double)column + 1) - GREATER(left, (double)column);
		vote->leads[column] += survey->path[column] == leg->track ? share : -share;
		if (vote->leads[column] < 0) {
			vote->leads[column] = -vote->leads[column];
			survey->path[column] = leg->track;
		}
	}
	return true;
}

int survey_traffic(struct frame_survey *survey, struct trace *trace, size_t most_arrows)
{
	survey->path = allocate(survey->columns, sizeof *survey->path);
	for (size_t column = 0; column < survey->columns; column++)
		survey->path[column] = NONE;
	if (!survey->rows)
		return 0;
	const struct mark_store *messages = message_marks(trace), *legs = messages ? path_marks(trace) : NULL;
	if (!legs || survey_messages(survey, messages, most_arrows) < 0)
		return -1;
	struct path_vote vote = {survey, allocate(survey->columns, sizeof *vote.leads)};
	int result = mark_store_search(legs, survey->frame.from, survey->frame.until, bin_leg, &vote);
	free(vote.leads);
	return result;
}

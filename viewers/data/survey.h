/* A frame binned into rows and columns. Its memory follows their number, not the events. */
#pragma once

#include "viewers/data/frame.h"
#include "viewers/data/mark_store.h"
#include "viewers/data/state.h"

enum { CELL_UNFINISHED = STATES }; /* calls that never returned, where a survey keeps them apart */

struct cell {
	double time[STATES + 1]; /* nanoseconds, summed over the row's tracks */
};

struct frame_survey {
	struct frame frame;
	size_t rows, columns, tracks_per_row; /* the last row may have fewer */
	struct cell *cells, total;
	struct mark longest_wait; /* zeroed if there is none */
	struct buffer rare_waits; /* of struct mark: those far longer than the rest, longest first */

	/* From survey_traffic. */
	int64_t messages;
	struct buffer arrows; /* of struct mark: all the messages, or the longest in each part of the frame */
	int64_t *path;	      /* for each column, the track that holds most of the critical path, or NONE */
	size_t path_legs;
};

/* Each fails with a fault. Free the survey in any case. */
int survey_states(struct frame_survey *, struct trace *, struct frame, size_t most_rows, size_t columns);
int survey_states_and_unfinished(struct frame_survey *, struct trace *, struct frame, size_t most_rows, size_t columns);
int survey_traffic(struct frame_survey *, struct trace *, size_t most_arrows);
void survey_free(struct frame_survey *);

static inline struct cell *survey_cell(const struct frame_survey *survey, size_t row, size_t column)
{
	return &survey->cells[row * survey->columns + column];
}

static inline size_t survey_row(const struct frame_survey *survey, int64_t track)
{
	return ((size_t)track - survey->frame.first_track) / survey->tracks_per_row;
}

/* A moment's place, from 0 to `columns`; and the column that holds it. Both stop at the frame's edges. */
double survey_place(const struct frame_survey *, int64_t time);
size_t survey_column(const struct frame_survey *, int64_t time);

/* The time in one of the row's cells if all of its tracks live throughout. */
double survey_capacity(const struct frame_survey *, size_t row);

double cell_sum(const struct cell *);
void cell_add(struct cell *, const struct cell *more);

/* The state with the most time, among those before `limit`. */
enum state cell_leader(const struct cell *, enum state limit);

/* "longest wait: 12 ms on node 3 at 0.41 s, late-sender in MPI_Recv at ring.c:44", or NULL if there is no wait. */
const struct word *survey_longest_wait(const struct frame_survey *, const struct trace *);

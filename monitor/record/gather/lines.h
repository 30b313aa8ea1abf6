/* One thread's lines, from its chunks and then its live file, amended. They keep their labels and ticks. */
#pragma once

#include "monitor/part/amends.h"
#include "monitor/part/batch.h"
#include "monitor/part/gap.h"
#include "monitor/record/gather/run.h"

/* Fills in when each part's lines begin and end, where they have gaps, and how many could not be written. */
void lines_survey(struct run *);

/* Takes the file of a gap. */
typedef int gap_visitor(int fd, const struct gap_head *, void *context);

/* Lines of a chunk that no amend touches. */
struct line_offer {
	struct batch *batch;
	size_t from, until;
	size_t taken;	 /* the visitor's answer: it has dealt with the lines up to here, */
	size_t declined; /* or wants those up to here one by one */
	bool is_known;	 /* its own, and false for a new chunk */
};

typedef int offer_visitor(struct line_offer *, void *context);

struct line_visitors {
	line_visitor *line;
	offer_visitor *offer;
	gap_visitor *gap;
	void *context;
};

/* Stops with -1 if a visitor returns -1. A line that was taken back is skipped. */
int lines_each(struct run *, const struct part *, int thread, struct line_visitors);

/* A place among a thread's lines. Zeroed is their start. */
struct line_mark {
	uint64_t segment, offset, ordinal; /* of a chunk, or of the live file, which will be the chunk there */
	uint64_t amends;		   /* of the lines before that */
	uint64_t visits, digest;	   /* the visitor's own, and zeroed as a chunk begins */
};

struct line_course {
	struct line_mark *at; /* where to begin. It moves with the chunks. */
	bool settles;	      /* the last lines are held back if the process may still add to their counts */
	int64_t held_from;    /* gets their ticks, if there are any */
	bool has_live;	      /* it has come to the live file */
	bool is_stale;	      /* the lines before the mark have changed, or those after it are gone */
};

/* As lines_each. A visitor may also return 1, to stop. */
int lines_along(struct run *, const struct part *, int thread, struct line_course *, struct line_visitors);

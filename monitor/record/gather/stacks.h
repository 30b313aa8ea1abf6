/* What a part's streams hold: its paths, under the trace's numbers, and where each thread's samples lie. */
#pragma once

#include "monitor/record/gather/callpaths.h"
#include "monitor/record/gather/streams.h"

/* The records of one thread. Threads without a track get numbers after the tracks', one to a stream. */
struct stream_stretch {
	int32_t thread, stream;
	uint64_t offset, end;
};

/* A path in the trace, and the site of the line that has it. */
struct placed_path {
	uint32_t number;
	const struct word *site;
};

struct part_stacks {
	struct call_paths *paths;
	struct part *part;
	struct map nodes, codes, leaves;
	struct buffer stretches; /* by thread */
	struct buffer gaps;	 /* of struct period, in ticks: where its samples are sums */
	struct buffer surveys;	 /* how far each stream has been read */
	bool is_stale;		 /* what an earlier reading has found does not hold */
	bool has_idle;		 /* it has samples off the processor */
	int32_t threads;	 /* with those that have only samples */
	uint32_t idle_path;	 /* of those, or 0 */
};

/* Takes the run's lock. */
void part_stacks_open(struct part_stacks *, struct run *, struct call_paths *, struct part *);

void part_stacks_close(struct part_stacks *);

/* For the number in a site with SITE_IS_PATH, and for a RECORD_SAMPLE. Zeroed if it is not known. */
struct placed_path path_of_call(const struct part_stacks *, uint64_t number);
struct placed_path path_of_sample(const struct part_stacks *, const struct stream_record *);

/* Appends the numbers of the paths that the part uses, callers first, as uint32_t. Hold the run's lock. */
void part_stacks_list(const struct part_stacks *, struct buffer *numbers);

/* Numbers the paths of all parts, finds the wrappers among them, and plans the run's gaps, which the streams have a say
 * in. */
void stacks_survey(struct run *, struct call_paths *);

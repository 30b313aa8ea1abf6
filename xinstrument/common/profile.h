/* What a trace says about the code that ran, as `aimsfs cat` prints it. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/base/word.h"

/* A line of source. The file is a base name, and NULL for code without debug information. */
struct source_place {
	const struct word *file;
	int64_t line;
};

struct profile_frame {
	const struct word *routine; /* without a template's arguments */
	struct source_place place;
};

/* The samples that fell on one line, on one call path. */
struct profile_stack {
	size_t first, count; /* its frames, from the outermost */
	double seconds;
};

struct profile_line {
	struct source_place key;
	double seconds; /* of the samples on this very line */
	double calls;	/* of MPI or PVM; of the most frequent, if it has several */
	bool is_blamed; /* by a finding */
};

struct profile_region {
	struct profile_region_key {
		const struct word *name;
		struct source_place place;
	} key;
	double entries;
};

struct run_profile {
	const char *path;
	double seconds, samples, threads; /* of all */
	struct buffer frames, stacks;
	struct map lines, regions;
	struct map blamed; /* the names of the routines that the findings blame */
};

/* The tables are kept in the user's cache, since a build asks once for each of its files. Free it, whatever the result.
 */
int run_profile_read(struct run_profile *, const char *trace);
void run_profile_free(struct run_profile *);

/* Zeroes for a line of which the trace says nothing. */
const struct profile_line *run_profile_line(const struct run_profile *, const struct word *file, int64_t line);

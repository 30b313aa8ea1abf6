/* A segment is one of the files with a thread's earlier lines. Its name says which lines, by their ordinals in hex:
 *
 *	ID.T.chunks		chunks that batch.h packs, from the first line on. Most runs need no other.
 *	ID.T.FIRST.chunks	likewise, from that line on
 *	ID.T.FIRST-END.chunks	a gap of gap.h, in place of those lines
 *
 * Chunks are only appended, and a gap never changes. The segments that it covers are deleted once it is whole. So of
 * those that start at one line, a reader takes the longest gap that is whole, or else the chunks.
 */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEGMENT_ENDING "chunks"
#define THINNED_START "thinned." /* before the name of a file that is being written anew, to be renamed */

struct segment_name {
	uint64_t first, end; /* the latter is 0 unless it is a gap */
};

struct segment_suffix {
	char text[48];
};

/* What follows "ID.T.". */
static inline struct segment_suffix segment_suffix(struct segment_name name)
{
	struct segment_suffix suffix = {SEGMENT_ENDING};
	if (name.end)
		snprintf(suffix.text, sizeof suffix.text, "%" PRIx64 "-%" PRIx64 "." SEGMENT_ENDING, name.first,
			 name.end);
	else if (name.first)
		snprintf(suffix.text, sizeof suffix.text, "%" PRIx64 "." SEGMENT_ENDING, name.first);
	return suffix;
}

/* The reverse. False if it is no segment's. */
static inline bool segment_parse(const char *suffix, struct segment_name *name)
{
	*name = (struct segment_name){0};
	if (strcmp(suffix, SEGMENT_ENDING) == 0)
		return true;
	char *rest;
	name->first = strtoull(suffix, &rest, 16);
	if (*rest == '-')
		name->end = strtoull(rest + 1, &rest, 16);
	return strcmp(rest, "." SEGMENT_ENDING) == 0 && (!name->end || name->end > name->first);
}

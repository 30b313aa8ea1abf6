/* Finds a place in the text of a trace's event lines, or of one node's (else `node` is NULL), from the lengths that
 * the chunks store. Offsets do not count the header line. */
#pragma once

#include "monitor/trace/trace.h"

uint64_t text_size(const struct trace *, const struct node *);

struct text_place {
	int64_t time;
	uint64_t offset; /* the bytes of all lines before `time` */
};

/* A place at or shortly before `offset`. It reads a few chunks of each thread. A chunk that proves damaged keeps
 * its length, at its first time: see scan_lost_text. -1 if interrupted. */
int text_locate(struct trace *, const struct node *, uint64_t offset, struct text_place *);

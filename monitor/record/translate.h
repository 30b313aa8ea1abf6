/* Turns a part's lines into events: labels into words, ticks into time, peers into nodes. */
#pragma once

#include "monitor/record/sites.h"

enum { TRANSLATIONS = 1024 };

struct translation {
	char labels[LINE_LABEL_BYTES]; /* as the line has them */
	bool open;
	int64_t texts[EVENT_VALUES]; /* the values that went into `words` as text */
	unsigned text_mask, ticks_mask;
	uintptr_t words[EVENT_LABELS];
	uint8_t sources[EVENT_VALUES], value_count; /* which of the line's values stay numbers */
};

/* Zero the cache for each part. */
struct translator {
	struct run *run;
	struct sites *sites;
	const struct part *part;
	struct translation cache[TRANSLATIONS];
};

/* Fills in all but the event's node and thread. */
void translate(struct translator *, const struct line *line, struct event *);

/* Turns a part's lines into events: labels into words, ticks into time, peers into nodes. */
#pragma once

#include "monitor/record/gather/stacks.h"

enum { TRANSLATION_BITS = 10, TRANSLATIONS = 1 << TRANSLATION_BITS };

struct translation {
	char labels[LINE_LABEL_BYTES], numbers[LINE_NUMBER_BYTES]; /* as the line has them */
	bool open;
	uint8_t number_count;
	struct {
		uint8_t from, to;
	} moves[EVENT_VALUES]; /* the line's values that stay numbers, and their places among the event's */
	unsigned text_mask, ticks_mask;
	int64_t texts[EVENT_VALUES]; /* the values that went into the event as text */
	struct event event;
};

/* Zero the cache for each part. */
struct translator {
	struct run *run;
	struct sites *sites;
	struct part *part;
	struct part_stacks *stacks;
	struct translation cache[TRANSLATIONS];
};

/* The event, good until the next call. Its thread and time are the caller's to change. */
struct event *translate(struct translator *, const struct line *line);

/* Turns a part's lines into events: labels into words, ticks into time, peers into nodes. */
#pragma once

#include "monitor/record/gather/stacks.h"

enum { TRANSLATION_BITS = 10, TRANSLATIONS = 1 << TRANSLATION_BITS };

/* How a line's values become its event's. */
struct value_recipe {
	uint8_t number_count;
	struct {
		uint8_t from, to;
	} moves[EVENT_VALUES]; /* the line's values that stay numbers, and their places among the event's */
	unsigned text_mask, ticks_mask;
	int64_t texts[EVENT_VALUES]; /* the values that went into the event as text */
};

static inline bool recipe_fits(const struct value_recipe *recipe, const int64_t *values)
{
	for (unsigned at = 0; recipe->text_mask >> at; at++)
		if (recipe->text_mask >> at & 1 && recipe->texts[at] != values[at])
			return false;
	return true;
}

static inline void recipe_apply(const struct value_recipe *recipe, const int64_t *values, double tick, int64_t *to)
{
	for (unsigned i = 0; i < recipe->number_count; i++) {
		unsigned from = recipe->moves[i].from;
		to[recipe->moves[i].to] =
			recipe->ticks_mask >> from & 1 ? (int64_t)((double)values[from] * tick) : values[from];
	}
}

struct translation {
	char labels[LINE_LABEL_BYTES], numbers[LINE_NUMBER_BYTES]; /* as the line has them */
	bool open;
	struct value_recipe recipe;
	struct event event; /* without the line's times and numeric values */
};

/* Zero the cache for each part. */
struct translator {
	struct run *run;
	struct sites *sites;
	struct part *part;
	struct part_stacks *stacks;
	struct translation cache[TRANSLATIONS];
};

/* Good until the next line is translated. */
struct translation *translation_of(struct translator *, const struct line *line);

/* The event, good until the next call. Its thread and time are the caller's to change. */
struct event *translate(struct translator *, const struct line *line);

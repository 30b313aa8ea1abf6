/* The replay's rows, gathered by place in the code. */
#pragma once

#include "filters/diagnosis/survey.h"

/* A call at one site, a region, or the computing that ends at one site, with its counterparts. */
struct code_place {
	struct {
		int64_t use; /* USE_COMPUTING, USE_TRANSFER, USE_IO or USE_OTHER */
		const struct word *name, *site;
	} key;
	struct buffer spent, caused; /* of const struct cost *: its rows in spending_of and causes_of */
	int64_t time, delay, direct; /* their sums */
	const struct cost *worst;    /* the row with the costliest instance: a cause, if it is one */
	enum use pattern;	     /* of most of the waits that it caused */
	struct code held_in;	     /* the call in which the worst of those waits lay */
	const char *phase;	     /* in a tree of nodes: "split", "merge" or "work" */
};

/* A place may lie between several pairs of calls. The rows come with the costliest first. */
static inline const struct cost *costliest_row(const struct code_place *place)
{
	return BUFFER_ITEMS(place->delay ? &place->caused : &place->spent, const struct cost *)[0];
}

/* Fills an empty MAP_OF(struct code_place) with the costliest places, in order. -1 with a fault. */
int places_gather(struct trace *, const struct survey *, struct map *);
void places_free(struct map *);

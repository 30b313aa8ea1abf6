/* A recording that has passed its limit has gaps, in which there are only totals. Between them lie its windows, where
 * every thread has all its events. aimsfs-windows(7) has the rest. */
#pragma once

#include "filters/text/units.h"
#include "monitor/base/map.h"
#include "monitor/trace/event/total.h"
#include "monitor/trace/trace.h"

/* A trace that is one window of another, or is derived from such a one, has its name under this key. */
#define FACT_OF_WINDOW "of-window"

struct gaps {
	struct buffer gaps, windows; /* of struct period, in order. The last window is open at its end. */
	struct map tagless;	     /* of int64_t: the nodes that have counted messages without their tags */
};

static inline bool has_gaps(const struct trace *trace)
{
	return trace->kinds & KIND_BIT(KIND_GAP);
}

/* Remembered on the trace. NULL with a fault. */
const struct gaps *gaps_of(struct trace *);

/* Totals cannot be split, so an end that lies in a gap moves outwards. */
struct period gaps_around(const struct gaps *, struct period);

/* "2.5-3.25", as time/ takes it. The ends are rounded inwards. */
struct phrase window_name(const struct trace *, struct period);

/* The sentence that a table or a picture of this trace ends with; NULL if it needs none. */
const char *basis_note(struct trace *);

/* For what needs single events throughout: -1 with a fault if the trace has gaps. */
int gaps_refuse(const struct trace *);

/* The trace whose last window this one is, or NULL; and how it comes to be that. */
struct trace *whole_of_last_window(struct trace *);
void last_window_adopt(struct trace *window, struct trace *whole);

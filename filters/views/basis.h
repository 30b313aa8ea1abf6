/* What a file rests on in a trace with gaps. Sums hold for the whole run. Whatever needs single events is made from a
 * window, which is a trace like any other, and says so. */
#pragma once

#include "filters/model/gaps.h"
#include "filters/text/table.h"

enum basis {
	BASIS_WINDOW, /* the last one */
	BASIS_TOTALS, /* the whole trace: it adds up lines, and minds their `repeat=` */
	BASIS_OWN,    /* the whole trace, and it says itself what it has used */
};

/* The trace itself, or its last window. It lasts as long as the trace. NULL with a fault. */
struct trace *basis_trace(struct trace *, enum basis);

/* Has a table of that trace say what it rests on. Call it before the table begins. */
void basis_tell(struct table *, struct trace *, enum basis);

/* One of the windows of gaps_of, likewise. Its steps have their numbers in the whole run, if those can be told. */
struct trace *window_trace(struct trace *, size_t place);

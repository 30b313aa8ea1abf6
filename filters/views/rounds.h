/* The collectives that some members have entered at a window's start, and others have not. */
#pragma once

#include "monitor/trace/event.h"

struct rounds;

/* `counted`: the lines before the window will be given from the trace's start. */
struct rounds *rounds_open(bool counted);

/* Takes the `coll` lines before the window and, unless counted, the `call` lines, in the order of a merged scan. */
void rounds_count(struct rounds *, const struct event *);

/* Then takes the window's `coll` lines. True if another member's part lies before the window. */
bool rounds_cross(struct rounds *, const struct event *);

void rounds_close(struct rounds *);

/* The views that cut a trace or undo its clocks' alignment. Times and node numbers stay as they are. */
#pragma once

#include "filters/text/provider.h"

/* time/A-B/: what lies from A up to, but not including, B. */
view_function window_view;
view_check window_check;
extern const char window_usage[];

/* only/LIST/ */
view_function only_view;
view_check only_check;
extern const char only_usage[];

/* raw/ */
view_function raw_view;

struct window {
	int64_t from, until; /* 0 and TIME_MAX where an end is open */
};

/* Reads A-B. -1 with a fault. */
int window_parse(const char *text, struct window *);

/* The views that cut a trace or undo its clocks' alignment. Times and node numbers stay as they are. */
#pragma once

#include "filters/model/window.h"
#include "filters/text/provider.h"

/* time/A-B/: what lies from A up to, but not including, B. */
view_function window_view;
view_check window_check;
extern const char window_usage[];

/* step/A-B/ and phase/N/ */
view_function step_view, phase_view;
view_check step_check, phase_check;
extern const char step_usage[], phase_usage[];

/* only/LIST/ */
view_function only_view;
view_check only_check;
extern const char only_usage[];

/* raw/ */
view_function raw_view;

/* Sees each line before it is written, and may write others. It gives 1 to leave the line out, or -1 with a fault. */
typedef int line_hook(void *context, struct writer *, const struct event *);

/* Writes what lies in a window. `title` is for `info`, and the hook may be NULL. -1 with a fault. */
int window_cut(struct trace *, struct window, const char *title, struct writer *, line_hook *, void *context);

/* Reads A-B. -1 with a fault. */
int window_parse(const struct trace *, const char *text, struct window *);

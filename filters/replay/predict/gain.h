/* The gains that a trace remembers, and those that are expected to be asked for. predict.h has the rest. */
#pragma once

#include "filters/replay/predict/retime.h"

/* Replays under the settings, with tapes, which the caller closes in any case. -1 with a fault. */
int predict_timing(struct trace *, const char *settings, struct timing *);

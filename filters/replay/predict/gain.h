/* The gains that a trace remembers, and those that are expected to be asked for. predict.h has the rest. */
#pragma once

#include "filters/replay/predict/retime.h"

/* The expected gains, for one who is about to replay the trace anyway. */
struct riders {
	struct buffer timings; /* of struct timing. The caller may add its own after these. */
	struct buffer texts;   /* of const struct word *: the settings of each gain */
};

struct riders riders_take(struct trace *);

/* Remembers the gains if they were `replayed`, and frees the buffers. */
void riders_drop(struct trace *, struct riders *, bool replayed);

/* Replays under the settings, with tapes, which the caller closes in any case. -1 with a fault. */
int predict_timing(struct trace *, const char *settings, struct timing *);

/* This folder reads a job while it runs. A live trace is a series of snapshots, each a trace like any other.
 *
 * A recording: the run that `aimsfs record` was told to write under some name. One thread at a time may use it. */
#pragma once

#include "monitor/trace/trace.h"

#define FACT_UNSEEN_HOSTS "unseen-hosts"

/* A process may still change a line that is younger than this, as it folds a run of calls on a file into one. */
enum { SETTLING_NANOSECONDS = 1100000000 };

struct live_recording;

/* NULL if the latest run of that name has been written, or if there is none. */
struct live_recording *recording_find(const char *output);

/* The run so far, whose fact `state` says whether it goes on; or the finished trace, once there is one. It is the
 * caller's, and may outlast the recording. NULL with a fault. */
struct trace *recording_snapshot(struct live_recording *);

/* Whether the latest snapshot is the last. */
bool recording_is_over(const struct live_recording *);

void recording_close(struct live_recording *);

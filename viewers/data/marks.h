/* What matching and replay find, kept so that any window can be drawn without analysing the run again.
 * Each is remembered on the trace, which owns it. NULL with a fault. */
#pragma once

#include "monitor/trace/trace.h"
#include "viewers/data/mark_store.h"

const struct mark_store *message_marks(struct trace *);
const struct mark_store *wait_marks(struct trace *);
const struct mark_store *path_marks(struct trace *);

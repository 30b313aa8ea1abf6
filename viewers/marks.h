/* What matching and replay find, kept so that any window can be drawn without analysing the run again.
 * Each is remembered on the trace, which owns it. NULL with a fault. */
#pragma once

#include "monitor/trace/trace.h"
#include "viewers/shelf.h"

const struct shelf *message_marks(struct trace *);
const struct shelf *wait_marks(struct trace *);
const struct shelf *path_marks(struct trace *);

/* Finds the chunks of a trace file. */
#pragma once

#include "monitor/trace/trace.h"

/* Lists them in `trace->chunks`, in file order: from the index or, if that is lost, by a scan, which it reports. */
void index_load(struct trace *);

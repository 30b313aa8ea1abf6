/* This folder is the tree of files, which works with or without a mount.
 *
 * The tree of one or more traces, with all that its readers share. Any number of threads may use it. */
#pragma once

#include <sys/stat.h>

#include "filters/text/provider.h"
#include "fs/tree/log.h"
#include "monitor/base/cache.h"
#include "monitor/trace/trace.h"

/* What a trace's file was like when it was opened. */
struct trace_origin {
	struct stat status;
	_Atomic size_t damage_met; /* while the file was still like that */
};

struct name_space {
	struct named_trace *traces;
	struct trace_origin *origins;
	size_t trace_count;
	struct timespec modified; /* the newest trace's time, which every entry has */
	struct cache views;	  /* of struct trace */
	struct cache spools;	  /* of struct spool */
	struct log log;
};

/* Takes traces or OTF2 archives. NULL with a fault. */
struct name_space *namespace_open(char *const *paths, size_t count);
void namespace_close(struct name_space *);

/* The place of the trace whose folder has this name, or NONE. */
int namespace_find(const struct name_space *, const char *name);

/* Call it after reading a trace, or with NONE after reading any. -1 with a fault if the file was overwritten or cut
 * under the reader, so that what it has read may lack events which the tree has already counted. */
int namespace_verify(struct name_space *, int trace);

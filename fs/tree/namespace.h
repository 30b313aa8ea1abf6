/* This folder is the tree of files, which works with or without a mount.
 *
 * The tree of one or more traces, with all that its readers share. Any number of threads may use it. */
#pragma once

#include <sys/stat.h>

#include "filters/text/provider.h"
#include "fs/tree/log.h"
#include "monitor/base/cache.h"
#include "monitor/trace/trace.h"

/* A trace, which several trees may share, and what its file was like when it was opened. */
struct trace_origin {
	struct trace *trace;
	_Atomic size_t holders;
	bool is_last; /* its job has ended */
	struct stat status;
	_Atomic size_t damage_met; /* while the file was still like that */
};

struct name_space {
	struct named_trace *traces;
	struct trace_origin **origins;
	size_t trace_count;
	struct timespec modified; /* the newest trace's time, which every entry has */
	struct cache views;	  /* of struct trace */
	struct cache spools;	  /* of struct spool */
	struct tree_series *series;
	uint64_t number;    /* in the series */
	bool has_successor; /* a job still ran when it was made */
};

/* The tree as of now, for those who need only one: see series.h. NULL with a fault. */
struct name_space *namespace_open(char *const *paths, size_t count);
void namespace_close(struct name_space *);

/* For series.c. The first two give NULL with a fault, and the second takes over a trace or NULL. */
struct trace_origin *origin_open(const char *path);
struct trace_origin *origin_of(struct trace *);
struct trace_origin *origin_share(struct trace_origin *);
void origin_release(struct trace_origin *);

/* Takes over the origins and their array. */
struct name_space *namespace_make(char *const *paths, struct trace_origin **, size_t count);
void namespace_free(struct name_space *);

/* The place of the trace whose folder has this name, or NONE. */
int namespace_find(const struct name_space *, const char *name);

/* Call it after reading a trace, or with NONE after reading any. -1 with a fault if the file was overwritten or cut
 * under the reader, so that what it has read may lack events which the tree has already counted. */
int namespace_verify(struct name_space *, int trace);

/* The numbers of the process's paths. Any thread may ask, also in a signal handler: there is no lock.
 *
 * A recursive program has paths without end. So each asker says how many the process may have before it gets no new
 * one. A function here gives PATH_REFUSED then, and also for a parent that is PATH_REFUSED. */
#pragma once

#include "monitor/guest/stacks/stream.h"

#define PATH_REFUSED UINT32_MAX

/* Who asks. New paths are defined in its stream. */
struct path_asker {
	struct stream *stream;
	uint32_t limit;
};

uint32_t path_extend(struct path_asker, uint32_t parent, uint64_t frame);

/* Extends it by several frames, which are given innermost first. */
uint32_t path_extend_all(struct path_asker, uint32_t parent, const uint64_t *frames, int count);

/* Gives a path's frames, innermost first, and their count. */
int path_frames(uint32_t path, uint64_t *frames, int most);

/* Records, once, that calls are made from it. */
void path_mark_calls(struct stream *, uint32_t path);

/* The number of a Python function, by the text of its RECORD_CODE. */
uint32_t path_code(struct stream *, const char *text, size_t length);

/* For a new part. */
void paths_forget(void);

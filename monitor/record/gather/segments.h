/* The files with a thread's earlier lines, which monitor/part/segment.h describes, as one row without overlaps. */
#pragma once

#include "monitor/part/gap.h"
#include "monitor/part/segment.h"
#include "monitor/record/gather/lines.h"
#include "monitor/trace/format/chunk.h"

/* As run_load lists them for a part. */
struct listed_segment {
	int64_t thread;
	struct segment_name name;
};

struct open_segment {
	struct segment_name name;
	int fd;
	struct gap_head head;	  /* of a gap */
	uint64_t offset, ordinal; /* of the first chunk to be read */
	uint64_t size;		  /* when it was last asked for */
};

/* Fills a buffer of struct open_segment. They are all open at once, so a process that still runs cannot take one away.
 * They end before the first line that no file has. */
void segments_open(const struct part *, int thread, const struct line_mark *from, struct buffer *segments);
void segments_close(struct buffer *segments);

/* Steps to a segment's next chunk of lines. Start with one that has only its offset. */
bool segment_next_chunk(struct open_segment *, struct chunk *);

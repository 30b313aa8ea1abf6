/* The lines of a merged scan, made on several cores.
 *
 * Each worker scans a share of the chunks, so decoding, most of the merging and formatting all run in parallel,
 * however the events are spread over the tracks. It passes its lines on in blocks, with each line's time and chunk.
 * The caller's thread merges the workers' lines by those. A worker runs at most 4 MiB ahead.
 */
#pragma once

#include "monitor/trace/scan.h"

struct parallel_lines;

struct parallel_request {
	struct trace *trace;
	const struct node *node;  /* or NULL for all */
	struct position position; /* as for scan_resume */
	size_t workers;		  /* more than 8 would only wait for the caller, and are not started */
	bool ends_at_damage;	  /* before the first line that follows a damaged chunk; else that chunk is left out */
};

/* NULL if the workers cannot be had, or would be only one. Then the caller scans alone. */
struct parallel_lines *parallel_lines_open(struct parallel_request);

/* Appends whole lines, until the text has at least `length` bytes. 1 if it has, 0 at the end, and -1 with a fault. */
int parallel_lines_read(struct parallel_lines *, struct buffer *text, size_t length);

/* It takes NULL too. */
void parallel_lines_close(struct parallel_lines *);

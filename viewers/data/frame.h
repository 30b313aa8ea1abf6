/* The part of a run that a picture shows. Tracks are given by their index in the trace. */
#pragma once

#include "filters/model/spans.h"
#include "filters/text/units.h"

struct frame {
	int64_t from, until;	    /* from < until */
	size_t first_track, tracks; /* tracks may be 0 */
};

struct frame whole_frame(const struct trace *);

/* Nodes by their index in the trace. */
struct node_range {
	size_t first, count;
};

/* Those that have a track in the frame; and the frame's time with all tracks of some nodes, of which there is one. */
struct node_range frame_nodes(const struct trace *, const struct frame *);
struct frame frame_of_nodes(const struct trace *, struct frame, struct node_range);

/* "3", or "3.1" for a further thread. */
struct phrase track_name(const struct trace *, size_t index);

/* Walks the spans of each node that has a track in the frame, so the visitor may also meet tracks just outside it. */
int frame_walk(struct trace *, const struct frame *, const struct span_visitor *);

static inline bool frame_has_track(const struct frame *frame, int64_t track)
{
	return track >= (int64_t)frame->first_track && track < (int64_t)(frame->first_track + frame->tracks);
}

/* How many of `count` things go together, so that there are at most `most` groups: 1, 2, 4 and so on. */
size_t group_size(size_t count, size_t most);

static inline size_t group_count(size_t count, size_t size)
{
	return (count + size - 1) / size;
}

/* The program's name, or NULL if no `def` line gives it. */
const struct word *program_name(struct trace *);

/* What a picture says if reading has met damage, else NULL. A picture travels without the message on standard error. */
const char *damage_note(struct trace *);

/* "4 nodes, 412 ms" */
struct phrase run_extent(const struct trace *);

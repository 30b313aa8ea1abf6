#include "viewers/data/frame.h"

#include <string.h>

#include "filters/model/wording.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

struct frame whole_frame(const struct trace *trace)
{
	return (struct frame){trace->start, GREATER(trace->end, trace->start + 1), 0, trace->track_count};
}

struct phrase track_name(const struct trace *trace, size_t index)
{
	const struct track *track = &trace->tracks[index];
	return track->thread ? phrase_of("%d.%d", track->node, track->thread) : phrase_of("%d", track->node);
}

struct node_range frame_nodes(const struct trace *trace, const struct frame *frame)
{
	if (!frame->tracks)
		return (struct node_range){0};
	const struct node *first = trace_node(trace, trace->tracks[frame->first_track].node);
	const struct node *last = trace_node(trace, trace->tracks[frame->first_track + frame->tracks - 1].node);
	return (struct node_range){(size_t)(first - trace->nodes), (size_t)(last - first) + 1};
}

struct frame frame_of_nodes(const struct trace *trace, struct frame frame, struct node_range nodes)
{
	const struct node *first = &trace->nodes[nodes.first], *last = first + nodes.count - 1;
	frame.first_track = (size_t)(first->tracks - trace->tracks);
	frame.tracks = (size_t)(last->tracks - first->tracks) + last->track_count;
	return frame;
}

int frame_walk(struct trace *trace, const struct frame *frame, const struct span_visitor *visitor)
{
	struct node_range nodes = frame_nodes(trace, frame);
	for (size_t i = 0; i < nodes.count && !(visitor->enough && *visitor->enough); i++)
		if (spans_walk(trace, &trace->nodes[nodes.first + i], frame->from, frame->until, visitor) < 0)
			return -1;
	return 0;
}

size_t group_size(size_t count, size_t most)
{
	size_t size = 1;
	while (group_count(count, size) > most)
		size *= 2;
	return size;
}

const struct word *program_name(struct trace *trace)
{
	if (!trace->node_count)
		return NULL;
	const struct word *program = NULL;
	struct scan *scan = scan_open(trace, (struct selection){.node = trace->nodes, .kinds = KIND_BIT(KIND_DEF)});
	for (const struct event *event; !program && (event = scan_next(scan));)
		program = attrs_word(event, ATTR_PROGRAM);
	scan_close(scan);
	return program ? word_of(basename(program->text)) : NULL;
}

const char *damage_note(struct trace *trace)
{
	return trace_damage(trace, 0) ? "The trace is damaged: lost events show as computing." : NULL;
}

struct phrase run_extent(const struct trace *trace)
{
	return phrase_of("%s, %s", phrase_count((int64_t)trace->node_count, worded(trace, "node")).text,
			 human_time((double)(trace->end - trace->start)).text);
}

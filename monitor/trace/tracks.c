#include "monitor/trace/tracks.h"

static int by_thread_then_ordinal(const void *left, const void *right)
{
	const struct chunk *a = left, *b = right;
	if (a->node != b->node)
		return ORDER(a->node, b->node);
	return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->ordinal, b->ordinal);
}

static bool same_thread(const struct chunk *a, const struct chunk *b)
{
	return a->node == b->node && a->thread == b->thread;
}

/* Whether the chunk follows the one before it in its thread. A gap between them is reported. */
static bool follows(struct trace *trace, const struct chunk *before, const struct chunk *chunk)
{
	uint64_t expected = before->ordinal + before->rows;
	struct chunk gap = {.node = chunk->node, .thread = chunk->thread, .first = before->last, .last = chunk->first};
	if (chunk->ordinal < expected || gap.last < gap.first) {
		trace_report_events(trace, chunk, "out of order");
		return false;
	}
	gap.rows = (uint32_t)LESSER(chunk->ordinal - expected, UINT32_MAX);
	if (gap.rows)
		trace_report_events(trace, &gap, "missing");
	return true;
}

static void order_chunks(struct trace *trace)
{
	BUFFER_SORT(&trace->chunks, struct chunk, by_thread_then_ordinal);
	struct chunk *kept = BUFFER_ITEMS(&trace->chunks, struct chunk), before = {0};
	size_t count = 0;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		if (!same_thread(&before, chunk))
			before = (struct chunk){0};
		if (!follows(trace, &before, chunk))
			continue;
		before = *chunk;
		if (chunk->damaged)
			trace_report_chunk(trace, chunk);
		else
			kept[count++] = *chunk;
	}
	trace->chunks.length = count * sizeof *kept;
}

static void list_tracks(struct trace *trace)
{
	struct buffer tracks = {0};
	struct track *track = NULL;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		if (!track || !same_thread(track->chunks, chunk)) {
			track = BUFFER_PUSH(&tracks, struct track);
			*track = (struct track){(int32_t)chunk->node, (int32_t)chunk->thread, .chunks = chunk};
		}
		chunk->text_so_far = chunk->text_bytes + (track->chunk_count++ ? chunk[-1].text_so_far : 0);
		track->end = GREATER(track->end, chunk->reach);
		track->kinds |= chunk->kinds;
		trace->kinds |= chunk->kinds | (chunk->kinds >> KINDS ? KIND_BIT(KIND_MARK) : 0);
	}
	must_alloc(buffer_room(&tracks, 0)); /* so that even an empty list has an address */
	trace->tracks = BUFFER_ITEMS(&tracks, struct track);
	trace->track_count = BUFFER_COUNT(&tracks, struct track);
}

static void add_track(struct node *node, const struct track *track)
{
	node->track_count++;
	node->start = LESSER(node->start, track->chunks[0].first);
	for (size_t i = 0; i < track->chunk_count; i++) {
		node->end = GREATER(node->end, track->chunks[i].reach);
		node->events += track->chunks[i].rows;
	}
	node->kinds |= track->kinds;
	node->receivers += (track->kinds & RECEIVE_KINDS) != 0;
}

static void list_nodes(struct trace *trace)
{
	trace->nodes = allocate(trace->track_count, sizeof *trace->nodes);
	for (size_t i = 0; i < trace->track_count; i++) {
		const struct track *track = &trace->tracks[i];
		if (i == 0 || track[-1].node != track->node)
			trace->nodes[trace->node_count++] = (struct node){track->node, track, .start = TIME_MAX};
		add_track(&trace->nodes[trace->node_count - 1], track);
	}
	trace->start = trace->node_count ? TIME_MAX : 0;
	for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
		trace->start = LESSER(trace->start, node->start);
		trace->end = GREATER(trace->end, node->end);
		trace->events += node->events;
	}
}

void tracks_arrange(struct trace *trace)
{
	order_chunks(trace);
	list_tracks(trace);
	list_nodes(trace);
}

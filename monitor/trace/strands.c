#include "monitor/trace/strands.h"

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

static void list_strands(struct trace *trace)
{
	struct buffer strands = {0};
	struct strand *strand = NULL;
	BUFFER_EACH (&trace->chunks, struct chunk, chunk) {
		if (!strand || !same_thread(strand->chunks, chunk)) {
			strand = BUFFER_PUSH(&strands, struct strand);
			*strand = (struct strand){(int32_t)chunk->node, (int32_t)chunk->thread, chunk, 0, 0};
		}
		chunk->text_so_far = chunk->text_bytes + (strand->chunk_count++ ? chunk[-1].text_so_far : 0);
		strand->end = GREATER(strand->end, chunk->reach);
		trace->kinds |= chunk->kinds;
	}
	need(buffer_room(&strands, 0)); /* so that even an empty list has an address */
	trace->strands = BUFFER_ITEMS(&strands, struct strand);
	trace->strand_count = BUFFER_COUNT(&strands, struct strand);
}

static void add_strand(struct node *node, const struct strand *strand)
{
	node->strand_count++;
	node->start = LESSER(node->start, strand->chunks[0].first);
	for (size_t i = 0; i < strand->chunk_count; i++) {
		node->end = GREATER(node->end, strand->chunks[i].reach);
		node->events += strand->chunks[i].rows;
		node->kinds |= strand->chunks[i].kinds;
	}
}

static void list_nodes(struct trace *trace)
{
	trace->nodes = allocate(trace->strand_count, sizeof *trace->nodes);
	for (size_t i = 0; i < trace->strand_count; i++) {
		const struct strand *strand = &trace->strands[i];
		if (i == 0 || strand[-1].node != strand->node)
			trace->nodes[trace->node_count++] = (struct node){strand->node, strand, .start = TIME_MAX};
		add_strand(&trace->nodes[trace->node_count - 1], strand);
	}
	trace->start = trace->node_count ? TIME_MAX : 0;
	for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
		trace->start = LESSER(trace->start, node->start);
		trace->end = GREATER(trace->end, node->end);
		trace->events += node->events;
	}
}

void strands_arrange(struct trace *trace)
{
	order_chunks(trace);
	list_strands(trace);
	list_nodes(trace);
}

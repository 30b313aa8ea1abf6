/* What is still open at a moment, found from the chunks' headers without reading the run up to it. */
#include <stdlib.h>

#include "monitor/trace/columns.h"
#include "monitor/trace/scan.h"

struct found {
	struct event event;
	uint64_t ordinal;
};

/* Adds what the chunk leaves open at `time`, given that no more than `*surviving` regions outlast the chunks after
 * it, and lowers that for the chunks before it. */
static void search_chunk(struct trace *trace, const struct chunk *chunk, int64_t time, uint32_t *surviving,
			 struct buffer *found)
{
	struct decoder decoder = {0};
	struct buffer entered = {0};
	uint32_t floor = chunk->depth;
	bool opened = decoder_open(&decoder, trace->fd, chunk);
	uint64_t ordinal = chunk->ordinal;
	for (const struct event *event; (event = decoder_next(&decoder)) && event->time < time; ordinal++) {
		if (event->kind == KIND_ENTER)
			*BUFFER_PUSH(&entered, struct found) = (struct found){*event, ordinal};
		else if (event->kind == KIND_LEAVE && entered.length)
			entered.length -= sizeof(struct found);
		else if (event->kind == KIND_LEAVE)
			floor -= floor > 0;
		else if (event->kind == KIND_DEF || event_end(event) > time)
			*BUFFER_PUSH(found, struct found) = (struct found){*event, ordinal};
	}
	if (!opened || decoder.failed)
		trace_report_chunk(trace, chunk);
	uint32_t level = floor;
	BUFFER_EACH (&entered, struct found, enter)
		if (level++ < *surviving)
			*BUFFER_PUSH(found, struct found) = *enter;
	*surviving = LESSER(*surviving, floor);
	buffer_free(&entered);
	decoder_free(&decoder);
}

static int by_ordinal(const void *a, const void *b)
{
	return ORDER(((const struct found *)a)->ordinal, ((const struct found *)b)->ordinal);
}

static int search_strand(struct trace *trace, const struct strand *strand, int64_t time, struct buffer *found)
{
	uint32_t surviving = UINT32_MAX;
	for (const struct chunk *chunk = strand->chunks + strand->chunk_count; chunk-- > strand->chunks;) {
		bool matters = chunk->floor < surviving || chunk->reach > time || (chunk->kinds & KIND_BIT(KIND_DEF));
		if (chunk->first >= time || !matters)
			continue;
		if (interrupted())
			return -1;
		search_chunk(trace, chunk, time, &surviving, found);
	}
	BUFFER_SORT(found, struct found, by_ordinal);
	return 0;
}

int scan_context(struct trace *trace, const struct node *node, int64_t time, int (*visit)(const struct event *, void *),
		 void *context)
{
	struct buffer found = {0};
	int result = 0;
	for (size_t i = 0; i < node->strand_count && result == 0; i++) {
		found.length = 0;
		result = search_strand(trace, &node->strands[i], time, &found);
		BUFFER_EACH (&found, struct found, open)
			result = result < 0 ? result : visit(&open->event, context);
	}
	buffer_free(&found);
	return result;
}

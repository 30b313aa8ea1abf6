/* What is still open at a moment, found from the chunks' headers without reading the run up to it. */
#include <stdlib.h>

#include "monitor/trace/columns.h"
#include "monitor/trace/nesting.h"
#include "monitor/trace/scan.h"

struct found {
	struct event event;
	uint64_t ordinal;
};

struct entered {
	struct nested nested;
	struct found enter;
};

/* Adds the chunk's calls that are open at `time`, and its definitions, to `found`, and follows its regions. Returns the
 * number of stray `leave` lines. */
static uint32_t search_chunk(struct trace *trace, const struct chunk *chunk, int64_t time, struct nesting *regions,
			     struct buffer *found)
{
	struct decoder decoder = {0};
	uint32_t strays = 0;
	bool opened = decoder_open(&decoder, trace->fd, chunk);
	uint64_t ordinal = chunk->ordinal;
	for (const struct event *event; (event = decoder_next(&decoder)) && event->time < time; ordinal++) {
		if (event->kind == KIND_ENTER)
			NESTING_OPEN(regions, struct entered, event)->enter = (struct found){*event, ordinal};
		else if (event->kind == KIND_LEAVE)
			strays += !nesting_leave(regions, event);
		else if (event->kind == KIND_DEF || event_end(event) > time)
			*BUFFER_PUSH(found, struct found) = (struct found){*event, ordinal};
	}
	if (!opened || decoder.failed)
		trace_report_chunk(trace, chunk);
	decoder_free(&decoder);
	return strays;
}

/* Moves the open regions to `found`, as far as they lie below the depth `surviving`. The outermost is at `depth`. */
static void keep_regions(struct nesting *regions, uint32_t depth, uint32_t surviving, struct buffer *found)
{
	BUFFER_EACH (&regions->frames, struct entered, region)
		if (depth++ < surviving)
			*BUFFER_PUSH(found, struct found) = region->enter;
	nesting_free(regions);
}

/* From the last chunk to the first. What is stray within one chunk ends a region of an earlier one. */
static int search_back(struct trace *trace, const struct strand *strand, int64_t time, struct buffer *found)
{
	uint32_t surviving = UINT32_MAX;
	for (const struct chunk *chunk = strand->chunks + strand->chunk_count; chunk-- > strand->chunks;) {
		bool matters = chunk->floor < surviving || chunk->reach > time || (chunk->kinds & KIND_BIT(KIND_DEF));
		if (chunk->first >= time || !matters)
			continue;
		if (interrupted())
			return -1;
		struct nesting regions = {0};
		uint32_t strays = search_chunk(trace, chunk, time, &regions, found);
		uint32_t floor = chunk->depth - LESSER(strays, chunk->depth);
		keep_regions(&regions, floor, surviving, found);
		surviving = LESSER(surviving, floor);
	}
	return 0;
}

/* The headers' depths only count lines, so they are no guide where a `leave` may end several regions, or none. */
static int search_from_start(struct trace *trace, const struct strand *strand, int64_t time, struct buffer *found)
{
	struct nesting regions = {0};
	int result = 0;
	for (size_t i = 0; result == 0 && i < strand->chunk_count && strand->chunks[i].first < time; i++) {
		search_chunk(trace, &strand->chunks[i], time, &regions, found);
		result = interrupted() ? -1 : 0;
	}
	keep_regions(&regions, 0, UINT32_MAX, found);
	return result;
}

static int by_ordinal(const void *a, const void *b)
{
	return ORDER(((const struct found *)a)->ordinal, ((const struct found *)b)->ordinal);
}

int scan_context(struct trace *trace, const struct node *node, int64_t time, int (*visit)(const struct event *, void *),
		 void *context)
{
	struct buffer found = {0};
	bool uneven = trace_fact(trace, NESTING_FACT);
	int result = 0;
	for (size_t i = 0; i < node->strand_count && result == 0; i++) {
		found.length = 0;
		result = (uneven ? search_from_start : search_back)(trace, &node->strands[i], time, &found);
		BUFFER_SORT(&found, struct found, by_ordinal);
		BUFFER_EACH (&found, struct found, open)
			result = result < 0 ? result : visit(&open->event, context);
	}
	buffer_free(&found);
	return result;
}

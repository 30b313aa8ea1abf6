/* What is still open at a moment, found from the chunks' headers without reading the run up to it. */
#include <stdlib.h>

#include "monitor/base/paged.h"
#include "monitor/trace/event/nesting.h"
#include "monitor/trace/format/columns.h"
#include "monitor/trace/scan.h"

struct found {
	struct event event;
	uint64_t ordinal;
};

/* They include the definition of each communicator so far. */
struct findings {
	struct paged all;
	uint64_t count;
};

enum { FINDINGS_HELD = 2048 };

static void add_found(struct findings *findings, struct found found)
{
	*(struct found *)paged_at(&findings->all, findings->count++) = found;
}

struct context_region {
	struct nested nested;
	struct found enter;
};

/* Adds the chunk's calls that are open at `time`, and its definitions, to `found`, and follows its regions. Returns the
 * number of stray `leave` lines. */
static uint32_t search_chunk(struct trace *trace, const struct chunk *chunk, int64_t time, struct nesting *regions,
			     struct findings *found)
{
	struct decoder decoder = {0};
	uint32_t strays = 0;
	bool opened = decoder_open(&decoder, trace->fd, chunk);
	uint64_t ordinal = chunk->ordinal;
	for (const struct event *event; (event = decoder_next(&decoder)) && event->time < time; ordinal++) {
		if (event->kind == KIND_ENTER)
			NESTING_OPEN(regions, struct context_region, event)->enter = (struct found){*event, ordinal};
		else if (event->kind == KIND_LEAVE)
			strays += !nesting_leave(regions, event);
		else if (event->kind == KIND_DEF || event_end(event) > time)
			add_found(found, (struct found){*event, ordinal});
	}
	if (!opened || decoder.failed)
		trace_report_chunk(trace, chunk);
	decoder_free(&decoder);
	return strays;
}

/* Moves the open regions to `found`, as far as they lie below the depth `surviving`. The outermost is at `depth`. */
static void keep_regions(struct nesting *regions, uint32_t depth, uint32_t surviving, struct findings *found)
{
	BUFFER_EACH (&regions->frames, struct context_region, region)
		if (depth++ < surviving)
			add_found(found, region->enter);
	nesting_free(regions);
}

/* From the last chunk to the first. What is stray within one chunk ends a region of an earlier one. */
static int search_back(struct trace *trace, const struct track *track, int64_t time, struct findings *found)
{
	uint32_t surviving = UINT32_MAX;
	for (const struct chunk *chunk = track->chunks + track->chunk_count; chunk-- > track->chunks;) {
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
static int search_from_start(struct trace *trace, const struct track *track, int64_t time, struct findings *found)
{
	struct nesting regions = {0};
	int result = 0;
	for (size_t i = 0; result == 0 && i < track->chunk_count && track->chunks[i].first < time; i++) {
		search_chunk(trace, &track->chunks[i], time, &regions, found);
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
	struct findings found = {paged_holding(sizeof(struct found), FINDINGS_HELD), 0};
	bool uneven = trace_fact(trace, NESTING_FACT);
	int result = 0;
	for (size_t i = 0; i < node->track_count && result == 0; i++) {
		found.count = 0;
		result = (uneven ? search_from_start : search_back)(trace, &node->tracks[i], time, &found);
		paged_sort(&found.all, found.count, by_ordinal);
		for (uint64_t n = 0; n < found.count && result == 0; n++) {
			const struct found *open = paged_read(&found.all, n);
			result = paged_status(&found.all) < 0 ? -1 : visit(&open->event, context);
		}
	}
	paged_free(&found.all);
	return result;
}

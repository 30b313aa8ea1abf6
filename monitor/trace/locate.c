#include "monitor/trace/locate.h"

#include <string.h>

#include "monitor/trace/event/line.h"
#include "monitor/trace/format/columns.h"

enum { BUCKETS = 1024, NEAR_BYTES = 4 << 20 };

struct search {
	struct trace *trace;
	const struct track *tracks, *end;
	int64_t from, until, width; /* the place lies in this span, which the buckets divide */
	uint64_t before, buckets[BUCKETS];
};

static void start_search(struct search *search, const struct trace *trace, const struct node *node)
{
	search->tracks = node ? node->tracks : trace->tracks;
	search->end = search->tracks + (node ? node->track_count : trace->track_count);
}

/* How many of the thread's chunks have ended before `time`, or begun before it. */
static size_t chunks_before(const struct track *track, int64_t time, bool begun)
{
	size_t low = 0;
	for (size_t high = track->chunk_count; low < high;) {
		size_t middle = (low + high) / 2;
		if ((begun ? track->chunks[middle].first : track->chunks[middle].last) < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A lower bound on the bytes before `time` or, with `begun`, an upper one. */
static uint64_t bound(const struct search *search, int64_t time, bool begun)
{
	uint64_t bytes = 0;
	for (const struct track *track = search->tracks; track != search->end; track++) {
		size_t count = chunks_before(track, time, begun);
		bytes += count ? track->chunks[count - 1].text_so_far : 0;
	}
	return bytes;
}

uint64_t text_size(const struct trace *trace, const struct node *node)
{
	struct search search;
	start_search(&search, trace, node);
	return bound(&search, TIME_MAX, true);
}

/* The latest time at which the bound is within `offset`. */
static int64_t latest_within(const struct search *search, uint64_t offset, bool begun)
{
	int64_t low = search->trace->start;
	for (int64_t high = search->trace->end; low < high;) {
		int64_t middle = high - (high - low) / 2;
		if (bound(search, middle, begun) <= offset)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

static void count(struct search *search, int64_t time, uint64_t bytes)
{
	if (time < search->from)
		search->before += bytes;
	else if (time < search->until)
		search->buckets[(time - search->from) / search->width] += bytes;
}

static void count_chunk(struct search *search, struct decoder *decoder, const struct chunk *chunk)
{
	if (!decoder_open(decoder, search->trace->fd, chunk)) {
		trace_report_chunk(search->trace, chunk);
		count(search, chunk->first, chunk->text_bytes);
	}
	for (const struct event *event; (event = decoder_next(decoder)) && event->time < search->until;)
		count(search, event->time, line_length(event));
}

static int fill_buckets(struct search *search)
{
	struct decoder decoder = {0};
	bool stopped = false;
	memset(search->buckets, 0, sizeof search->buckets);
	search->width = (search->until - search->from + BUCKETS - 1) / BUCKETS;
	search->before = bound(search, search->from, false);
	for (const struct track *track = search->tracks; track != search->end && !stopped; track++) {
		size_t end = chunks_before(track, search->until, true);
		for (size_t i = chunks_before(track, search->from, false); i < end && !(stopped = interrupted()); i++)
			count_chunk(search, &decoder, &track->chunks[i]);
	}
	decoder_free(&decoder);
	return stopped ? -1 : 0;
}

int text_locate(struct trace *trace, const struct node *node, uint64_t offset, struct text_place *place)
{
	struct search search = {.trace = trace};
	start_search(&search, trace, node);
	*place = (struct text_place){0};
	if (offset < NEAR_BYTES / 16)
		return 0;
	search.from = latest_within(&search, offset, true);
	search.until = latest_within(&search, offset, false) + 1;
	do {
		if (fill_buckets(&search) < 0)
			return -1;
		*place = (struct text_place){search.from, search.before};
		for (size_t i = 0; i < BUCKETS && place->time + search.width < search.until &&
				   place->offset + search.buckets[i] <= offset;
		     i++)
			*place = (struct text_place){place->time + search.width, place->offset + search.buckets[i]};
		search.from = place->time;
		search.until = LESSER(search.until, place->time + search.width);
	} while (search.width > 1 && offset - place->offset > NEAR_BYTES * (uint64_t)(search.end - search.tracks));
	return 0;
}

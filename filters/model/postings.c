#include "filters/model/postings.h"

#include <stdlib.h>

#include "filters/model/cut.h"
#include "filters/model/match.h"
#include "monitor/base/map.h"
#include "monitor/trace/scan.h"

enum { SLOTS_KEPT = 1 << 14 }; /* after a larger burst of receives, the matcher needs the memory for the same ones */

/* A matcher takes turns among the nodes, so it finds a node's reading out of the processor's cache. Several lines at
 * once share that cost, where there is room for their postings. */
enum { LINES_AT_ONCE = 64 };

struct open_posting {
	int64_t key[2];
	uint64_t ticket;
	struct posting posted;
};

struct postings_reading {
	const struct node *node;
	struct scan *scan;
	struct map open;
	size_t blocking; /* those of them that are known by their thread */
	int stride;
};

static void *open_reading(void *context)
{
	const struct node_of_trace *of = context;
	uint32_t needless =
		KIND_BIT(KIND_SEND) | KIND_BIT(KIND_SKIP) | (of->node->receivers > 1 ? 0 : KIND_BIT(KIND_CALL));
	struct selection selection = {
		.node = of->node, .kinds = MATCH_KINDS & ~needless, .quiet = true, .timeless = true};
	struct postings_reading *reading = allocate(1, sizeof *reading);
	*reading = (struct postings_reading){of->node, scan_open(of->trace, selection),
					     .open = MAP_OF(struct open_posting),
					     .stride = of->trace->node_count <= WIDE_TRACKS ? LINES_AT_ONCE : 1};
	return reading;
}

struct posting posting_asked(const struct event *post)
{
	if (post->kind != KIND_POST || (!event_is_plain(post) && event_is_cut(post)))
		return (struct posting){.fate = POSTING_VOID};
	struct channel channel = channel_of(post, false);
	return (struct posting){POSTING_FREED, channel_is_wild(&channel), 1, channel};
}

struct posting posting_ended(struct posting asked, const struct event *end)
{
	struct sequence got;
	int64_t count = sequence_of(end, &got);
	if (count && got.kind == KIND_RECV && got.variant != VARIANT_CUT)
		return posting_of_sequence(&got, end, count);
	if (end->kind != KIND_DONE || asked.fate == POSTING_VOID || attrs_number(end, ATTR_CANCELLED, 0))
		return (struct posting){.fate = POSTING_VOID};
	if (attrs_number(end, ATTR_SKIPPED, 0))
		return (struct posting){POSTING_SKIPPED, attrs_has(end, ATTR_WILDCARD), 1, channel_of(end, false)};
	return attrs_number(end, ATTR_FREED, 0) ? asked : (struct posting){.fate = POSTING_VOID};
}

static bool read_line(struct postings_reading *reading, struct ahead *ahead)
{
	const struct event *event = scan_next(reading->scan);
	if (!event) {
		MAP_EACH (&reading->open, struct open_posting, open)
			ahead_end(ahead, open->ticket, &open->posted);
		return false;
	}
	struct posting_step step = posting_step(reading->node, event);
	bool may_be_open = step.key[0] == BY_REQUEST || reading->blocking;
	struct open_posting *open =
		step.ends && may_be_open ? MAP_FIND(&reading->open, struct open_posting, step.key) : NULL;
	if (open) {
		struct posting posting = posting_ended(open->posted, event);
		ahead_end(ahead, open->ticket, &posting);
		MAP_REMOVE(&reading->open, open);
		reading->blocking -= step.key[0] == BY_THREAD;
		if (!reading->open.count && reading->open.slot_count > SLOTS_KEPT)
			map_free(&reading->open);
	}
	if (step.begins) {
		open = MAP_GET(&reading->open, struct open_posting, step.key);
		reading->blocking += step.key[0] == BY_THREAD;
		open->ticket = ahead_begin(ahead);
		open->posted = posting_asked(event);
	}
	return true;
}

static bool read_lines(void *state, struct ahead *ahead)
{
	struct postings_reading *reading = state;
	int left = reading->stride;
	while (left && read_line(reading, ahead))
		left--;
	return !left;
}

static int close_reading(void *state)
{
	struct postings_reading *reading = state;
	int result = scan_close(reading->scan);
	map_free(&reading->open);
	free(reading);
	return result;
}

static void rest_reading(void *state)
{
	struct postings_reading *reading = state;
	scan_rest(reading->scan);
	if (!reading->open.count)
		map_free(&reading->open);
}

const struct ahead_source postings_source = {sizeof(struct posting), 1024,	  open_reading, read_lines,
					     close_reading,	     rest_reading};

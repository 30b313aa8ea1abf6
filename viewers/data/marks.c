#include "viewers/data/marks.h"

#include <stdlib.h>

#include "filters/model/match.h"
#include "filters/model/memo.h"
#include "filters/replay/analysis/analysis.h"
#include "viewers/data/frame.h"

struct mark_gathering {
	struct trace *trace;
	struct mark_store *mark_store;
	struct mark leg; /* the one that is still growing backwards */
};

static struct mark_gathering begin(struct trace *trace)
{
	return (struct mark_gathering){.trace = trace, .mark_store = allocate(1, sizeof(struct mark_store))};
}

static void release(void *mark_store)
{
	mark_store_free(mark_store);
	free(mark_store);
}

static void *finish(struct mark_gathering *gathering, int result)
{
	if (result == 0)
		return gathering->mark_store;
	release(gathering->mark_store);
	return NULL;
}

static int32_t first_track(const struct trace *trace, int32_t number)
{
	const struct node *node = trace_node(trace, number);
	return node ? (int32_t)(node->tracks - trace->tracks) : NONE;
}

static int add_message(const struct message *message, void *context)
{
	struct mark_gathering *gathering = context;
	const struct trace *trace = gathering->trace;
	if (message->send.time == NONE)
		return 0;
	bool received = message->recv.time != NONE;
	struct mark mark = {
		.start = message->send.time,
		.end = received ? message->recv.time : trace->end,
		.track = (int32_t)track_of(trace, message->from, message->send.thread),
		.other = received ? (int32_t)track_of(trace, message->to, message->recv.thread)
				  : first_track(trace, message->to),
		.name = message->send.name,
		.site = message->send.site,
		.bytes = message->send.bytes,
		.tag = message->tag,
		.unreceived = !received,
	};
	return mark.other == NONE ? 0 : mark_store_add(gathering->mark_store, &mark);
}

static void *gather_messages(struct trace *trace)
{
	struct mark_gathering gathering = begin(trace);
	return finish(&gathering, messages_each(trace, add_message, &gathering));
}

static int add_wait(const struct interval *wait, void *context)
{
	struct mark_gathering *gathering = context;
	struct mark mark = {
		.start = wait->from,
		.end = wait->until,
		.track = (int32_t)track_of(gathering->trace, wait->node, wait->thread),
		.other = (int32_t)track_of(gathering->trace, wait->peer, wait->peer_thread),
		.name = wait->code.name,
		.site = wait->code.site,
		.pattern = word_of(use_names[wait->use]),
	};
	return mark_store_add(gathering->mark_store, &mark);
}

static void *gather_waits(struct trace *trace)
{
	struct mark_gathering gathering = begin(trace);
	return finish(&gathering, waits_each(trace, add_wait, &gathering));
}

static int end_leg(struct mark_gathering *gathering)
{
	return gathering->leg.end > gathering->leg.start ? mark_store_add(gathering->mark_store, &gathering->leg) : 0;
}

static int add_piece(const struct interval *piece, void *context)
{
	struct mark_gathering *gathering = context;
	int32_t track = (int32_t)track_of(gathering->trace, piece->node, piece->thread);
	if (track != gathering->leg.track || piece->until != gathering->leg.start) {
		if (end_leg(gathering) < 0)
			return -1;
		gathering->leg = (struct mark){.end = piece->until, .track = track, .other = NONE};
	}
	gathering->leg.start = piece->from;
	return 0;
}

static void *gather_path(struct trace *trace)
{
	struct mark_gathering gathering = begin(trace);
	return finish(&gathering, critical_path_each(trace, add_piece, &gathering) < 0 ? -1 : end_leg(&gathering));
}

REMEMBERED(const struct mark_store, message_marks, gather_messages, release)
REMEMBERED(const struct mark_store, wait_marks, gather_waits, release)
REMEMBERED(const struct mark_store, path_marks, gather_path, release)

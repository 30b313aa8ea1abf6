#include "viewers/marks.h"

#include <stdlib.h>

#include "filters/match.h"
#include "filters/memo.h"
#include "filters/replay/analysis.h"
#include "viewers/frame.h"

struct gathering {
	struct trace *trace;
	struct shelf *shelf;
	struct mark leg; /* the one that is still growing backwards */
};

static struct gathering begin(struct trace *trace)
{
	return (struct gathering){.trace = trace, .shelf = allocate(1, sizeof(struct shelf))};
}

static void release(void *shelf)
{
	shelf_free(shelf);
	free(shelf);
}

static void *finish(struct gathering *gathering, int result)
{
	if (result == 0)
		return gathering->shelf;
	release(gathering->shelf);
	return NULL;
}

static int32_t first_lane(const struct trace *trace, int32_t number)
{
	const struct node *node = trace_node(trace, number);
	return node ? (int32_t)(node->strands - trace->strands) : NONE;
}

static int add_message(const struct message *message, void *context)
{
	struct gathering *gathering = context;
	const struct trace *trace = gathering->trace;
	if (message->send.time == NONE)
		return 0;
	bool received = message->recv.time != NONE;
	struct mark mark = {
		.start = message->send.time,
		.end = received ? message->recv.time : trace->end,
		.lane = (int32_t)lane_of(trace, message->from, message->send.thread),
		.other = received ? (int32_t)lane_of(trace, message->to, message->recv.thread)
				  : first_lane(trace, message->to),
		.name = message->send.name,
		.site = message->send.site,
		.bytes = message->send.bytes,
		.tag = message->tag,
		.unreceived = !received,
	};
	return mark.other == NONE ? 0 : shelf_add(gathering->shelf, &mark);
}

static void *gather_messages(struct trace *trace)
{
	struct gathering gathering = begin(trace);
	return finish(&gathering, messages_each(trace, add_message, &gathering));
}

static int add_wait(const struct interval *wait, void *context)
{
	struct gathering *gathering = context;
	struct mark mark = {
		.start = wait->from,
		.end = wait->until,
		.lane = (int32_t)lane_of(gathering->trace, wait->node, wait->thread),
		.other = first_lane(gathering->trace, wait->peer),
		.name = wait->code.name,
		.site = wait->code.site,
		.pattern = word_of(use_names[wait->use]),
	};
	return shelf_add(gathering->shelf, &mark);
}

static void *gather_waits(struct trace *trace)
{
	struct gathering gathering = begin(trace);
	return finish(&gathering, waits_each(trace, add_wait, &gathering));
}

static int end_leg(struct gathering *gathering)
{
	return gathering->leg.end > gathering->leg.start ? shelf_add(gathering->shelf, &gathering->leg) : 0;
}

static int add_piece(const struct interval *piece, void *context)
{
	struct gathering *gathering = context;
	int32_t lane = (int32_t)lane_of(gathering->trace, piece->node, piece->thread);
	if (lane != gathering->leg.lane || piece->until != gathering->leg.start) {
		if (end_leg(gathering) < 0)
			return -1;
		gathering->leg = (struct mark){.end = piece->until, .lane = lane, .other = NONE};
	}
	gathering->leg.start = piece->from;
	return 0;
}

static void *gather_path(struct trace *trace)
{
	struct gathering gathering = begin(trace);
	return finish(&gathering, critical_path_each(trace, add_piece, &gathering) < 0 ? -1 : end_leg(&gathering));
}

static const struct memo messages_memo = {gather_messages, release}, waits_memo = {gather_waits, release},
			 path_memo = {gather_path, release};

const struct shelf *message_marks(struct trace *trace)
{
	return memo_get(trace, &messages_memo);
}

const struct shelf *wait_marks(struct trace *trace)
{
	return memo_get(trace, &waits_memo);
}

const struct shelf *path_marks(struct trace *trace)
{
	return memo_get(trace, &path_memo);
}

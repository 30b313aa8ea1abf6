/* Whole messages, in the order of sending. */
#include <stdlib.h>

#include "filters/model/ahead.h"
#include "filters/model/match.h"
#include "monitor/base/map.h"
#include "monitor/trace/scan.h"

/* A message of which one line has been seen. */
struct half_message {
	uint64_t key;
	uint64_t ticket; /* 0 until it is sent */
	struct message *message;
};

struct message_reading {
	struct scan *scan;
	struct matcher *matcher;
	struct map halves;
};

static void *open_reading(void *trace)
{
	struct message_reading *reading = allocate(1, sizeof *reading);
	*reading = (struct message_reading){scan_open(trace, (struct selection){.kinds = MATCH_KINDS}),
					    matcher_open(trace, 0, false), MAP_OF(struct half_message)};
	return reading;
}

static void end(struct ahead *ahead, const struct half_message *half)
{
	ahead_end(ahead, half->ticket ? half->ticket : ahead_begin(ahead), half->message);
}

static int by_number(const void *a, const void *b)
{
	return ORDER(((const struct half_message *)a)->key, ((const struct half_message *)b)->key);
}

static void give_up(struct message_reading *reading, struct ahead *ahead)
{
	map_sort(&reading->halves, by_number);
	MAP_EACH (&reading->halves, struct half_message, half) {
		half->message->unmatched = true;
		end(ahead, half);
	}
}

static bool read_line(void *state, struct ahead *ahead)
{
	struct message_reading *reading = state;
	const struct event *event = scan_next(reading->scan);
	if (!event) {
		if (!scan_stopped(reading->scan))
			give_up(reading, ahead);
		return false;
	}
	struct message *message = matcher_take(reading->matcher, event);
	if (!message || event->kind == KIND_POST)
		return true;
	struct half_message *half = map_get(&reading->halves, &message->number);
	if (event->kind == KIND_SEND)
		half->ticket = ahead_begin(ahead);
	if (!half->message)
		message_hold(half->message = message);
	if (message->unmatched || (message->send.time != NONE && message->recv.time != NONE)) {
		end(ahead, half);
		message_release(reading->matcher, message);
		map_remove(&reading->halves, half);
	}
	return true;
}

static int close_reading(void *state)
{
	struct message_reading *reading = state;
	int result = scan_close(reading->scan) | matcher_close(reading->matcher);
	map_free(&reading->halves);
	free(reading);
	return result;
}

int messages_each(struct trace *trace, int (*visit)(const struct message *, void *), void *context)
{
	static const struct ahead_source source = {sizeof(struct message), 1 << 17, open_reading, read_line,
						   .close = close_reading};
	struct ahead *ahead = ahead_open(&source, trace);
	int result = 0;
	for (const struct message *message; result == 0 && (message = ahead_next(ahead));)
		result = visit(message, context);
	return ahead_close(ahead) | result;
}

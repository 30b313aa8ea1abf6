/* The tables of point-to-point messages. */
#include "filters/tables/traffic.h"

#include "filters/model/match.h"
#include "filters/model/summary.h"
#include "filters/tables/tables.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/event/total.h"
#include "monitor/trace/scan.h"

static void put_envelope(struct table *table, const struct message *message, int64_t bytes)
{
	table_optional(table, message->from, NONE);
	table_optional(table, message->to, NONE);
	table_optional(table, message->tag, NO_TAG);
	table_optional(table, bytes, NONE);
	table_ident(table, message->comm);
}

static int put_message(const struct message *message, void *table)
{
	if (message->unmatched)
		return 0;
	table_seconds(table, message->send.time);
	table_seconds(table, message->recv.time);
	put_envelope(table, message, message->send.bytes == NONE ? message->recv.bytes : message->send.bytes);
	table_word(table, message->send.site);
	table_word(table, message->recv.site);
	return table_failed(table) ? -1 : 0;
}

int messages_table(struct trace *trace, struct table *table)
{
	table_begin(table, TABLE_STREAM, "sent received from to tag bytes comm sendsite recvsite");
	return messages_each(trace, put_message, table);
}

/* In a run that the monitor recorded, a peer without events is a process that it missed. */
static const char *cause_of(const struct trace *trace, const struct summary *summary, const struct message *message,
			    const struct event *line)
{
	if (message->lack == LACK_UNKNOWN)
		return "unknown";
	if (message->lack == LACK_CUT || summary->of[TOTAL_CUT].calls)
		return "cut";
	bool missed = summary->of[TOTAL_PROBE].calls && line->peer != NONE && !trace_node(trace, line->peer);
	if (message->lack == LACK_UNRECORDED || missed)
		return "unrecorded";
	return line->kind == KIND_SEND ? "unreceived" : "unsent";
}

int unmatched_table(struct trace *trace, struct table *table)
{
	const struct summary *summary = summary_of(trace);
	struct matcher *matcher = summary ? matcher_open(trace, 0, true) : NULL;
	if (!matcher)
		return -1;
	table_begin(table, TABLE_ALIGNED, "time kind from to tag bytes comm site cause");
	struct scan *scan = scan_open(trace, (struct selection){.kinds = MATCH_KINDS});
	for (const struct event *event; (event = scan_next(scan));) {
		const struct message *message = matcher_take(matcher, event);
		if (!message || !message->unmatched || event->kind == KIND_POST)
			continue;
		table_seconds(table, event->time);
		table_text(table, kind_names[event->kind]);
		put_envelope(table, message, event->bytes);
		table_word(table, event->site);
		table_text(table, cause_of(trace, summary, message, event));
	}
	return scan_close(scan) | matcher_close(matcher);
}

static void count_send(struct volume *volume, const struct event *send)
{
	volume->messages = capped_sum(volume->messages, event_repeat(send));
	volume->bytes = capped_sum(volume->bytes, GREATER(send->bytes, 0));
}

static int by_key(const void *a, const void *b)
{
	return ORDER(((const struct volume *)a)->key, ((const struct volume *)b)->key);
}

static void put_sender(struct table *table, int32_t sender, struct map *volumes)
{
	map_sort(volumes, by_key);
	MAP_EACH (volumes, struct volume, volume) {
		table_integer(table, sender);
		table_optional(table, volume->key, NONE);
		table_integer(table, volume->messages);
		table_integer(table, volume->bytes);
	}
	map_free(volumes);
}

int matrix_table(struct trace *trace, struct table *table)
{
	table_begin(table, TABLE_ALIGNED, "from to messages bytes");
	struct map volumes = MAP_OF(struct volume);
	int32_t sender = NONE;
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SEND), .by_thread = true});
	for (const struct event *send; (send = scan_next(scan)); sender = send->node) {
		if (send->node != sender)
			put_sender(table, sender, &volumes);
		count_send(map_get(&volumes, &(int64_t){send->peer}), send);
	}
	put_sender(table, sender, &volumes);
	return scan_close(scan);
}

int sizes_count(struct trace *trace, struct sizes *sizes)
{
	*sizes = (struct sizes){0};
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SEND), .by_thread = true});
	for (const struct event *send; (send = scan_next(scan));) {
		int64_t bytes = send->bytes / event_repeat(send);
		count_send(&sizes->classes[bytes > 0 ? SIZE_CLASSES - __builtin_clzll((uint64_t)bytes) : 0], send);
		count_send(&sizes->all, send);
	}
	return scan_close(scan);
}

int sizes_table(struct trace *trace, struct table *table)
{
	struct sizes sizes;
	if (sizes_count(trace, &sizes) < 0)
		return -1;
	table_begin(table, TABLE_ALIGNED, "min max messages bytes percent");
	for (size_t bits = 0; bits < SIZE_CLASSES; bits++) {
		const struct volume *class = &sizes.classes[bits];
		if (!class->messages)
			continue;
		table_integer(table, (int64_t)((1ULL << bits) / 2));
		table_integer(table, (int64_t)((1ULL << bits) - 1));
		table_integer(table, class->messages);
		table_integer(table, class->bytes);
		table_percent(table, (double)class->messages, (double)sizes.all.messages);
	}
	return 0;
}

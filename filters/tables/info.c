#include <string.h>

#include "filters/model/summary.h"
#include "filters/tables/tables.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

struct used_key {
	const struct word *key;
};

/* Keys must not repeat, or the JSON twin would lose some. */
struct sheet {
	struct table *table;
	struct map used;
};

static bool put_key(struct sheet *sheet, const struct word *key)
{
	if (!key || map_find(&sheet->used, &key))
		return false;
	map_get(&sheet->used, &key);
	table_word(sheet->table, key);
	return true;
}

static void put_text(struct sheet *sheet, const char *key, const char *text)
{
	if (put_key(sheet, word_of(key)))
		table_text(sheet->table, text);
}

static void put_count(struct sheet *sheet, const char *key, uint64_t count)
{
	if (put_key(sheet, word_of(key)))
		table_integer(sheet->table, (int64_t)count);
}

static void put_time(struct sheet *sheet, const char *key, int64_t time)
{
	if (put_key(sheet, word_of(key)))
		table_moment(sheet->table, time);
}

/* `extent` has the figures of a node, or of all nodes. */
static void put_sums(struct sheet *sheet, const struct node *extent, const struct summary *summary, bool complete)
{
	const struct total *probe = &summary->of[TOTAL_PROBE];
	put_count(sheet, "threads", extent->track_count);
	put_count(sheet, "events", extent->events);
	put_count(sheet, "calls", summary->of[TOTAL_CALL].calls);
	put_count(sheet, "messages", summary->of[TOTAL_SENT].calls);
	put_count(sheet, "bytes", summary->of[TOTAL_SENT].bytes);
	put_time(sheet, "start", extent->start);
	put_time(sheet, "end", extent->end);
	put_time(sheet, "span", extent->end - extent->start);
	put_text(sheet, "complete", complete ? "yes" : "no");
	put_time(sheet, "probe-cost", probe->calls ? probe->time / probe->calls : NONE);
	put_count(sheet, "flushes", summary->of[TOTAL_FLUSH].calls);
	put_time(sheet, "flush-time", summary->of[TOTAL_FLUSH].time);
}

static void put_damage(struct sheet *sheet, struct trace *trace)
{
	for (size_t i = 0; trace_damage(trace, i); i++)
		put_text(sheet, i ? word_format("damage-%zu", i + 1)->text : "damage", trace_damage(trace, i));
}

int info_table(struct trace *trace, struct table *table)
{
	const struct summary *summary = summary_of(trace);
	if (!summary)
		return -1;
	struct sheet sheet = {table, MAP_OF(struct used_key)};
	struct node all = {
		.track_count = trace->track_count, .start = trace->start, .end = trace->end, .events = trace->events};
	table_begin(table, TABLE_PAIRS, "key value");
	put_text(&sheet, "command", trace_fact(trace, "command"));
	put_count(&sheet, "nodes", trace->node_count);
	put_key(&sheet, word_of("hosts"));
	table_optional(table, (int64_t)summary->hosts, 0);
	put_sums(&sheet, &all, summary, summary_complete(trace, summary));
	put_damage(&sheet, trace);
	BUFFER_EACH (&trace->facts, struct fact, fact)
		if (put_key(&sheet, fact->key))
			table_word(table, fact->value);
	map_free(&sheet.used);
	return 0;
}

static void put_attrs(struct sheet *sheet, const char *prefix, const struct event *event)
{
	for (struct attr attr = {0}; attrs_next(event, &attr);) {
		if (!put_key(sheet, word_format("%s%.*s", prefix, (int)attr.key_length, attr.key)))
			continue;
		if (attr.token)
			table_word(sheet->table, word_of_token(attr.token, attr.token_length));
		else
			table_integer(sheet->table, attr.number);
	}
}

static int put_definitions(struct sheet *sheet, struct trace *trace, const struct node *node)
{
	const struct word *about_node = word_of("node"), *about_clock = word_of("clock");
	struct scan *scan = scan_open(trace, (struct selection){.node = node, .kinds = KIND_BIT(KIND_DEF)});
	for (const struct event *event; (event = scan_next(scan));)
		if (event->name == about_node || event->name == about_clock)
			put_attrs(sheet, event->name == about_clock ? "clock-" : "", event);
	return scan_close(scan);
}

int node_info_table(struct trace *trace, const struct node *node, struct table *table)
{
	struct summary summary;
	if (summary_of_node(trace, node, &summary) < 0)
		return -1;
	struct sheet sheet = {table, MAP_OF(struct used_key)};
	table_begin(table, TABLE_PAIRS, "key value");
	put_count(&sheet, "node", (uint64_t)node->number);
	put_sums(&sheet, node, &summary, !summary.of[TOTAL_INCOMPLETE].calls && !trace_damage(trace, 0));
	put_damage(&sheet, trace);
	int result = put_definitions(&sheet, trace, node);
	map_free(&sheet.used);
	return result;
}

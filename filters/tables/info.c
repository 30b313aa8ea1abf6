#include <string.h>

#include "filters/model/gaps.h"
#include "filters/model/summary.h"
#include "filters/tables/tables.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

struct used_key {
	const struct word *key;
};

/* Keys must not repeat, or the JSON twin would lose some. */
struct info_writer {
	struct table *table;
	struct map used;
};

static bool put_key(struct info_writer *info, const struct word *key)
{
	if (!key || map_find(&info->used, &key))
		return false;
	map_get(&info->used, &key);
	table_word(info->table, key);
	return true;
}

static void put_text(struct info_writer *info, const char *key, const char *text)
{
	if (put_key(info, word_of(key)))
		table_text(info->table, text);
}

static void put_count(struct info_writer *info, const char *key, uint64_t count)
{
	if (put_key(info, word_of(key)))
		table_integer(info->table, (int64_t)count);
}

static void put_time(struct info_writer *info, const char *key, int64_t time)
{
	if (put_key(info, word_of(key)))
		table_moment(info->table, time);
}

/* `extent` has the figures of a node, or of all nodes. */
static void put_sums(struct info_writer *info, const struct node *extent, const struct summary *summary, bool complete)
{
	const struct total *probe = &summary->of[TOTAL_PROBE];
	put_count(info, "threads", extent->track_count);
	put_count(info, "events", extent->events);
	put_count(info, "calls", summary->of[TOTAL_CALL].calls);
	put_count(info, "messages", summary->of[TOTAL_SENT].calls);
	put_count(info, "bytes", summary->of[TOTAL_SENT].bytes);
	put_time(info, "start", extent->start);
	put_time(info, "end", extent->end);
	put_time(info, "span", extent->end - extent->start);
	put_text(info, "complete", complete ? "yes" : "no");
	put_time(info, "probe-cost", probe->calls ? probe->time / probe->calls : NONE);
	put_count(info, "flushes", summary->of[TOTAL_FLUSH].calls);
	put_time(info, "flush-time", summary->of[TOTAL_FLUSH].time);
}

static void put_damage(struct info_writer *info, struct trace *trace)
{
	for (size_t i = 0; trace_damage(trace, i); i++)
		put_text(info, i ? word_format("damage-%zu", i + 1)->text : "damage", trace_damage(trace, i));
}

static void put_windows(struct info_writer *info, const struct trace *trace, const struct gaps *gaps)
{
	struct buffer names = {0};
	int64_t time = 0;
	BUFFER_EACH (&gaps->windows, struct period, window) {
		buffer_print(&names, "%s%s", names.length ? " " : "", window_name(trace, *window).text);
		time += GREATER(LESSER(window->until, trace->end) - window->from, 0);
	}
	put_text(info, "windows", names.data);
	put_time(info, "window-time", time);
	buffer_free(&names);
}

int info_table(struct trace *trace, struct table *table)
{
	const struct summary *summary = summary_of(trace);
	const struct gaps *gaps = summary ? gaps_of(trace) : NULL;
	if (!gaps)
		return -1;
	struct info_writer info = {table, MAP_OF(struct used_key)};
	struct node all = {
		.track_count = trace->track_count, .start = trace->start, .end = trace->end, .events = trace->events};
	table_begin(table, TABLE_PAIRS, "key value");
	put_text(&info, "command", trace_fact(trace, "command"));
	put_count(&info, "nodes", trace->node_count);
	put_key(&info, word_of("hosts"));
	table_optional(table, (int64_t)summary->hosts, 0);
	put_sums(&info, &all, summary, summary_complete(trace, summary));
	put_damage(&info, trace);
	if (has_gaps(trace))
		put_windows(&info, trace, gaps);
	BUFFER_EACH (&trace->facts, struct fact, fact)
		if (put_key(&info, fact->key))
			table_word(table, fact->value);
	map_free(&info.used);
	return 0;
}

static void put_attrs(struct info_writer *info, const char *prefix, const struct event *event)
{
	for (struct attr attr = {0}; attrs_next(event, &attr);) {
		if (!put_key(info, word_format("%s%.*s", prefix, (int)attr.key_length, attr.key)))
			continue;
		if (attr.token)
			table_word(info->table, word_of_token(attr.token, attr.token_length));
		else
			table_integer(info->table, attr.number);
	}
}

static int put_definitions(struct info_writer *info, struct trace *trace, const struct node *node)
{
	const struct word *about_node = word_of("node"), *about_clock = word_of("clock");
	struct scan *scan = scan_open(trace, (struct selection){.node = node, .kinds = KIND_BIT(KIND_DEF)});
	for (const struct event *event; (event = scan_next(scan));)
		if (event->name == about_node || event->name == about_clock)
			put_attrs(info, event->name == about_clock ? "clock-" : "", event);
	return scan_close(scan);
}

int node_info_table(struct trace *trace, const struct node *node, struct table *table)
{
	struct summary summary;
	if (summary_of_node(trace, node, &summary) < 0)
		return -1;
	struct info_writer info = {table, MAP_OF(struct used_key)};
	table_begin(table, TABLE_PAIRS, "key value");
	put_count(&info, "node", (uint64_t)node->number);
	put_sums(&info, node, &summary, !summary.of[TOTAL_INCOMPLETE].calls && !trace_damage(trace, 0));
	put_damage(&info, trace);
	int result = put_definitions(&info, trace, node);
	map_free(&info.used);
	return result;
}

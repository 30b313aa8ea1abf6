#include "monitor/trace/totals.h"

#include <string.h>

#include "monitor/base/varint.h"
#include "monitor/trace/scan.h"

static void put_text(struct buffer *payload, const struct word *word)
{
	varint_put(payload, word ? word->length : 0);
	if (word)
		buffer_add(payload, word->text, word->length);
}

void total_put(struct buffer *payload, int32_t node, const struct total *total)
{
	varint_put(payload, (uint64_t)node);
	varint_put(payload, total->key.type);
	put_text(payload, total->key.name);
	put_text(payload, total->site);
	const int64_t figures[] = {total->calls, total->time, total->self, total->bytes, total->min, total->max};
	for (size_t i = 0; i < COUNT(figures); i++)
		varint_put(payload, difference_code(figures[i], 0));
}

static const struct word *get_text(struct input *in, bool is_wanted)
{
	struct input text = input_take(in, varint_get(in));
	return !is_wanted ? NULL : word_intern((const char *)text.at, (size_t)(text.end - text.at));
}

static bool get_total(struct input *in, bool with_texts, struct total *total)
{
	*total = (struct total){.key.type = varint_get(in)};
	total->key.name = get_text(in, with_texts);
	total->site = get_text(in, with_texts);
	int64_t *figures[] = {&total->calls, &total->time, &total->self, &total->bytes, &total->min, &total->max};
	for (size_t i = 0; i < COUNT(figures); i++)
		*figures[i] = difference_apply(varint_get(in), 0);
	return !in->overrun && (total->calls | total->time | total->bytes) >= 0;
}

static bool visit_payload(const struct trace *trace, const struct buffer *payload, const struct node *only,
			  total_visitor *visit, void *context)
{
	const uint8_t *bytes = (const uint8_t *)payload->data;
	for (struct input in = {.at = bytes, .end = bytes + payload->length}; in.at < in.end;) {
		uint64_t number = varint_get(&in);
		if (only && number > (uint64_t)only->number && number < NODES_MAX)
			break;
		const struct node *node = number < NODES_MAX ? trace_node(trace, (int32_t)number) : NULL;
		struct total total;
		if (!get_total(&in, !only || node == only, &total) || !node)
			return false;
		if ((!only || node == only) && total.key.type < TOTAL_TYPES)
			visit(&total, node->number, context);
	}
	return true;
}

/* A chunk has the node of its first total. So a node's begin in the last chunk of an earlier node, if there is one. */
static size_t first_chunk_of(const struct trace *trace, const struct node *node)
{
	size_t low = 0;
	for (size_t high = BUFFER_COUNT(&trace->totals, struct chunk); low + 1 < high;) {
		size_t middle = (low + high) / 2;
		*(BUFFER_ITEMS(&trace->totals, struct chunk)[middle].node < (uint32_t)node->number ? &low : &high) =
			middle;
	}
	return low;
}

static int visit_stored(struct trace *trace, const struct node *node, total_visitor *visit, void *context)
{
	struct buffer payload = {0};
	int result = 0;
	for (size_t i = node ? first_chunk_of(trace, node) : 0; i < BUFFER_COUNT(&trace->totals, struct chunk); i++) {
		const struct chunk *chunk = BUFFER_ITEMS(&trace->totals, struct chunk) + i;
		if (node && chunk->node > (uint32_t)node->number)
			break;
		if (!chunk_read(trace->fd, chunk, &payload) || !visit_payload(trace, &payload, node, visit, context)) {
			trace_report_chunk(trace, chunk);
			result = fault("%s: its totals are damaged; `aimsfs pack` writes a clean copy", trace->name);
			break;
		}
	}
	buffer_free(&payload);
	return result;
}

static void hand_over(struct tally *tally, const struct trace *trace, int32_t number, int32_t thread,
		      total_visitor *visit, void *context)
{
	const struct node *node = trace_node(trace, number);
	tally_finish(tally, node && thread == node->tracks->thread ? node->end : tally->reach);
	MAP_EACH (&tally->totals, struct total, total)
		visit(total, number, context);
	tally_free(tally);
	*tally = tally_new(tally->by_site);
}

int totals_each(struct trace *trace, const struct node *node, bool by_site, total_visitor *visit, void *context)
{
	if (trace->totals.length && !by_site)
		return visit_stored(trace, node, visit, context);
	struct tally tally = tally_new(by_site);
	struct scan *scan = scan_open(trace, (struct selection){.node = node, .by_thread = true});
	int32_t number = NONE, thread = NONE;
	int result = 0;
	for (const struct event *event; result == 0 && (event = scan_next(scan));) {
		if (event->node != number || event->thread != thread)
			hand_over(&tally, trace, number, thread, visit, context);
		number = event->node;
		thread = event->thread;
		result = tally_add(&tally, event);
	}
	hand_over(&tally, trace, number, thread, visit, context);
	return scan_close(scan) | result;
}

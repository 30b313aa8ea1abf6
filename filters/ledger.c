#include "filters/ledger.h"

#include "monitor/trace/scan.h"

static int by_names(const void *left, const void *right)
{
	const struct ledger_row *a = left, *b = right;
	int differing = a->key[0] == b->key[0];
	return strverscmp(word_token(a->key[differing]), word_token(b->key[differing]));
}

int ledger_fill(struct ledger *ledger, struct trace *trace, uint32_t kinds,
		void (*take)(struct ledger *, const struct event *))
{
	*ledger = (struct ledger){.rows = MAP_OF(struct ledger_row)};
	if (!(trace->kinds & kinds))
		return 0;
	struct scan *scan =
		scan_open(trace, (struct selection){.kinds = kinds | KIND_BIT(KIND_CALL), .by_thread = true});
	for (const struct event *event; (event = scan_next(scan));) {
		if (event->kind == KIND_CALL)
			ledger->call = *event;
		if (kinds & KIND_BIT(event->kind))
			take(ledger, event);
	}
	map_sort(&ledger->rows, by_names);
	return scan_close(scan);
}

struct ledger_row *ledger_enter(struct ledger *ledger, const struct event *event, const struct word *first,
				const struct word *second)
{
	struct ledger_row *row = map_get(&ledger->rows, (const struct word *[]){first, second});
	if (!row->nodes || row->node != event->node) {
		row->nodes++;
		row->node = event->node;
		row->on_node = 0;
	}
	row->on_node++;
	row->most = GREATER(row->most, row->on_node);
	return row;
}

int64_t ledger_call_time(struct ledger *ledger, const struct event *line)
{
	struct event *call = &ledger->call;
	if (call->node != line->node || call->thread != line->thread || call->time != line->time)
		return 0;
	int64_t time = call->dur;
	call->dur = 0;
	return time;
}

#include "filters/ledger.h"

#include "monitor/trace/scan.h"

static int by_names(const void *left, const void *right)
{
	const struct ledger_row *a = left, *b = right;
	int differing = a->key[0] == b->key[0];
	char rooms[2][IDENT_ROOM];
	return strverscmp(ident_token(a->key[differing], rooms[0]), ident_token(b->key[differing], rooms[1]));
}

int ledger_fill(struct ledger *ledger, struct trace *trace, uint32_t kinds,
		void (*take)(struct ledger *, const struct event *))
{
	*ledger = (struct ledger){.rows = PAGED_MAP_OF(struct ledger_row, 0)};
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
	return scan_close(scan);
}

const struct ledger_row *ledger_sorted(struct ledger *ledger, uint64_t n)
{
	if (!ledger->sorted.item_size)
		ledger->sorted = paged_map_sorted(&ledger->rows, by_names);
	return n < ledger->rows.count && !ledger->sorted.failure ? paged_read(&ledger->sorted, n) : NULL;
}

int ledger_free(struct ledger *ledger)
{
	paged_map_free(&ledger->rows);
	paged_free(&ledger->sorted);
	return paged_map_status(&ledger->rows) | paged_status(&ledger->sorted);
}

struct ledger_row *ledger_enter(struct ledger *ledger, const struct event *event, const struct ident *first,
				const struct ident *second)
{
	struct ledger_row *row = paged_map_get(&ledger->rows, (const struct ident *[]){first, second});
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

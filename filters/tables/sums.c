#include "filters/tables/sums.h"

#include "monitor/trace/event/total.h"
#include "monitor/trace/scan.h"

static int by_names(const void *left, const void *right)
{
	const struct sums_row *a = left, *b = right;
	int differing = a->key[0] == b->key[0];
	char rooms[2][IDENT_ROOM];
	return strverscmp(ident_token(a->key[differing], rooms[0]), ident_token(b->key[differing], rooms[1]));
}

int sums_fill(struct sums *sums, struct trace *trace, uint32_t kinds, void (*take)(struct sums *, const struct event *))
{
	*sums = (struct sums){.rows = PAGED_MAP_OF(struct sums_row, 0)};
	if (!(trace->kinds & kinds))
		return 0;
	struct scan *scan =
		scan_open(trace, (struct selection){.kinds = kinds | KIND_BIT(KIND_CALL), .by_thread = true});
	for (const struct event *event; (event = scan_next(scan));) {
		if (event->kind == KIND_CALL)
			sums->call = *event;
		if (kinds & KIND_BIT(event->kind))
			take(sums, event);
	}
	return scan_close(scan);
}

const struct sums_row *sums_sorted(struct sums *sums, uint64_t n)
{
	if (!sums->sorted.item_size)
		sums->sorted = paged_map_sorted(&sums->rows, by_names);
	return n < sums->rows.count && !sums->sorted.failure ? paged_read(&sums->sorted, n) : NULL;
}

int sums_free(struct sums *sums)
{
	paged_map_free(&sums->rows);
	paged_free(&sums->sorted);
	return paged_map_status(&sums->rows) | paged_status(&sums->sorted);
}

struct sums_row *sums_enter(struct sums *sums, const struct event *event, const struct ident *first,
			    const struct ident *second)
{
	struct sums_row *row = paged_map_get(&sums->rows, (const struct ident *[]){first, second});
	if (!row->nodes || row->node != event->node) {
		row->nodes++;
		row->node = event->node;
		row->on_node = 0;
	}
	row->on_node = capped_sum(row->on_node, event_repeat(event));
	row->most = GREATER(row->most, row->on_node);
	return row;
}

int64_t sums_call_time(struct sums *sums, const struct event *line)
{
	struct event *call = &sums->call;
	if (call->node != line->node || call->thread != line->thread || call->time != line->time)
		return 0;
	int64_t time = call->dur;
	call->dur = 0;
	return time;
}

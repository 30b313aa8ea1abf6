/* The tables of one-sided transfers and of file transfers. */
#include <math.h>

#include "filters/model/calls.h"
#include "filters/tables/sums.h"
#include "filters/tables/tables.h"
#include "monitor/trace/event/total.h"

enum { EXPOSED, PUTS, GETS, ACCS, PUT_BYTES, GET_BYTES, ACC_BYTES, SYNCS, SYNC_TIME };
enum { TRANSFERS, BYTES, TIME };

#define TRANSFER_KINDS (KIND_BIT(KIND_PUT) | KIND_BIT(KIND_GET) | KIND_BIT(KIND_ACC))

static void take_window_line(struct sums *sums, const struct event *event)
{
	const struct ident *window = attrs_ident(event, ATTR_WIN);
	bool transfer = TRANSFER_KINDS & KIND_BIT(event->kind);
	if (!window && !transfer)
		return;
	struct sums_row *row = sums_enter(sums, event, window, NULL);
	row->label = row->label ? row->label : event->comm;
	if (transfer) {
		sums_add(row, PUTS + event->kind - KIND_PUT, event_repeat(event));
		sums_add(row, PUT_BYTES + event->kind - KIND_PUT, event->bytes);
	} else if (event->kind == KIND_DEF) {
		sums_add(row, EXPOSED, event->name == word_of("window") ? event->bytes : 0);
	} else if (call_type(event->name).class > CALL_WIN_FREE && call_synchronizes_window(call_type(event->name))) {
		sums_add(row, SYNCS, attrs_number(event, ATTR_REPEAT, 1));
		sums_add(row, SYNC_TIME, event->dur);
	}
}

int windows_table(struct trace *trace, struct table *table)
{
	struct sums sums;
	int result =
		sums_fill(&sums, trace, TRANSFER_KINDS | KIND_BIT(KIND_DEF) | KIND_BIT(KIND_CALL), take_window_line);
	table_begin(table, TABLE_ALIGNED,
		    "window comm nodes size puts gets accs putbytes getbytes accbytes syncs synctime");
	const struct sums_row *row;
	for (uint64_t n = 0; (row = sums_sorted(&sums, n)); n++) {
		table_ident(table, row->key[0]);
		table_ident(table, row->label);
		table_integer(table, row->nodes);
		for (int sum = EXPOSED; sum <= SYNCS; sum++)
			table_integer(table, row->sums[sum]);
		table_seconds(table, row->sums[SYNC_TIME]);
	}
	return sums_free(&sums) | result;
}

static void take_file_line(struct sums *sums, const struct event *event)
{
	struct sums_row *row = sums_enter(sums, event, attrs_ident(event, ATTR_FILE), attrs_ident(event, ATTR_OP));
	sums_add(row, TRANSFERS, event_repeat(event));
	sums_add(row, BYTES, event->bytes);
	sums_add(row, TIME, event->dur ? event->dur : sums_call_time(sums, event));
}

static bool moves_bytes(const struct sums_row *row)
{
	return row->sums[BYTES] || !row->key[1] || row->key[1] == ident_of("read") || row->key[1] == ident_of("write");
}

int io_table(struct trace *trace, struct table *table)
{
	struct sums sums;
	int result = sums_fill(&sums, trace, KIND_BIT(KIND_IO), take_file_line);
	table_begin(table, TABLE_ALIGNED, "file op transfers bytes time rate nodes");
	const struct sums_row *row;
	for (uint64_t n = 0; (row = sums_sorted(&sums, n)); n++) {
		table_ident(table, row->key[0]);
		table_ident(table, row->key[1]);
		table_integer(table, row->sums[TRANSFERS]);
		table_integer(table, row->sums[BYTES]);
		table_seconds(table, row->sums[TIME]);
		table_real(table,
			   row->sums[TIME] && moves_bytes(row)
				   ? (double)row->sums[BYTES] * SECOND / (double)row->sums[TIME]
				   : NAN,
			   0);
		table_integer(table, row->nodes);
	}
	return sums_free(&sums) | result;
}

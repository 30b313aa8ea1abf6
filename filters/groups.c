/* The tables of communicators and of their collectives. */
#include "filters/comms.h"
#include "filters/ledger.h"
#include "filters/tables.h"
#include "monitor/trace/attrs.h"

enum { CALLS, TIME, GIVEN, GOT };
enum { MESSAGES, BYTES };

static const struct ident *comm_name(const struct event *event)
{
	return event->comm ? event->comm : ident_of("world");
}

static void take_collective(struct ledger *ledger, const struct event *event)
{
	const struct ident *planned = attrs_ident(event, "op");
	struct ledger_row *row = ledger_enter(ledger, event, comm_name(event), planned ?: ident_of_word(event->name));
	ledger_add(row, CALLS, 1);
	ledger_add(row, TIME, ledger_call_time(ledger, event));
	ledger_add(row, GIVEN, event->bytes);
	ledger_add(row, GOT, attrs_number(event, "in", 0));
}

int collectives_table(struct trace *trace, struct table *table)
{
	struct ledger ledger;
	int result = ledger_fill(&ledger, trace, KIND_BIT(KIND_COLL), take_collective);
	table_begin(table, TABLE_ALIGNED, "comm name operations calls time bytes in nodes");
	MAP_EACH (&ledger.rows, struct ledger_row, row) {
		table_ident(table, row->key[0]);
		table_ident(table, row->key[1]);
		table_integer(table, row->most);
		table_integer(table, row->sums[CALLS]);
		table_seconds(table, row->sums[TIME]);
		table_integer(table, row->sums[GIVEN]);
		table_integer(table, row->sums[GOT]);
		table_integer(table, row->nodes);
	}
	map_free(&ledger.rows);
	return result;
}

/* A communicator's collectives go under its name twice, and its messages under its name alone. */
static void take_use(struct ledger *ledger, const struct event *event)
{
	const struct ident *comm = comm_name(event);
	struct ledger_row *row = ledger_enter(ledger, event, comm, event->kind == KIND_COLL ? comm : NULL);
	ledger_add(row, MESSAGES, 1);
	ledger_add(row, BYTES, event->bytes);
}

/* In order of rank, with runs as 4-7, and a slash between the sides. */
static void list_members(const struct comm *comm, struct buffer *text)
{
	const struct member *all = comm->members;
	text->length = 0;
	for (size_t first = 0, last = 0; first < comm->member_count; first = ++last) {
		while (last + 1 < comm->member_count && all[last + 1].node == all[last].node + 1 &&
		       all[last + 1].side == all[last].side)
			last++;
		buffer_print(text, "%s%d",
			     !first				      ? ""
			     : all[first].side == all[first - 1].side ? ","
								      : "/",
			     all[first].node);
		if (last > first)
			buffer_print(text, "-%d", all[last].node);
	}
}

int comms_table(struct trace *trace, struct table *table)
{
	const struct comms *comms = comms_of(trace);
	if (!comms)
		return -1;
	struct ledger ledger;
	struct buffer members = {0};
	int result = ledger_fill(&ledger, trace, KIND_BIT(KIND_SEND) | KIND_BIT(KIND_COLL), take_use);
	table_begin(table, TABLE_ALIGNED, "comm size members made messages bytes collectives");
	for (size_t i = 0; i < comms->count; i++) {
		const struct comm *comm = &comms->all[i];
		const struct ledger_row *sent = map_find(&ledger.rows, (const struct ident *[]){comm->name, NULL});
		const struct ledger_row *joint =
			map_find(&ledger.rows, (const struct ident *[]){comm->name, comm->name});
		list_members(comm, &members);
		table_ident(table, comm->name);
		table_integer(table, comm->size);
		table_token(table, need(members.data));
		table_seconds(table, comm->made);
		table_integer(table, sent ? sent->sums[MESSAGES] : 0);
		table_integer(table, sent ? sent->sums[BYTES] : 0);
		table_integer(table, joint ? joint->most : 0);
	}
	buffer_free(&members);
	map_free(&ledger.rows);
	return result;
}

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
	const struct ledger_row *row;
	for (uint64_t n = 0; (row = ledger_sorted(&ledger, n)); n++) {
		table_ident(table, row->key[0]);
		table_ident(table, row->key[1]);
		table_integer(table, row->most);
		table_integer(table, row->sums[CALLS]);
		table_seconds(table, row->sums[TIME]);
		table_integer(table, row->sums[GIVEN]);
		table_integer(table, row->sums[GOT]);
		table_integer(table, row->nodes);
	}
	return ledger_free(&ledger) | result;
}

/* The second name of a communicator's collectives, or of its messages. */
static const struct ident *use_name(enum kind kind)
{
	return kind == KIND_COLL ? ident_of(kind_names[kind]) : NULL;
}

static void take_use(struct ledger *ledger, const struct event *event)
{
	struct ledger_row *row = ledger_enter(ledger, event, comm_name(event), use_name(event->kind));
	ledger_add(row, MESSAGES, 1);
	ledger_add(row, BYTES, event->bytes);
}

/* In order of rank, with runs as 4-7, and a slash between the sides. */
static void list_members(const struct member *all, size_t count, struct buffer *text)
{
	text->length = 0;
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		while (last + 1 < count && all[last + 1].node == all[last].node + 1 &&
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

static struct ledger_row use_of(struct ledger *ledger, const struct comm *comm, enum kind kind)
{
	const struct ledger_row *row =
		paged_map_find(&ledger->rows, (const struct ident *[]){comm->name, use_name(kind)});
	return row ? *row : (struct ledger_row){0};
}

int comms_table(struct trace *trace, struct table *table)
{
	struct comms *comms = comms_of(trace);
	if (!comms)
		return -1;
	struct ledger ledger;
	struct buffer members = {0}, text = {0};
	int result = ledger_fill(&ledger, trace, KIND_BIT(KIND_SEND) | KIND_BIT(KIND_COLL), take_use);
	table_begin(table, TABLE_ALIGNED, "comm size members made messages bytes collectives");
	for (uint64_t number = 0; number < comms_count(comms); number++) {
		struct comm comm = comms_at(comms, number);
		struct ledger_row sent = use_of(&ledger, &comm, KIND_SEND);
		comm_members(comms, &comm, &members);
		list_members(BUFFER_ITEMS(&members, struct member), comm.member_count, &text);
		table_ident(table, comm.name);
		table_integer(table, comm.size);
		table_token(table, need(text.data));
		table_seconds(table, comm.made);
		table_integer(table, sent.sums[MESSAGES]);
		table_integer(table, sent.sums[BYTES]);
		table_integer(table, use_of(&ledger, &comm, KIND_COLL).most);
	}
	buffer_free(&members);
	buffer_free(&text);
	return ledger_free(&ledger) | comms_status(comms) | result;
}

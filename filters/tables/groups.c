/* The tables of communicators and of their collectives. */
#include "filters/model/comms.h"
#include "filters/tables/sums.h"
#include "filters/tables/tables.h"
#include "monitor/trace/event/total.h"

enum { CALLS, TIME, GIVEN, GOT };
enum { MESSAGES, BYTES };

static const struct ident *comm_name(const struct event *event)
{
	return event->comm ? event->comm : ident_of("world");
}

static void take_collective(struct sums *sums, const struct event *event)
{
	const struct ident *planned = attrs_ident(event, ATTR_OP);
	struct sums_row *row = sums_enter(sums, event, comm_name(event), planned ?: ident_of_word(event->name));
	sums_add(row, CALLS, event_repeat(event));
	sums_add(row, TIME, sums_call_time(sums, event));
	sums_add(row, GIVEN, event->bytes);
	sums_add(row, GOT, attrs_number(event, ATTR_IN, 0));
}

int collectives_table(struct trace *trace, struct table *table)
{
	struct sums sums;
	int result = sums_fill(&sums, trace, KIND_BIT(KIND_COLL), take_collective);
	table_begin(table, TABLE_ALIGNED, "comm name operations calls time bytes in nodes");
	const struct sums_row *row;
	for (uint64_t n = 0; (row = sums_sorted(&sums, n)); n++) {
		table_ident(table, row->key[0]);
		table_ident(table, row->key[1]);
		table_integer(table, row->most);
		table_integer(table, row->sums[CALLS]);
		table_seconds(table, row->sums[TIME]);
		table_integer(table, row->sums[GIVEN]);
		table_integer(table, row->sums[GOT]);
		table_integer(table, row->nodes);
	}
	return sums_free(&sums) | result;
}

/* The second name of a communicator's collectives, or of its messages. */
static const struct ident *use_name(enum kind kind)
{
	return kind == KIND_COLL ? ident_of(kind_names[kind]) : NULL;
}

static void take_use(struct sums *sums, const struct event *event)
{
	struct sums_row *row = sums_enter(sums, event, comm_name(event), use_name(event->kind));
	sums_add(row, MESSAGES, event_repeat(event));
	sums_add(row, BYTES, event->bytes);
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

static struct sums_row use_of(struct sums *sums, const struct comm *comm, enum kind kind)
{
	const struct sums_row *row = paged_map_find(&sums->rows, (const struct ident *[]){comm->name, use_name(kind)});
	return row ? *row : (struct sums_row){0};
}

int comms_table(struct trace *trace, struct table *table)
{
	struct comms *comms = comms_of(trace);
	if (!comms)
		return -1;
	struct sums sums;
	struct buffer members = {0}, text = {0};
	int result = sums_fill(&sums, trace, KIND_BIT(KIND_SEND) | KIND_BIT(KIND_COLL), take_use);
	table_begin(table, TABLE_ALIGNED, "comm size members made messages bytes collectives");
	for (uint64_t number = 0; number < comms_count(comms); number++) {
		struct comm comm = comms_at(comms, number);
		struct sums_row sent = use_of(&sums, &comm, KIND_SEND);
		comm_members(comms, &comm, &members);
		list_members(BUFFER_ITEMS(&members, struct member), comm.member_count, &text);
		table_ident(table, comm.name);
		table_integer(table, comm.size);
		table_token(table, must_alloc(text.data));
		table_seconds(table, comm.made);
		table_integer(table, sent.sums[MESSAGES]);
		table_integer(table, sent.sums[BYTES]);
		table_integer(table, use_of(&sums, &comm, KIND_COLL).most);
	}
	buffer_free(&members);
	buffer_free(&text);
	return sums_free(&sums) | comms_status(comms) | result;
}

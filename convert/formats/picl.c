#include "convert/formats/picl.h"

#include "convert/common/text.h"
#include "monitor/trace/event/event.h"

/* A node's records that wait, linked by `next`. */
struct stalled {
	uint64_t key;
	uint64_t first, last;
};

struct picl_message {
	uint64_t key;
	bool sent;
	int32_t receiver; /* if it waits */
};

struct picl picl_on(struct sink *sink)
{
	return (struct picl){.sink = sink,
			     .records = PAGED_OF(struct picl_record),
			     .stalled = MAP_OF(struct stalled),
			     .messages = MAP_OF(struct picl_message)};
}

static struct picl_record *record_at(struct picl *picl, uint64_t number)
{
	return paged_at(&picl->records, number);
}

uint64_t picl_add(struct picl *picl, struct picl_record record)
{
	*record_at(picl, picl->count) = record;
	return picl->count++;
}

void picl_fill(struct picl *picl, uint64_t number, struct picl_record record)
{
	struct picl_record *reserved = record_at(picl, number);
	record.time = reserved->time;
	*reserved = record;
}

static void print(struct picl *picl, const struct picl_record *record)
{
	picl->now = GREATER(picl->now, record->time);
	sink_integer(picl->sink, record->type);
	SINK_INTEGERS(picl->sink, record->event);
	sink_text(picl->sink, " ");
	sink_fixed(picl->sink, picl->now / 1000, 6);
	SINK_INTEGERS(picl->sink, record->node, record->thread, record->count);
	if (record->count)
		sink_text(picl->sink, " 2");
	sink_integers(picl->sink, record->fields, record->count);
	sink_text(picl->sink, "\n");
}

/* False if the record must wait. A send adds the node that waited for it to `woken`. */
static bool try_print(struct picl *picl, const struct picl_record *record, struct buffer *woken)
{
	if (record->message) {
		size_t known = picl->messages.count;
		struct picl_message *half = map_get(&picl->messages, &record->message);
		if (record->type == PICL_ENTRY) {
			half->sent = true;
			if (picl->messages.count == known)
				*BUFFER_PUSH(woken, uint64_t) = (uint64_t)half->receiver;
		} else if (half->sent) {
			map_remove(&picl->messages, half);
		} else {
			half->receiver = record->node;
			return false;
		}
	}
	print(picl, record);
	return true;
}

static void resume(struct picl *picl, uint64_t node, struct buffer *woken)
{
	struct stalled *stalled = map_find(&picl->stalled, &node);
	while (stalled && !picl->records.failure) {
		const struct picl_record *record = record_at(picl, stalled->first);
		if (!try_print(picl, record, woken))
			return;
		if (stalled->first == stalled->last) {
			map_remove(&picl->stalled, stalled);
			return;
		}
		stalled->first = record->next;
	}
}

static void take(struct picl *picl, uint64_t number, const struct picl_record *record)
{
	uint64_t node = (uint64_t)record->node;
	struct stalled *stalled = map_find(&picl->stalled, &node);
	struct buffer woken = {0};
	if (stalled) {
		record_at(picl, stalled->last)->next = number;
		stalled->last = number;
	} else if (!try_print(picl, record, &woken)) {
		*(struct stalled *)map_get(&picl->stalled, &node) = (struct stalled){node, number, number};
	}
	for (size_t i = 0; i < BUFFER_COUNT(&woken, uint64_t); i++)
		resume(picl, BUFFER_ITEMS(&woken, uint64_t)[i], &woken);
	buffer_free(&woken);
}

int picl_drain(struct picl *picl)
{
	for (; picl->taken < picl->count; picl->taken++) {
		const struct picl_record *record = record_at(picl, picl->taken);
		if (record->type == PICL_RESERVED)
			break;
		if (record->type != PICL_UNUSED)
			take(picl, picl->taken, record);
	}
	if (!picl->stalled.count)
		picl->records.first = picl->taken;
	return paged_status(&picl->records);
}

int picl_close(struct picl *picl, int result)
{
	if (result == 0 && picl->stalled.count) {
		const struct picl_record *record =
			record_at(picl, BUFFER_ITEMS(&picl->stalled.items, struct stalled)->first);
		result = fault(
			"ParaGraph needs each send before its receive, but the one that node %d receives at %.6f s "
			"waits on a cycle of receives",
			record->node, (double)record->time / SECOND);
	}
	paged_free(&picl->records);
	map_free(&picl->stalled);
	map_free(&picl->messages);
	return result;
}

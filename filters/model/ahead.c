#include "filters/model/ahead.h"

#include <stdlib.h>
#include <string.h>

#include "monitor/base/map.h"

struct result_slot {
	uint64_t key; /* the ticket, once it has ended; tickets count from 1 */
	char item[];
};

struct ahead {
	const struct ahead_source *source;
	void *context, *reading;
	char *ring;
	size_t slot_size, capacity;
	uint64_t begun, given, open, most_open;
	struct map late; /* of struct result_slot */
	bool scouting, scouted, exhausted, failed;
};

struct ahead *ahead_open(const struct ahead_source *source, void *context)
{
	struct ahead *ahead = allocate(1, sizeof *ahead);
	size_t slot_size = sizeof(struct result_slot) + source->item_size;
	*ahead = (struct ahead){source, context, source->open(context), .slot_size = slot_size,
				.late = {.key_size = sizeof(uint64_t), .item_size = slot_size}};
	return ahead;
}

static struct result_slot *slot_of(const struct ahead *ahead, uint64_t ticket)
{
	return (struct result_slot *)(ahead->ring + (ticket & (ahead->capacity - 1)) * ahead->slot_size);
}

static void double_ring(struct ahead *ahead)
{
	struct ahead old = *ahead;
	ahead->capacity = GREATER(2 * old.capacity, 2u);
	ahead->ring = allocate(ahead->capacity, ahead->slot_size);
	for (uint64_t ticket = ahead->given + 1; ticket <= ahead->begun; ticket++)
		memcpy(slot_of(ahead, ticket), slot_of(&old, ticket), ahead->slot_size);
	free(old.ring);
}

uint64_t ahead_begin(struct ahead *ahead)
{
	if (!ahead->scouting && ahead->begun - ahead->given == ahead->capacity)
		double_ring(ahead);
	ahead->open++;
	ahead->most_open = GREATER(ahead->most_open, ahead->open);
	return ++ahead->begun;
}

static bool overdue(const struct ahead *ahead, uint64_t ticket)
{
	return ahead->begun > ticket + ahead->source->patience + 2 * ahead->most_open;
}

void ahead_end(struct ahead *ahead, uint64_t ticket, const void *item)
{
	ahead->open--;
	if (ahead->scouting ? !overdue(ahead, ticket) : ticket <= ahead->given)
		return;
	struct result_slot *slot = ahead->scouting ? map_get(&ahead->late, &ticket) : slot_of(ahead, ticket);
	slot->key = ticket;
	memcpy(slot->item, item, ahead->source->item_size);
}

static void scout(struct ahead *ahead)
{
	struct ahead *second = ahead_open(ahead->source, ahead->context);
	second->scouting = ahead->scouted = true;
	while (second->source->step(second->reading, second))
		continue;
	struct map empty = ahead->late;
	ahead->late = second->late;
	second->late = empty;
	ahead->failed = ahead_close(second) < 0;
}

const void *ahead_next(struct ahead *ahead)
{
	for (uint64_t ticket = ahead->given + 1; !ahead->failed;) {
		struct result_slot *slot = ticket <= ahead->begun ? slot_of(ahead, ticket) : NULL;
		if (slot && slot->key != ticket)
			slot = ahead->scouted ? map_find(&ahead->late, &ticket) : NULL;
		if (slot) {
			ahead->given++;
			return slot->item;
		}
		if (ahead->exhausted)
			break;
		if (!ahead->scouted && overdue(ahead, ticket))
			scout(ahead);
		else
			ahead->exhausted = !ahead->source->step(ahead->reading, ahead);
	}
	return NULL;
}

void ahead_rest(struct ahead *ahead)
{
	ahead->source->rest(ahead->reading);
}

int ahead_close(struct ahead *ahead)
{
	int result = ahead->source->close(ahead->reading) < 0 || ahead->failed ? -1 : 0;
	map_free(&ahead->late);
	free(ahead->ring);
	free(ahead);
	return result;
}

#include "filters/replay/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "filters/replay/counterparts.h"

static uint64_t family_of(const struct activity_key *key, const struct map *counterparts)
{
	bool placed = key->use == USE_COMPUTING && !key->code.name && key->code.site;
	return placed ? hash_word(0, work_site(counterparts, key->code)) : 0;
}

struct works works_open(const struct graph *graph, const struct map *counterparts)
{
	size_t count = graph->activities.all.count;
	struct works works = {graph, MAP_OF(struct work), .of_activity = allocate(count, sizeof(size_t))};
	for (size_t i = 0; i < count; i++) {
		struct work *work = map_get(&works.all, &activity_at(&graph->activities, i)->likeness);
		work->activity = i;
		work->family = family_of(&activity_at(&graph->activities, i)->key, counterparts);
		works.of_activity[i] = (size_t)(work - work_at(&works, 0));
	}
	return works;
}

void works_close(struct works *works)
{
	map_free(&works->all);
	free(works->of_activity);
}

static void enter(struct ledger *ledger, struct ledger_entry entry)
{
	*(struct ledger_entry *)need(buffer_room(&ledger->entries, sizeof entry)) = entry;
	ledger->entries.length += sizeof entry;
}

static void enter_work(struct ledger *ledger, struct works *works, size_t activity, int64_t from, int64_t until)
{
	if (activity == ACTIVITY_IDLE || from >= until)
		return;
	struct work *work = work_at(works, works->of_activity[activity]);
	if (work->stamp != works->stamp) {
		work->stamp = works->stamp;
		work->entry = BUFFER_COUNT(&ledger->entries, struct ledger_entry);
		enter(ledger, (struct ledger_entry){LEDGER_WORK, .from = from, .until = until,
						    .work = works->of_activity[activity]});
	}
	struct ledger_entry *entry = BUFFER_ITEMS(&ledger->entries, struct ledger_entry) + work->entry;
	entry->from = LESSER(entry->from, from);
	entry->time = capped_sum(entry->time, until - from);
}

static struct ledger_entry need_entry(const struct record *need, int64_t from, int64_t until)
{
	return (struct ledger_entry){LEDGER_NEED,  need->use,	need->flags,
				     need->peer,   from,	until,
				     until - from, need->group, .key = tie_source(need)};
}

static bool is_meeting(const struct step *step, const struct record *tie)
{
	if (tie->type == RECORD_GIVE)
		return tie->claims;
	return tie->flags & TIE_CLAIMS ||
	       (tie->flags & TIE_TOGETHER && tie->given == step->point->since && step->point->flags & POINT_IN_CALL);
}

static void enter_step(struct ledger *ledger, struct works *works, const struct step *step, const struct wait *waits,
		       int count)
{
	const struct record *point = step->point;
	STEP_EACH (step, tie)
		if (tie->type == RECORD_GIVE && tie->claims)
			enter(ledger, (struct ledger_entry){LEDGER_GIVE, tie->use, tie->flags, tie->peer, point->time,
							    point->time, 0, tie->group, .key = tie->key,
							    .claims = tie->claims});
	if (point->flags & POINT_INITIALIZED)
		enter(ledger, (struct ledger_entry){LEDGER_NEED, .flags = TIE_EVERYONE, .peer = NONE,
						    .from = point->time, .until = point->time});
	works->stamp++;
	enter_work(ledger, works, (size_t)point->activity, count ? waits[count - 1].until : point->since, point->time);
	size_t length = ledger->entries.length;
	for (int i = count; i-- > 0;)
		enter(ledger, need_entry(waits[i].need, waits[i].from, waits[i].until));
	STEP_EACH (step, tie)
		if (tie->type == RECORD_NEED && is_meeting(step, tie) && (count < 1 || tie != waits[0].need) &&
		    (count < 2 || tie != waits[1].need))
			enter(ledger, need_entry(tie, tie->given, tie->given));
	works->stamp += ledger->entries.length > length;
}

static bool is_plain(const struct step *step)
{
	struct wait waits[2];
	STEP_EACH (step, tie)
		if (is_meeting(step, tie))
			return false;
	return !(step->point->flags & POINT_INITIALIZED) && (step->end == step->point + 1 || !step_waits(step, waits));
}

/* Enters the next step that meets another node, and the work before it up to the one after. */
bool ledger_read(struct ledger *ledger, struct works *works)
{
	if (ledger->ended)
		return false;
	struct wait waits[2];
	if (ledger->held.point)
		enter_step(ledger, works, &ledger->held, waits, step_waits(&ledger->held, waits));
	else
		works->stamp++;
	while (cursor_next(&ledger->cursor, &ledger->held)) {
		const struct record *point = ledger->held.point;
		if (!is_plain(&ledger->held))
			return true;
		enter_work(ledger, works, (size_t)point->activity, point->since, point->time);
	}
	const struct share *share = &works->graph->share;
	enter_work(ledger, works, ACTIVITY_ABSENT, share->trace->start, share->nodes[ledger->cursor.index].start);
	return ledger->ended = true;
}

void ledger_drop_first(struct ledger *ledger)
{
	size_t dropped = ++ledger->first * sizeof(struct ledger_entry);
	if (dropped * 2 < ledger->entries.length)
		return;
	memmove(ledger->entries.data, ledger->entries.data + dropped, ledger->entries.length - dropped);
	ledger->entries.length -= dropped;
	ledger->first = 0;
}

int ledger_close(struct ledger *ledger)
{
	buffer_free(&ledger->entries);
	return cursor_close(&ledger->cursor);
}

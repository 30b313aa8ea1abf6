#include "filters/replay/analysis/history.h"

#include <stdlib.h>
#include <string.h>

#include "filters/replay/analysis/counterparts.h"

/* Every track has a history, so only a small share of one may be unused: at its start, and at its end. */
enum { SLACK_SHARE = 4, GROWTH_MIN = 8 };

static uint64_t family_of(const struct activity_key *key, const struct map *counterparts)
{
	bool placed = use_is_work(key->use) && !key->code.name && key->code.site;
	return placed ? hash_word(0, work_site(counterparts, key->code)) : 0;
}

struct works works_open(const struct graph *graph, const struct map *counterparts)
{
	size_t count = graph->activities.all.count;
	struct works works = {graph, MAP_OF(struct work), .of_activity = allocate(count, sizeof(size_t))};
	for (size_t i = 0; i < count; i++) {
		struct work *work = map_get(&works.all, &activity_at(&graph->activities, i)->likeness);
		work->use = activity_at(&graph->activities, i)->key.use;
		work->code = activity_at(&graph->activities, i)->key.code;
		work->family = family_of(&activity_at(&graph->activities, i)->key, counterparts);
		works.of_activity[i] = work->number = (uint32_t)(work - work_at(&works, 0));
	}
	return works;
}

void works_close(struct works *works)
{
	map_free(&works->all);
	free(works->of_activity);
}

/* The caller writes the entry there. */
static inline struct history_entry *enter(struct history *history)
{
	const size_t size = sizeof(struct history_entry);
	struct buffer *entries = &history->entries;
	if (entries->length == entries->capacity) {
		entries->capacity += GREATER(entries->length / size / SLACK_SHARE, GROWTH_MIN) * size;
		entries->data = must_alloc(realloc(entries->data, entries->capacity));
	}
	entries->length += size;
	return (void *)(entries->data + entries->length - size);
}

static inline void enter_work(struct history *history, struct works *works, size_t activity, int64_t from,
			      int64_t until)
{
	if (activity == ACTIVITY_IDLE || from >= until)
		return;
	struct work *work = work_at(works, works->of_activity[activity]);
	if (work->stamp != works->stamp) {
		work->stamp = works->stamp;
		work->entry = BUFFER_COUNT(&history->entries, struct history_entry);
		*enter(history) = (struct history_entry){HISTORY_WORK, .from = from, .until = until,
							 .work = works->of_activity[activity]};
	}
	struct history_entry *entry = BUFFER_ITEMS(&history->entries, struct history_entry) + work->entry;
	entry->from = LESSER(entry->from, from);
	entry->time = capped_sum(entry->time, until - from);
}

static inline void enter_target(struct history *history, const struct record *target, int64_t from, int64_t until)
{
	*enter(history) = (struct history_entry){
		HISTORY_TARGET, .use = target->use,	   target->flags, target->peer, from, until, until - from,
		target->group,	.key = edge_source(target)};
}

static bool is_meeting(const struct step *step, const struct record *edge)
{
	if (edge->type == RECORD_SOURCE)
		return edge->claims;
	return edge->flags & EDGE_CLAIMS ||
	       (edge->flags & EDGE_TOGETHER && edge->given == step->point->since && step->point->flags & POINT_IN_CALL);
}

static bool tells_history(const void *context, const struct record *form)
{
	(void)context;
	if (form->type == RECORD_TARGET)
		return edge_held(form) || form->flags & EDGE_CLAIMS;
	return form->type == RECORD_POINT || (form->type == RECORD_SOURCE && (form->claims || form->flags & EDGE_DATA));
}

const struct sieve history_sieve = {tells_history, NULL};

static void enter_step(struct history *history, struct works *works, const struct step *step, const struct wait *waits,
		       int count)
{
	const struct record *point = step->point;
	STEP_EACH (step, edge)
		if (edge->type == RECORD_SOURCE && edge->claims)
			*enter(history) = (struct history_entry){
				HISTORY_SOURCE,	  .use = edge->use,	 edge->flags, edge->peer,
				point->time,	  point->time,		 0,	      edge->group,
				.key = edge->key, .claims = edge->claims};
	if (point->flags & POINT_INITIALIZED)
		*enter(history) = (struct history_entry){HISTORY_TARGET, .flags = EDGE_EVERYONE, .peer = NONE,
							 .from = point->time, .until = point->time};
	works->stamp++;
	enter_work(history, works, (size_t)point->activity, count ? waits[count - 1].until : point->since, point->time);
	size_t length = history->entries.length;
	for (int i = count; i-- > 0;)
		enter_target(history, waits[i].target, waits[i].from, waits[i].until);
	STEP_EACH (step, edge)
		if (edge->type == RECORD_TARGET && is_meeting(step, edge) && (count < 1 || edge != waits[0].target) &&
		    (count < 2 || edge != waits[1].target))
			enter_target(history, edge, edge->given, edge->given);
	works->stamp += history->entries.length > length;
}

static bool is_plain(const struct step *step)
{
	struct wait waits[2];
	STEP_EACH (step, edge)
		if (is_meeting(step, edge))
			return false;
	return !(step->point->flags & POINT_INITIALIZED) && (!step_has_edges(step) || !step_waits(step, waits));
}

/* Rather than grow, if enough has been dropped. One reading may enter any number, so it cannot wait until it is full.
 */
static void reuse_dropped(struct history *history)
{
	struct buffer *entries = &history->entries;
	size_t dropped = history->first * sizeof(struct history_entry);
	bool is_full = entries->capacity - entries->length < GROWTH_MIN * sizeof(struct history_entry);
	if (!dropped || dropped * (is_full ? SLACK_SHARE : 2) < entries->length)
		return;
	memmove(entries->data, entries->data + dropped, entries->length -= dropped);
	history->first = 0;
}

static inline void note_request(struct history_entry *wait, const struct step *step)
{
	STEP_EACH (step, edge)
		wait->asked |= edge->type == RECORD_SOURCE && edge->peer == wait->peer;
}

/* Enters the next step that meets another track, and the work before it up to the one after. */
bool history_read(struct history *history, struct works *works)
{
	if (history->ended)
		return false;
	struct wait waits[2];
	reuse_dropped(history);
	if (history->held.point)
		enter_step(history, works, &history->held, waits, step_waits(&history->held, waits));
	else
		works->stamp++;
	size_t entered = BUFFER_COUNT(&history->entries, struct history_entry);
	bool has_target = entered > history->first && history_end(history)[-1].kind == HISTORY_TARGET;
	while (cursor_next(&history->cursor, &history->held)) {
		const struct record *point = history->held.point;
		if (!is_plain(&history->held))
			return true;
		if (has_target)
			note_request(BUFFER_ITEMS(&history->entries, struct history_entry) + entered - 1,
				     &history->held);
		enter_work(history, works, (size_t)point->activity, point->since, point->time);
	}
	const struct partition *partition = &works->graph->partition;
	enter_work(history, works, ACTIVITY_ABSENT, partition->trace->start,
		   trace_node(partition->trace, track_at(partition, history->cursor.index)->node)->start);
	return history->ended = true;
}

/* It follows an entry of work, and is followed by the texts of its code. */
struct packed_work {
	uint64_t key, family;
	uint32_t use, lengths[3];
};

static void pack_work(const struct work *work, struct buffer *bytes)
{
	const struct word *words[] = {work->code.name, work->code.site, work->code.after};
	struct packed_work head = {work->key, work->family, .use = work->use};
	for (size_t i = 0; i < COUNT(words); i++)
		head.lengths[i] = words[i] ? (uint32_t)words[i]->length : 0;
	*BUFFER_PUSH(bytes, struct packed_work) = head;
	for (size_t i = 0; i < COUNT(words); i++)
		memcpy(must_alloc(buffer_extend(bytes, padded(head.lengths[i]))), word_text(words[i]), head.lengths[i]);
}

/* Returns what follows it. */
static const char *unpack_work(struct works *works, const struct packed_work *head, size_t *number)
{
	size_t known = works->all.count;
	struct work *work = map_get(&works->all, &head->key);
	const struct word **words[] = {&work->code.name, &work->code.site, &work->code.after};
	const char *text = (const char *)(head + 1);
	for (size_t i = 0; i < COUNT(words); text += padded(head->lengths[i++]))
		if (works->all.count > known)
			*words[i] = word_intern(text, head->lengths[i]);
	work->use = head->use;
	work->family = head->family;
	*number = work->number = (uint32_t)(work - work_at(works, 0));
	return text;
}

void history_pack(struct history *history, struct works *works, size_t count, struct buffer *bytes)
{
	for (size_t place = 0; place < count; place++) {
		const struct history_entry *entry = history_at(history, works, place);
		*BUFFER_PUSH(bytes, struct history_entry) = *entry;
		if (entry->kind == HISTORY_WORK)
			pack_work(work_at(works, entry->work), bytes);
	}
}

void history_unpack(struct history *history, struct works *works, size_t count, const void *bytes)
{
	history->entries.length = history->first = 0;
	history->ended = true;
	while (count--) {
		struct history_entry entry = *(const struct history_entry *)bytes;
		bytes = (const struct history_entry *)bytes + 1;
		if (entry.kind == HISTORY_WORK)
			bytes = unpack_work(works, bytes, &entry.work);
		*enter(history) = entry;
	}
}

int history_close(struct history *history)
{
	buffer_free(&history->entries);
	return cursor_close(&history->cursor);
}

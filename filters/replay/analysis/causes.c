/* Traces waits to their causes, from the run's end backward. A track that waited sends the late track a claim. The
 * late track settles all claims on a point before it goes on, and its own waits then claim their share too.
 *
 * All members of a collective claim from one track. So a rank with many such claims keeps them, as a batch, and only
 * gives notice. The late track lends it a copy of its history, and gets back what its waits were passed. */
#include <stdlib.h>
#include <string.h>

#include "filters/replay/analysis/claims.h"
#include "filters/replay/analysis/passes.h"
#include "filters/replay/engine/scheduler.h"

enum { CLAIMS_WORTH_A_LOAN = 16 };

struct claim_batch {
	struct late_point key;
	int64_t count, met; /* the earliest */
	struct buffer claims;
};

/* The claims on a point of one of this rank's tracks. */
struct pile {
	struct late_point key;
	int64_t count;
	int64_t wanted; /* once the track is blocked on it */
	struct buffer claims;
	struct buffer notices; /* of struct loan */
	size_t lent;	       /* copies of the history that have not come back */
};

struct loan {
	enum { CLAIM, NOTICE, HISTORY, PASSED } packet;
	int32_t rank; /* that keeps the batch */
	struct late_point on;
	int64_t count, met; /* as in the batch */
	size_t entries;
	int64_t rest[]; /* the entries, or what was passed to each */
};

struct inquiry {
	const struct partition *partition;
	struct scheduler *scheduler;
	struct accounts accounts;
	struct history *histories, borrowed;
	struct map piles;
	struct map growing, kept; /* batches: since packets last left, and those of which it has given notice */
	struct buffer packet;
};

static void add_claims(struct buffer *claims, const void *bytes, size_t length)
{
	buffer_add(claims, bytes, length);
	must_alloc(claims->failed ? NULL : claims);
}

static void send_claim(struct inquiry *inquiry, const struct claim *claim)
{
	scheduler_send(inquiry->scheduler, track_owner(inquiry->partition, (int32_t)claim->on.track), claim,
		       claim_size(claim));
}

static void claim_wait(struct inquiry *inquiry, size_t index, bool in_meeting)
{
	const struct claim *claim =
		claim_make(&inquiry->accounts, &inquiry->histories[index], track_at(inquiry->partition, index)->node);
	if (!claim)
		return;
	if (!in_meeting || inquiry->partition->group->size == 1) {
		send_claim(inquiry, claim);
		return;
	}
	struct claim_batch *batch = map_get(&inquiry->growing, &claim->on);
	batch->met = batch->count++ ? LESSER(batch->met, claim->met) : claim->met;
	add_claims(&batch->claims, claim, claim_size(claim));
}

static void give_notice(struct inquiry *inquiry, const struct claim_batch *batch)
{
	const struct partition *partition = inquiry->partition;
	add_claims(&((struct claim_batch *)map_get(&inquiry->kept, &batch->key))->claims, batch->claims.data,
		   batch->claims.length);
	struct loan notice = {NOTICE, partition->group->rank, batch->key, batch->count, .met = batch->met};
	scheduler_send(inquiry->scheduler, track_owner(partition, (int32_t)batch->key.track), &notice, sizeof notice);
}

static void release_batches(void *context)
{
	struct inquiry *inquiry = context;
	MAP_EACH (&inquiry->growing, struct claim_batch, batch) {
		if (batch->count >= CLAIMS_WORTH_A_LOAN)
			give_notice(inquiry, batch);
		else
			CLAIMS_EACH (&batch->claims, claim)
				send_claim(inquiry, claim);
		buffer_free(&batch->claims);
	}
	map_free(&inquiry->growing);
}

static size_t index_of(const struct inquiry *inquiry, const struct pile *pile)
{
	return (size_t)pile->key.track - inquiry->partition->first;
}

static void count_claims(struct inquiry *inquiry, struct pile *pile, int64_t count)
{
	if ((pile->count += count) >= pile->wanted && pile->wanted)
		scheduler_wake(inquiry->scheduler, index_of(inquiry, pile));
}

static void take_claim(struct inquiry *inquiry, const struct claim *claim)
{
	struct pile *pile = MAP_GET(&inquiry->piles, struct pile, &claim->on);
	if (claim->cost)
		add_claims(&pile->claims, claim, claim_size(claim));
	count_claims(inquiry, pile, 1);
}

static void take_notice(struct inquiry *inquiry, const struct loan *notice)
{
	struct pile *pile = map_get(&inquiry->piles, &notice->on);
	*BUFFER_PUSH(&pile->notices, struct loan) = *notice;
	count_claims(inquiry, pile, notice->count);
}

static struct loan *begin_packet(struct inquiry *inquiry, const struct loan *head)
{
	inquiry->packet.length = 0;
	return memcpy(BUFFER_PUSH(&inquiry->packet, struct loan), head, sizeof *head);
}

static int by_rank(const void *left, const void *right)
{
	const struct loan *a = left, *b = right;
	return ORDER(a->rank, b->rank);
}

/* Once to each rank, however many notices it gave. Its own rank waits its turn, so that all settle at one time. */
static void lend_history(struct inquiry *inquiry, struct pile *pile, struct history *history)
{
	int64_t met = INT64_MAX;
	BUFFER_EACH (&pile->notices, struct loan, notice)
		met = LESSER(met, notice->met);
	size_t entries = entries_deciding(&inquiry->accounts, history, met);
	begin_packet(inquiry, &(struct loan){HISTORY, .on = pile->key, .entries = entries});
	history_pack(history, &inquiry->accounts.works, entries, &inquiry->packet);
	BUFFER_SORT(&pile->notices, struct loan, by_rank);
	int latest = NONE;
	BUFFER_EACH (&pile->notices, struct loan, notice)
		if (notice->rank != latest) {
			scheduler_post(inquiry->scheduler, latest = notice->rank, inquiry->packet.data,
				       inquiry->packet.length);
			pile->lent++;
		}
	buffer_free(&pile->notices);
}

static void settle_batch(struct inquiry *inquiry, const struct loan *loan)
{
	struct claim_batch *batch = map_find(&inquiry->kept, &loan->on);
	history_unpack(&inquiry->borrowed, &inquiry->accounts.works, loan->entries, loan->rest);
	BUFFER_EACH (&inquiry->borrowed.entries, struct history_entry, entry)
		entry->passed = 0;
	CLAIMS_EACH (&batch->claims, claim)
		if (claim->cost)
			claim_settle(&inquiry->accounts, &inquiry->borrowed, claim);
	buffer_free(&batch->claims);
	map_remove(&inquiry->kept, batch);
	begin_packet(inquiry, loan)->packet = PASSED;
	BUFFER_EACH (&inquiry->borrowed.entries, struct history_entry, entry)
		*BUFFER_PUSH(&inquiry->packet, int64_t) = entry->passed;
	scheduler_send(inquiry->scheduler, track_owner(inquiry->partition, (int32_t)loan->on.track),
		       inquiry->packet.data, inquiry->packet.length);
}

static void take_passed(struct inquiry *inquiry, const struct loan *loan)
{
	struct pile *pile = map_find(&inquiry->piles, &loan->on);
	struct history_entry *entries =
		history_at(&inquiry->histories[index_of(inquiry, pile)], &inquiry->accounts.works, 0);
	for (size_t i = 0; i < loan->entries; i++)
		if (loan->rest[i])
			entries[i].passed = capped_sum(entries[i].passed, loan->rest[i]);
	if (--pile->lent == 0)
		scheduler_wake(inquiry->scheduler, index_of(inquiry, pile));
}

static void receive(void *context, const void *packet)
{
	int type;
	memcpy(&type, packet, sizeof type);
	if (type == CLAIM)
		take_claim(context, packet);
	else if (type == NOTICE)
		take_notice(context, packet);
	else if (type == HISTORY)
		settle_batch(context, packet);
	else
		take_passed(context, packet);
}

/* False if some claims have yet to come, or to be settled elsewhere. */
static bool settle_source(struct inquiry *inquiry, size_t index, const struct history_entry *source)
{
	struct late_point point = {source->key, (int64_t)(inquiry->partition->first + index)};
	struct pile *pile = MAP_GET(&inquiry->piles, struct pile, &point);
	pile->wanted = source->claims;
	if (pile->count < pile->wanted)
		return false;
	if (pile->notices.length)
		lend_history(inquiry, pile, &inquiry->histories[index]);
	if (pile->lent)
		return false;
	CLAIMS_EACH (&pile->claims, claim)
		claim_settle(&inquiry->accounts, &inquiry->histories[index], claim);
	buffer_free(&pile->claims);
	MAP_REMOVE(&inquiry->piles, pile);
	return true;
}

static enum outcome look_back(void *context, struct turn *turn)
{
	struct inquiry *inquiry = context;
	struct history *history = &inquiry->histories[turn->index];
	history_fetch(&inquiry->histories[turn->next]);
	for (; turn->steps > 0; turn->steps--, history_drop_first(history)) {
		const struct history_entry *entry = history_at(history, &inquiry->accounts.works, 0);
		if (!entry)
			return history_close(history) < 0 ? TURN_FAILED : TURN_DONE;
		turn->clock = GREATER(turn->clock, -entry->until);
		if (entry->kind == HISTORY_TARGET)
			claim_wait(inquiry, turn->index, !(entry->flags & EDGE_DIRECT));
		else if (entry->kind == HISTORY_SOURCE && !settle_source(inquiry, turn->index, entry))
			return TURN_BLOCKED;
	}
	return TURN_OVER;
}

/* Claims that come after this stay in their pile or batch to the end. */
static void give_up(void *context, size_t index)
{
	struct inquiry *inquiry = context;
	history_at(&inquiry->histories[index], &inquiry->accounts.works, 0)->claims = 0;
}

static void write_off(struct inquiry *inquiry, struct buffer *claims)
{
	CLAIMS_EACH (claims, claim)
		claim_write_off(&inquiry->accounts, claim);
	buffer_free(claims);
}

static void close_batches(struct inquiry *inquiry, struct map *batches)
{
	MAP_EACH (batches, struct claim_batch, batch)
		write_off(inquiry, &batch->claims);
	map_free(batches);
}

static void inquiry_close(struct inquiry *inquiry)
{
	MAP_EACH (&inquiry->piles, struct pile, pile) {
		write_off(inquiry, &pile->claims);
		buffer_free(&pile->notices);
	}
	map_free(&inquiry->piles);
	close_batches(inquiry, &inquiry->growing);
	close_batches(inquiry, &inquiry->kept);
	for (size_t i = 0; i < inquiry->partition->count; i++)
		history_close(&inquiry->histories[i]);
	history_close(&inquiry->borrowed);
	free(inquiry->histories);
	buffer_free(&inquiry->packet);
	accounts_close(&inquiry->accounts);
	scheduler_close(inquiry->scheduler);
}

int causes_pass(const struct graph *graph, const struct map *counterparts, struct map *rows)
{
	const struct partition *partition = &graph->partition;
	struct inquiry inquiry = {partition,
				  .accounts = accounts_open(graph, counterparts, rows),
				  .histories = allocate(partition->count, sizeof *inquiry.histories),
				  .piles = MAP_OF(struct pile),
				  .growing = MAP_OF(struct claim_batch),
				  .kept = MAP_OF(struct claim_batch)};
	inquiry.scheduler = scheduler_open(
		partition, (struct pass){look_back, receive, give_up, .release = release_batches, .context = &inquiry});
	for (size_t i = 0; i < partition->count; i++)
		inquiry.histories[i].cursor = cursor_open(graph->tapes, i, BACKWARD, &history_sieve);
	int result = scheduler_run(inquiry.scheduler);
	inquiry_close(&inquiry);
	return result;
}

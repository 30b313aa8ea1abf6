/* Brings the parts of a meeting together. A rank keeps its own, as a batch, and only their sums go to the meeting's
 * home and back. Only the parts of a scan go there themselves, and those whose sum shows that they were relayed. */
#include <stdlib.h>

#include "filters/replay/graph/meeting.h"

struct part_batch {
	uint64_t key;
	struct buffer parts;
};

/* Where a batch waits, once its sum has left. */
struct batch_place {
	int64_t rank;
	uint64_t number;
};

/* At its home. */
struct meeting {
	uint64_t key;
	struct meeting_sum sum;
	struct meeting_tally tally;
	struct buffer batches; /* of struct batch_place */
	size_t tallies;
};

struct meetings {
	struct map growing, gathered; /* batches, by the meeting's key: of its own parts, and of all ranks' */
	struct map waiting;	      /* batches, by number */
	struct map open;	      /* meetings, by key */
	struct map closing;	      /* those that are whole, by number. A further part of one would open another. */
	uint64_t numbers;
};

struct sums_packet {
	enum packet_type packet;
	enum sums_stage { BATCH_SUM, WHOLE_SUM, BATCH_TALLY, WHOLE_TALLY, PARTS_WANTED } stage;
	struct batch_place batch;
	uint64_t meeting; /* its number */
	struct meeting_sum sum;
	struct meeting_tally tally;
};

void meetings_open(struct builder *builder)
{
	builder->meetings = allocate(1, sizeof *builder->meetings);
	*builder->meetings =
		(struct meetings){MAP_OF(struct part_batch), MAP_OF(struct part_batch), MAP_OF(struct part_batch),
				  MAP_OF(struct meeting), .closing = MAP_OF(struct meeting)};
}

static void free_batches(struct map *batches)
{
	MAP_EACH (batches, struct part_batch, batch)
		buffer_free(&batch->parts);
	map_free(batches);
}

static void free_meetings(struct map *meetings)
{
	MAP_EACH (meetings, struct meeting, meeting)
		buffer_free(&meeting->batches);
	map_free(meetings);
}

void meetings_close(struct builder *builder)
{
	struct meetings *meetings = builder->meetings;
	free_batches(&meetings->growing);
	free_batches(&meetings->gathered);
	free_batches(&meetings->waiting);
	free_meetings(&meetings->open);
	free_meetings(&meetings->closing);
	free(meetings);
}

static void count_parts(struct builder *builder, const struct meeting_sum *sum, bool whole)
{
	struct coverage *coverage = &builder->graph->coverage;
	if (sum->like.use != USE_SETUP)
		*(whole ? &coverage->collectives : &coverage->lone_collectives) += sum->count;
}

/* For a batch that has all the parts there are. */
static void fill_here(struct builder *builder, struct buffer *parts, bool whole)
{
	struct meeting_sum sum = meeting_sum_of(parts);
	count_parts(builder, &sum, whole);
	if (meeting_is_relayed(&sum))
		meeting_fill_relays(builder, parts, &sum);
	if (sum.like.use == WAIT_EARLY_SCAN) {
		meeting_fill_scan(builder, parts);
	} else {
		struct meeting_tally tally = meeting_fill_targets(builder, parts, &sum);
		meeting_fill_sources(builder, parts, &sum, &tally);
	}
}

static void drop_batch(struct map *batches, struct part_batch *batch)
{
	buffer_free(&batch->parts);
	map_remove(batches, batch);
}

static void add_to_batch(struct builder *builder, struct map *batches, const struct meeting_part *part)
{
	struct part_batch *batch = map_get(batches, &part->key);
	*BUFFER_PUSH(&batch->parts, struct meeting_part) = *part;
	if (BUFFER_COUNT(&batch->parts, struct meeting_part) >= (size_t)part->members) {
		fill_here(builder, &batch->parts, true);
		drop_batch(batches, batch);
	}
}

static int home_of(const struct builder *builder, const struct meeting_part *part)
{
	return partition_home(&builder->graph->partition, part->key);
}

void meetings_add(struct builder *builder, const struct meeting_part *part)
{
	if (part->use == WAIT_EARLY_SCAN)
		scheduler_send(builder->scheduler, home_of(builder, part), part, sizeof *part);
	else
		add_to_batch(builder, &builder->meetings->growing, part);
}

static void tell_home(struct builder *builder, const struct sums_packet *packet)
{
	scheduler_post(builder->scheduler, home_of(builder, &packet->sum.like), packet, sizeof *packet);
}

void meetings_release(struct builder *builder)
{
	struct meetings *meetings = builder->meetings;
	MAP_EACH (&meetings->growing, struct part_batch, batch) {
		struct batch_place place = {builder->graph->partition.group->rank, ++meetings->numbers};
		((struct part_batch *)map_get(&meetings->waiting, &place.number))->parts = batch->parts;
		tell_home(builder,
			  &(struct sums_packet){PACKET_SUMS, BATCH_SUM, place, .sum = meeting_sum_of(&batch->parts)});
	}
	map_free(&meetings->growing);
}

static void tell_batches(struct builder *builder, const struct meeting *meeting, enum sums_stage stage)
{
	struct sums_packet packet = {PACKET_SUMS, stage, .meeting = meeting->key, .sum = meeting->sum,
				     .tally = meeting->tally};
	BUFFER_EACH (&meeting->batches, struct batch_place, place) {
		packet.batch = *place;
		scheduler_post(builder->scheduler, (int)place->rank, &packet, sizeof packet);
	}
}

/* The caller removes it from the open ones. */
static void begin_closing(struct builder *builder, struct meeting meeting, bool whole)
{
	count_parts(builder, &meeting.sum, whole);
	meeting.key = ++builder->meetings->numbers;
	*(struct meeting *)map_get(&builder->meetings->closing, &meeting.key) = meeting;
	tell_batches(builder, &meeting, WHOLE_SUM);
}

static void take_sum(struct builder *builder, const struct sums_packet *packet)
{
	struct meeting *meeting = map_get(&builder->meetings->open, &packet->sum.like.key);
	meeting_sum_join(&meeting->sum, &packet->sum);
	*BUFFER_PUSH(&meeting->batches, struct batch_place) = packet->batch;
	if (meeting->sum.count < packet->sum.like.members)
		return;
	if (meeting_is_relayed(&meeting->sum)) {
		tell_batches(builder, meeting, PARTS_WANTED);
		buffer_free(&meeting->batches);
	} else {
		begin_closing(builder, *meeting, true);
	}
	map_remove(&builder->meetings->open, meeting);
}

static void take_tally(struct builder *builder, const struct sums_packet *packet)
{
	struct meeting *meeting = map_find(&builder->meetings->closing, &packet->meeting);
	meeting_tally_join(&meeting->tally, &packet->tally, &meeting->sum);
	if (++meeting->tallies == BUFFER_COUNT(&meeting->batches, struct batch_place)) {
		tell_batches(builder, meeting, WHOLE_TALLY);
		buffer_free(&meeting->batches);
		map_remove(&builder->meetings->closing, meeting);
	}
}

static void fill_batch(struct builder *builder, struct sums_packet packet)
{
	struct part_batch *batch = map_find(&builder->meetings->waiting, &packet.batch.number);
	if (packet.stage == WHOLE_SUM) {
		packet.stage = BATCH_TALLY;
		packet.tally = meeting_fill_targets(builder, &batch->parts, &packet.sum);
		tell_home(builder, &packet);
		return;
	}
	if (packet.stage == WHOLE_TALLY)
		meeting_fill_sources(builder, &batch->parts, &packet.sum, &packet.tally);
	else
		BUFFER_EACH (&batch->parts, struct meeting_part, part)
			scheduler_send(builder->scheduler, home_of(builder, part), part, sizeof *part);
	drop_batch(&builder->meetings->waiting, batch);
}

void meetings_receive(struct builder *builder, const void *bytes)
{
	const struct sums_packet *packet = bytes;
	if (*(const enum packet_type *)bytes == PACKET_PART)
		add_to_batch(builder, &builder->meetings->gathered, bytes);
	else if (packet->stage == BATCH_SUM)
		take_sum(builder, packet);
	else if (packet->stage == BATCH_TALLY)
		take_tally(builder, packet);
	else
		fill_batch(builder, *packet);
}

/* Batches are still growing only in a group of one. */
void meetings_finish(struct builder *builder)
{
	struct meetings *meetings = builder->meetings;
	MAP_EACH (&meetings->growing, struct part_batch, batch)
		fill_here(builder, &batch->parts, false);
	MAP_EACH (&meetings->gathered, struct part_batch, batch)
		fill_here(builder, &batch->parts, false);
	MAP_EACH (&meetings->open, struct meeting, meeting)
		begin_closing(builder, *meeting, false);
	map_free(&meetings->open);
}

#include <stdlib.h>

#include "filters/replay/graph/meeting.h"

static bool is_later(struct latest_end end, struct latest_end latest)
{
	return end.end.blank && (!latest.end.blank || end.end.time > latest.end.time ||
				 (end.end.time == latest.end.time && end.node < latest.node));
}

static struct latest_end source_of(const struct meeting_part *part)
{
	return (struct latest_end){part->source, part->node};
}

static void keep_later(struct latest_end *latest, struct latest_end end)
{
	if (is_later(end, *latest))
		*latest = end;
}

struct meeting_sum meeting_sum_of(const struct buffer *parts)
{
	struct meeting_sum sum = {*BUFFER_ITEMS(parts, struct meeting_part), .strict = true, .all_blocked = true,
				  .first_target = INT64_MAX, .first_stalled = INT64_MAX};
	BUFFER_EACH (parts, struct meeting_part, part) {
		sum.count++;
		sum.bytes = GREATER(sum.bytes, part->bytes);
		sum.sources += part->source.blank != NULL;
		sum.strict &= part->strict;
		sum.all_blocked &= part->blocking && part->target.blank;
		sum.first_target = LESSER(sum.first_target, part->target.time);
		sum.first_stalled =
			part_has_stalled(part) ? LESSER(sum.first_stalled, part->held.time) : sum.first_stalled;
		keep_later(&sum.source, source_of(part));
		for (int i = 0; i < OUTSIDERS; i++) {
			keep_later(&sum.outside[i], (struct latest_end){part->outside[i], part->node});
			sum.last_come = GREATER(sum.last_come, part->comes[i].time);
		}
	}
	return sum;
}

void meeting_sum_join(struct meeting_sum *sum, const struct meeting_sum *other)
{
	if (!sum->count) {
		*sum = *other;
		return;
	}
	sum->count += other->count;
	sum->bytes = GREATER(sum->bytes, other->bytes);
	sum->sources += other->sources;
	sum->strict &= other->strict;
	sum->all_blocked &= other->all_blocked;
	sum->first_target = LESSER(sum->first_target, other->first_target);
	sum->first_stalled = LESSER(sum->first_stalled, other->first_stalled);
	sum->last_come = GREATER(sum->last_come, other->last_come);
	keep_later(&sum->source, other->source);
	for (int i = 0; i < OUTSIDERS; i++)
		keep_later(&sum->outside[i], other->outside[i]);
}

/* The edge that all members share, with what the usual algorithm moves in turn. */
static struct record common_edge(const struct meeting_sum *sum)
{
	const struct meeting_part *like = &sum->like;
	int64_t rounds = 0, others = sum->count - 1;
	while (others >> rounds)
		rounds++;
	struct record edge = {.use = like->use, .key = like->key, .group = like->group, .hops = (int32_t)rounds};
	if (like->algorithm == ALGORITHM_TREE)
		edge.bytes = LESSER(sum->bytes, TIME_MAX / 64) * rounds;
	else
		edge.bytes = time_share(sum->bytes, others, others + 1);
	if (like->algorithm == ALGORITHM_PAIRWISE)
		edge.hops = (int32_t)others;
	if (like->use == USE_SETUP || like->use == WAIT_FINALIZE)
		edge.hops = 0;
	edge.flags = (like->together ? EDGE_TOGETHER : 0) | (sum->strict ? EDGE_CERTAIN : 0) |
		     (like->use == USE_SETUP ? EDGE_STARTS : 0);
	return edge;
}

/* Whether a target at this time keeps its edge. Only the clocks can end a strict meeting before its latest source. */
static bool holds(int64_t time, const struct end *latest, bool strict)
{
	return latest->blank && (latest->time <= time || strict);
}

static void check_target(struct builder *builder, struct end *target, const struct end *latest, bool strict)
{
	if (!target->blank)
		return;
	if (holds(target->time, latest, strict)) {
		builder->graph->coverage.backward += latest->time > target->time;
		return;
	}
	end_fill(builder, target, NULL);
	target->blank = NULL;
}

static struct record edge_from_latest(const struct builder *builder, const struct meeting_sum *sum)
{
	const struct end *latest = &sum->source.end;
	struct record edge = common_edge(sum);
	if (sum->like.together && (size_t)sum->count == builder->graph->partition.trace->node_count &&
	    sum->all_blocked && holds(sum->first_target, latest, sum->strict))
		edge.flags |= EDGE_EVERYONE;
	edge.partners = sum->sources;
	edge.peer = latest->blank ? end_track(latest) : NONE;
	edge.given = latest->time;
	return edge;
}

/* An algorithm may hold members until an outsider comes, though their results do not depend on it. The latest of each
 * kind makes an edge, whose key lies below the meeting's. */
static struct record outside_edge(const struct meeting_sum *sum, enum outsider kind)
{
	return (struct record){
		.use = sum->like.use, .peer = NONE, .key = sum->like.key - 1 - kind, .group = sum->like.group};
}

/* For a member that had all else from `ready` on. False if no outsider has held it. */
static bool fill_held(struct builder *builder, const struct meeting_part *part, int64_t ready,
		      const struct meeting_sum *sum, struct meeting_tally *tally)
{
	for (enum outsider kind = 0; kind < OUTSIDERS; kind++) {
		const struct end *outsider = &sum->outside[kind].end;
		bool source_came_after =
			outsider->time <= sum->source.end.time && sum->source.end.time <= part->held.time;
		if (!held_until(&part->held, ready, outsider) ||
		    (source_came_after && sum->like.use != WAIT_EARLY_SCAN))
			continue;
		struct record edge = outside_edge(sum, kind);
		edge.peer = end_track(outsider);
		edge.given = outsider->time;
		edge.partners = 1;
		target_fill(builder, &part->held, &edge, &tally->outside[kind]);
		return true;
	}
	return false;
}

static void fill_outside(struct builder *builder, const struct meeting_part *part, const struct meeting_sum *sum,
			 const struct meeting_tally *tally)
{
	for (enum outsider kind = 0; kind < OUTSIDERS; kind++) {
		end_fill(builder, &part->comes[kind], NULL);
		if (!part->outside[kind].blank)
			continue;
		struct record edge = outside_edge(sum, kind);
		edge.type = RECORD_SOURCE;
		edge.partners = tally->outside[kind].partners;
		edge.claims = tally->outside[kind].claims;
		bool is_latest = part->outside[kind].blank == sum->outside[kind].end.blank;
		end_fill(builder, &part->outside[kind], is_latest && edge.partners ? &edge : NULL);
	}
}

struct meeting_tally meeting_fill_targets(struct builder *builder, struct buffer *parts, const struct meeting_sum *sum)
{
	struct record edge = edge_from_latest(builder, sum);
	struct meeting_tally tally = {0};
	BUFFER_EACH (parts, struct meeting_part, part) {
		check_target(builder, &part->early, &sum->source.end, sum->strict);
		check_target(builder, &part->target, &sum->source.end, sum->strict);
		target_fill(builder, &part->early, &edge, &tally.sources);
		target_fill(builder, &part->target, &edge, &tally.sources);
	}
	BUFFER_EACH (parts, struct meeting_part, part) {
		int64_t ready = part->target.blank ? sum->source.end.time : 0;
		if (!part->held.blank || fill_held(builder, part, ready, sum, &tally))
			continue;
		if (held_until(&part->held, ready, &sum->source.end))
			target_fill(builder, &part->held, &edge, &tally.sources);
		else
			end_fill(builder, &part->held, NULL);
	}
	return tally;
}

/* As in target_fill, the peer is another track than the latest source's, if there is one. */
void meeting_tally_join(struct meeting_tally *tally, const struct meeting_tally *other, const struct meeting_sum *sum)
{
	if (other->sources.partners && (!tally->sources.partners || other->sources.peer != end_track(&sum->source.end)))
		tally->sources.peer = other->sources.peer;
	tally->sources.partners += other->sources.partners;
	tally->sources.claims += other->sources.claims;
	for (int i = 0; i < OUTSIDERS; i++) {
		tally->outside[i].partners += other->outside[i].partners;
		tally->outside[i].claims += other->outside[i].claims;
	}
}

void meeting_fill_sources(struct builder *builder, const struct buffer *parts, const struct meeting_sum *sum,
			  const struct meeting_tally *tally)
{
	struct record edge = edge_from_latest(builder, sum);
	edge.type = RECORD_SOURCE;
	edge.partners = tally->sources.partners;
	edge.peer = sum->count == 2 ? tally->sources.peer : NONE;
	BUFFER_EACH (parts, struct meeting_part, part) {
		edge.claims = part->source.blank == sum->source.end.blank ? tally->sources.claims : 0;
		end_fill(builder, &part->source, edge.partners ? &edge : NULL);
		fill_outside(builder, part, sum, tally);
	}
}

static int by_rank(const void *left, const void *right)
{
	const struct meeting_part *a = left, *b = right;
	return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->node, b->node);
}

/* Keeps the members that can be links of the chain. */
static void choose_links(struct builder *builder, struct buffer *parts, bool strict)
{
	struct meeting_part *kept = BUFFER_ITEMS(parts, struct meeting_part);
	struct latest_end latest = {0};
	BUFFER_EACH (parts, struct meeting_part, part) {
		struct latest_end with_own = latest;
		keep_later(&with_own, source_of(part));
		check_target(builder, &part->target, &with_own.end, strict);
		if (part->target.blank && part->source.blank) {
			latest = with_own;
			part->strict = strict;
			*kept++ = *part;
		} else {
			end_fill(builder, &part->target, NULL);
			end_fill(builder, &part->source, NULL);
		}
	}
	parts->length = (size_t)((char *)kept - parts->data);
}

/* To the ranks below it, each member is an outsider. */
static void fill_scan_held(struct builder *builder, const struct buffer *parts)
{
	const struct meeting_sum sum = meeting_sum_of(parts);
	struct meeting_tally tally = {0};
	int64_t ready = 0;
	BUFFER_EACH (parts, struct meeting_part, part)
		if (!fill_held(builder, part, ready = GREATER(ready, part->source.time), &sum, &tally))
			end_fill(builder, &part->held, NULL);
	BUFFER_EACH (parts, struct meeting_part, part)
		fill_outside(builder, part, &sum, &tally);
}

void meeting_fill_scan(struct builder *builder, struct buffer *all)
{
	BUFFER_SORT(all, struct meeting_part, by_rank);
	fill_scan_held(builder, all);
	choose_links(builder, all, meeting_sum_of(all).strict);
	if (!all->length)
		return;
	const struct meeting_part *parts = BUFFER_ITEMS(all, struct meeting_part);
	const struct meeting_sum sum = meeting_sum_of(all);
	const struct record common = common_edge(&sum);
	size_t count = (size_t)sum.count;
	struct record *sources = allocate(count, sizeof *sources);
	for (size_t i = 0, latest = 0; i < count; i++) {
		latest = is_later(source_of(&parts[i]), source_of(&parts[latest])) ? i : latest;
		struct record edge = common;
		edge.key += i;
		edge.flags |= (i ? EDGE_HAS_PREVIOUS : 0) | (i + 1 < count ? EDGE_HAS_NEXT : 0);
		sources[i] = edge;
		edge.partners = 1;
		edge.peer = end_track(&parts[latest].source);
		edge.given = parts[latest].source.time;
		edge.key_step = (int64_t)latest - (int64_t)i;
		target_fill(builder, &parts[i].target, &edge, &sources[latest]);
	}
	for (size_t i = 0; i < count; i++) {
		sources[i].type = RECORD_SOURCE;
		sources[i].peer = NONE;
		sources[i].partners = 1;
		end_fill(builder, &parts[i].source, &sources[i]);
	}
	free(sources);
}

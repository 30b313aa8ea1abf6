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
				  .first_target = INT64_MAX};
	BUFFER_EACH (parts, struct meeting_part, part) {
		sum.count++;
		sum.bytes = GREATER(sum.bytes, part->bytes);
		sum.sources += part->source.blank != NULL;
		sum.strict &= part->strict;
		sum.all_blocked &= part->blocking && part->target.blank;
		sum.first_target = LESSER(sum.first_target, part->target.time);
		keep_later(&sum.source, source_of(part));
		keep_later(&sum.entered, (struct latest_end){part->entered, part->node});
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
	keep_later(&sum->source, other->source);
	keep_later(&sum->entered, other->entered);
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

/* An algorithm may hold members until the last one has entered, though their results do not depend on it. If that one
 * has no source, it is the outsider, and its entry makes an edge with the next key. */
static const struct end *outsider_of(const struct meeting_sum *sum)
{
	return sum->entered.end.blank && sum->entered.end.time > sum->source.end.time ? &sum->entered.end : NULL;
}

static void fill_held(struct builder *builder, const struct buffer *parts, const struct meeting_sum *sum,
		      struct record edge, struct meeting_tally *tally)
{
	const struct end *outsider = outsider_of(sum), *latest = &sum->source.end;
	if (outsider)
		edge = (struct record){.use = edge.use,
				       .peer = end_track(outsider),
				       .key = edge.key + 1,
				       .given = outsider->time,
				       .partners = 1,
				       .group = edge.group};
	BUFFER_EACH (parts, struct meeting_part, part)
		if (held_until(&part->held, part->target.blank ? latest->time : 0, outsider ?: latest))
			target_fill(builder, &part->held, &edge, outsider ? &tally->outsider : &tally->sources);
		else
			end_fill(builder, &part->held, NULL);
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
	fill_held(builder, parts, sum, edge, &tally);
	return tally;
}

/* As in target_fill, the peer is another track than the latest source's, if there is one. */
void meeting_tally_join(struct meeting_tally *tally, const struct meeting_tally *other, const struct meeting_sum *sum)
{
	if (other->sources.partners && (!tally->sources.partners || other->sources.peer != end_track(&sum->source.end)))
		tally->sources.peer = other->sources.peer;
	tally->sources.partners += other->sources.partners;
	tally->sources.claims += other->sources.claims;
	tally->outsider.partners += other->outsider.partners;
	tally->outsider.claims += other->outsider.claims;
}

void meeting_fill_sources(struct builder *builder, const struct buffer *parts, const struct meeting_sum *sum,
			  const struct meeting_tally *tally)
{
	struct record edge = edge_from_latest(builder, sum);
	struct record entry = {RECORD_SOURCE,
			       edge.use,
			       .peer = NONE,
			       .key = edge.key + 1,
			       .partners = tally->outsider.partners,
			       .claims = tally->outsider.claims,
			       .group = edge.group};
	edge.type = RECORD_SOURCE;
	edge.partners = tally->sources.partners;
	edge.peer = sum->count == 2 ? tally->sources.peer : NONE;
	BUFFER_EACH (parts, struct meeting_part, part) {
		edge.claims = part->source.blank == sum->source.end.blank ? tally->sources.claims : 0;
		end_fill(builder, &part->source, edge.partners ? &edge : NULL);
		end_fill(builder, &part->entered,
			 part->entered.blank == sum->entered.end.blank && entry.partners ? &entry : NULL);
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

void meeting_fill_scan(struct builder *builder, struct buffer *all)
{
	BUFFER_SORT(all, struct meeting_part, by_rank);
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

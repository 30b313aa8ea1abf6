/* Adds the edges of a meeting on the rank that is its home, once all its parts have come. */
#include <stdlib.h>

#include "filters/replay/graph/builder.h"

struct meeting {
	uint64_t key;
	struct buffer parts;
};

void meetings_open(struct builder *builder)
{
	builder->meetings = (struct map)MAP_OF(struct meeting);
}

void meetings_close(struct builder *builder)
{
	MAP_EACH (&builder->meetings, struct meeting, meeting)
		buffer_free(&meeting->parts);
	map_free(&builder->meetings);
}

/* The edge that all members share, with what the usual algorithm moves in turn. */
static struct record common_edge(const struct meeting_part *parts, size_t count)
{
	int64_t bytes = 0, rounds = 0, others = (int64_t)count - 1;
	for (size_t i = 0; i < count; i++)
		bytes = GREATER(bytes, parts[i].bytes);
	while (others >> rounds)
		rounds++;
	struct record edge = {.use = parts->use, .key = parts->key, .group = parts->group, .hops = (int32_t)rounds};
	if (parts->algorithm == ALGORITHM_TREE)
		edge.bytes = LESSER(bytes, TIME_MAX / 64) * rounds;
	else
		edge.bytes = time_share(bytes, others, others + 1);
	if (parts->algorithm == ALGORITHM_PAIRWISE)
		edge.hops = (int32_t)others;
	if (parts->use == USE_SETUP || parts->use == WAIT_FINALIZE)
		edge.hops = 0;
	edge.flags = (parts->together ? EDGE_TOGETHER : 0) | (parts->strict ? EDGE_CERTAIN : 0) |
		     (parts->use == USE_SETUP ? EDGE_STARTS : 0);
	return edge;
}

static bool is_later_source(const struct meeting_part *part, const struct meeting_part *latest)
{
	return part->source.blank && (!latest || part->source.time > latest->source.time ||
				      (part->source.time == latest->source.time && part->node < latest->node));
}

/* Leaves out a target that was over before the latest source, unless only the clocks can have made it so. */
static void check_target(struct builder *builder, struct meeting_part *part, struct end *target,
			 const struct meeting_part *latest)
{
	if (!target->blank || (latest && latest->source.time <= target->time))
		return;
	if (latest && part->strict) {
		builder->graph->coverage.backward++;
		return;
	}
	end_fill(builder, target, NULL);
	target->blank = NULL;
}

/* Links the members that an algorithm held until the last one entered, though their results do not depend on it. If
 * that one has a source, they join `edge` and are counted in `tally`. Else its entry makes an edge with the next key.
 */
static void add_held_edges(struct builder *builder, struct meeting_part *parts, size_t count, struct record edge,
			   struct record *tally)
{
	struct end last = {.blank = NULL, .time = edge.given};
	struct meeting_part *outsider = NULL;
	for (struct meeting_part *part = parts; part < parts + count; part++) {
		if (part->source.blank && end_track(&part->source) == edge.peer && !outsider)
			last = part->source;
		if (part->entered.blank &&
		    ORDER(part->entered.time, last.time) + (outsider && part->node < outsider->node) > 0)
			last = (outsider = part)->entered;
	}
	int64_t given = edge.given;
	struct record source = {RECORD_SOURCE, edge.use, .key = edge.key + 1, .group = edge.group};
	if (outsider)
		edge = (struct record){.use = edge.use,
				       .peer = end_track(&last),
				       .key = source.key,
				       .given = last.time,
				       .partners = 1,
				       .group = edge.group};
	for (struct meeting_part *part = parts; part < parts + count; part++)
		if (held_until(&part->held, part->target.blank ? given : 0, &last))
			target_fill(builder, &part->held, edge, outsider ? &source : tally);
		else
			end_fill(builder, &part->held, NULL);
	source.peer = NONE;
	for (struct meeting_part *part = parts; part < parts + count; part++)
		end_fill(builder, &part->entered, part == outsider && source.partners ? &source : NULL);
}

static void add_common_edges(struct builder *builder, struct meeting_part *parts, size_t count)
{
	struct record edge = common_edge(parts, count), tally = {0};
	const struct meeting_part *latest = NULL;
	for (struct meeting_part *part = parts; part < parts + count; part++) {
		latest = is_later_source(part, latest) ? part : latest;
		edge.partners += part->source.blank != NULL;
	}
	bool everyone = parts->together && count == builder->graph->partition.trace->node_count;
	for (struct meeting_part *part = parts; part < parts + count; part++) {
		check_target(builder, part, &part->early, latest);
		check_target(builder, part, &part->target, latest);
		everyone &= part->blocking && part->target.blank;
	}
	edge.flags |= everyone ? EDGE_EVERYONE : 0;
	edge.peer = latest ? end_track(&latest->source) : NONE;
	edge.given = latest ? latest->source.time : 0;
	for (struct meeting_part *part = parts; part < parts + count; part++) {
		target_fill(builder, &part->early, edge, &tally);
		target_fill(builder, &part->target, edge, &tally);
	}
	add_held_edges(builder, parts, count, edge, &tally);
	edge.type = RECORD_SOURCE;
	edge.partners = tally.partners;
	edge.peer = count == 2 ? tally.peer : NONE;
	for (struct meeting_part *part = parts; part < parts + count; part++) {
		edge.claims = part == latest ? tally.claims : 0;
		end_fill(builder, &part->source, edge.partners ? &edge : NULL);
	}
}

static int by_rank(const void *left, const void *right)
{
	const struct meeting_part *a = left, *b = right;
	return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->node, b->node);
}

/* Keeps the members that can be links of the chain, and returns their number. */
static size_t choose_links(struct builder *builder, struct meeting_part *parts, size_t count)
{
	struct meeting_part *kept = parts;
	const struct meeting_part *latest = NULL;
	for (struct meeting_part *part = parts; part < parts + count; part++) {
		*kept = *part;
		bool later = is_later_source(kept, latest);
		check_target(builder, kept, &kept->target, later ? kept : latest);
		if (kept->target.blank && kept->source.blank) {
			latest = later ? kept : latest;
			kept++;
		} else {
			end_fill(builder, &kept->target, NULL);
			end_fill(builder, &kept->source, NULL);
		}
	}
	return (size_t)(kept - parts);
}

static void add_scan_edges(struct builder *builder, struct meeting_part *parts, size_t count)
{
	count = choose_links(builder, parts, count);
	if (!count)
		return;
	const struct record common = common_edge(parts, count);
	struct record *sources = allocate(count, sizeof *sources);
	for (size_t i = 0, latest = 0; i < count; i++) {
		latest = is_later_source(&parts[i], &parts[latest]) ? i : latest;
		struct record edge = common;
		edge.key += i;
		edge.flags |= (i ? EDGE_HAS_PREVIOUS : 0) | (i + 1 < count ? EDGE_HAS_NEXT : 0);
		sources[i] = edge;
		edge.partners = 1;
		edge.peer = end_track(&parts[latest].source);
		edge.given = parts[latest].source.time;
		edge.key_step = (int64_t)latest - (int64_t)i;
		target_fill(builder, &parts[i].target, edge, &sources[latest]);
	}
	for (size_t i = 0; i < count; i++) {
		sources[i].type = RECORD_SOURCE;
		sources[i].peer = NONE;
		sources[i].partners = 1;
		end_fill(builder, &parts[i].source, &sources[i]);
	}
	free(sources);
}

static void add_edges(struct builder *builder, struct meeting *meeting, int64_t *counter)
{
	struct meeting_part *parts = BUFFER_ITEMS(&meeting->parts, struct meeting_part);
	size_t count = BUFFER_COUNT(&meeting->parts, struct meeting_part);
	if (parts->use != USE_SETUP)
		*counter += (int64_t)count;
	bool strict = true;
	for (size_t i = 0; i < count; i++)
		strict &= parts[i].strict;
	for (size_t i = 0; i < count; i++)
		parts[i].strict = strict;
	if (parts->use == WAIT_EARLY_SCAN) {
		BUFFER_SORT(&meeting->parts, struct meeting_part, by_rank);
		add_scan_edges(builder, parts, count);
	} else {
		add_common_edges(builder, parts, count);
	}
	buffer_free(&meeting->parts);
}

void meetings_receive(struct builder *builder, const struct meeting_part *part)
{
	struct meeting *meeting = map_get(&builder->meetings, &part->key);
	*BUFFER_PUSH(&meeting->parts, struct meeting_part) = *part;
	if (BUFFER_COUNT(&meeting->parts, struct meeting_part) >= (size_t)part->members) {
		add_edges(builder, meeting, &builder->graph->coverage.collectives);
		map_remove(&builder->meetings, meeting);
	}
}

void meetings_finish(struct builder *builder)
{
	MAP_EACH (&builder->meetings, struct meeting, meeting)
		add_edges(builder, meeting, &builder->graph->coverage.lone_collectives);
}

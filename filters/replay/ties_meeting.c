/* Ties up a meeting on the rank that is its home, once all its parts have come. */
#include <stdlib.h>

#include "filters/replay/linker.h"

struct meeting {
	uint64_t key;
	struct buffer parts;
};

void meetings_open(struct linker *linker)
{
	linker->meetings = (struct map)MAP_OF(struct meeting);
}

void meetings_close(struct linker *linker)
{
	MAP_EACH (&linker->meetings, struct meeting, meeting)
		buffer_free(&meeting->parts);
	map_free(&linker->meetings);
}

/* The tie that all members share, with what the usual algorithm moves in turn. */
static struct record common_tie(const struct part *parts, size_t count)
{
	int64_t bytes = 0, rounds = 0, others = (int64_t)count - 1;
	for (size_t i = 0; i < count; i++)
		bytes = GREATER(bytes, parts[i].bytes);
	while (others >> rounds)
		rounds++;
	struct record tie = {.use = parts->use, .key = parts->key, .group = parts->group, .hops = (int32_t)rounds};
	if (parts->algorithm == ALGORITHM_TREE)
		tie.bytes = LESSER(bytes, TIME_MAX / 64) * rounds;
	else
		tie.bytes = time_share(bytes, others, others + 1);
	if (parts->algorithm == ALGORITHM_PAIRWISE)
		tie.hops = (int32_t)others;
	if (parts->use == USE_SETUP || parts->use == WAIT_FINALIZE)
		tie.hops = 0;
	tie.flags = (parts->together ? TIE_TOGETHER : 0) | (parts->strict ? TIE_CERTAIN : 0);
	return tie;
}

static bool gives_later(const struct part *part, const struct part *latest)
{
	return part->give.blank && (!latest || part->give.time > latest->give.time ||
				    (part->give.time == latest->give.time && part->node < latest->node));
}

/* Leaves out a need that was over before the latest give, unless only the clocks can have made it so. */
static void check_need(struct linker *linker, struct part *part, struct end *need, const struct part *latest)
{
	if (!need->blank || (latest && latest->give.time <= need->time))
		return;
	if (latest && part->strict) {
		linker->graph->coverage.backward++;
		return;
	}
	end_fill(linker, part->node, need, NULL);
	need->blank = NULL;
}

/* Ties the members that an algorithm held until the last one entered, though their results do not depend on it. If
 * that one has a give, they join `tie` and are counted in `tally`. Else its entry makes a tie with the next key. */
static void tie_up_held(struct linker *linker, struct part *parts, size_t count, struct record tie,
			struct record *tally)
{
	struct end last = {.blank = NULL, .time = tie.given};
	struct part *outsider = NULL;
	for (struct part *part = parts; part < parts + count; part++) {
		if (part->give.blank && part->node == tie.peer && !outsider)
			last = part->give;
		if (part->entered.blank &&
		    ORDER(part->entered.time, last.time) + (outsider && part->node < outsider->node) > 0)
			last = (outsider = part)->entered;
	}
	int64_t given = tie.given;
	struct record give = {RECORD_GIVE, tie.use, .peer = NONE, .key = tie.key + 1, .group = tie.group};
	if (outsider)
		tie = (struct record){.use = tie.use,
				      .peer = outsider->node,
				      .key = give.key,
				      .given = last.time,
				      .partners = 1,
				      .group = tie.group};
	for (struct part *part = parts; part < parts + count; part++)
		if (held_until(&part->held, part->need.blank ? given : 0, &last))
			need_fill(linker, part->node, &part->held, tie, outsider ? &give : tally);
		else
			end_fill(linker, part->node, &part->held, NULL);
	for (struct part *part = parts; part < parts + count; part++)
		end_fill(linker, part->node, &part->entered, part == outsider && give.partners ? &give : NULL);
}

static void tie_up_all(struct linker *linker, struct part *parts, size_t count)
{
	struct record tie = common_tie(parts, count), tally = {0};
	const struct part *latest = NULL;
	for (struct part *part = parts; part < parts + count; part++) {
		latest = gives_later(part, latest) ? part : latest;
		tie.partners += part->give.blank != NULL;
	}
	bool everyone = parts->together && count == linker->graph->share.trace->node_count;
	for (struct part *part = parts; part < parts + count; part++) {
		check_need(linker, part, &part->early, latest);
		check_need(linker, part, &part->need, latest);
		everyone &= part->blocking && part->need.blank;
	}
	tie.flags |= everyone ? TIE_EVERYONE : 0;
	tie.peer = latest ? latest->node : NONE;
	tie.given = latest ? latest->give.time : 0;
	for (struct part *part = parts; part < parts + count; part++) {
		need_fill(linker, part->node, &part->early, tie, &tally);
		need_fill(linker, part->node, &part->need, tie, &tally);
	}
	tie_up_held(linker, parts, count, tie, &tally);
	tie.type = RECORD_GIVE;
	tie.partners = tally.partners;
	tie.peer = count == 2 ? parts[latest == parts].node : NONE;
	for (struct part *part = parts; part < parts + count; part++) {
		tie.claims = part == latest ? tally.claims : 0;
		end_fill(linker, part->node, &part->give, tie.partners ? &tie : NULL);
	}
}

static int by_rank(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->node, b->node);
}

/* Keeps the members that can be links of the chain, and returns their number. */
static size_t choose_links(struct linker *linker, struct part *parts, size_t count)
{
	struct part *kept = parts;
	const struct part *latest = NULL;
	for (struct part *part = parts; part < parts + count; part++) {
		*kept = *part;
		bool later = gives_later(kept, latest);
		check_need(linker, kept, &kept->need, later ? kept : latest);
		if (kept->need.blank && kept->give.blank) {
			latest = later ? kept : latest;
			kept++;
		} else {
			end_fill(linker, kept->node, &kept->need, NULL);
			end_fill(linker, kept->node, &kept->give, NULL);
		}
	}
	return (size_t)(kept - parts);
}

static void tie_up_scan(struct linker *linker, struct part *parts, size_t count)
{
	count = choose_links(linker, parts, count);
	if (!count)
		return;
	const struct record common = common_tie(parts, count);
	struct record *gives = allocate(count, sizeof *gives);
	for (size_t i = 0, latest = 0; i < count; i++) {
		latest = gives_later(&parts[i], &parts[latest]) ? i : latest;
		struct record tie = common;
		tie.key += i;
		tie.flags |= (i ? TIE_HAS_PREVIOUS : 0) | (i + 1 < count ? TIE_HAS_NEXT : 0);
		tie.peer = NONE;
		gives[i] = tie;
		tie.partners = 1;
		tie.peer = parts[latest].node;
		tie.given = parts[latest].give.time;
		tie.key_step = (int64_t)latest - (int64_t)i;
		need_fill(linker, parts[i].node, &parts[i].need, tie, &gives[latest]);
	}
	for (size_t i = 0; i < count; i++) {
		gives[i].type = RECORD_GIVE;
		gives[i].partners = 1;
		end_fill(linker, parts[i].node, &parts[i].give, &gives[i]);
	}
	free(gives);
}

static void tie_up(struct linker *linker, struct meeting *meeting, int64_t *counter)
{
	struct part *parts = BUFFER_ITEMS(&meeting->parts, struct part);
	size_t count = BUFFER_COUNT(&meeting->parts, struct part);
	if (parts->use != USE_SETUP)
		*counter += (int64_t)count;
	bool strict = true;
	for (size_t i = 0; i < count; i++)
		strict &= parts[i].strict;
	for (size_t i = 0; i < count; i++)
		parts[i].strict = strict;
	if (parts->use == WAIT_EARLY_SCAN) {
		BUFFER_SORT(&meeting->parts, struct part, by_rank);
		tie_up_scan(linker, parts, count);
	} else {
		tie_up_all(linker, parts, count);
	}
	buffer_free(&meeting->parts);
}

void meetings_receive(struct linker *linker, const struct part *part)
{
	struct meeting *meeting = map_get(&linker->meetings, &part->key);
	*BUFFER_PUSH(&meeting->parts, struct part) = *part;
	if (BUFFER_COUNT(&meeting->parts, struct part) >= (size_t)part->members) {
		tie_up(linker, meeting, &linker->graph->coverage.collectives);
		map_remove(&linker->meetings, meeting);
	}
}

void meetings_finish(struct linker *linker)
{
	MAP_EACH (&linker->meetings, struct meeting, meeting)
		tie_up(linker, meeting, &linker->graph->coverage.lone_collectives);
}

/* A collective's data may pass from member to member, as up a tree or between neighbours. Who waits for whom is then
 * not recorded. But a member that leaves a long call before the last has entered, and promptly after another has, is
 * taken to have waited for that one. */
#include <stdlib.h>

#include "filters/replay/graph/meeting.h"

enum { RELAYED_MEMBERS_MAX = 1 << 16 }; /* all parts must come to one rank */

bool meeting_is_relayed(const struct meeting_sum *sum)
{
	return sum->first_stalled < sum->last_come && sum->count == sum->like.members &&
	       sum->count <= RELAYED_MEMBERS_MAX;
}

/* A moment at which a member comes to MPI, and what has waited for that. */
struct coming {
	struct end end;
	int32_t node;
	struct record tally;
};

static int by_time(const void *left, const void *right)
{
	const struct coming *a = left, *b = right;
	return ORDER(a->end.time, b->end.time) ?: ORDER(b->node, a->node) ?: ORDER(a->end.blank, b->end.blank);
}

static struct buffer list_comings(const struct buffer *parts)
{
	struct buffer comings = {0};
	BUFFER_EACH (parts, struct meeting_part, part)
		for (struct end *end = part->comes; end < part->comes + OUTSIDERS; end++)
			if (end->blank)
				*BUFFER_PUSH(&comings, struct coming) = (struct coming){*end, .node = part->node};
	BUFFER_SORT(&comings, struct coming, by_time);
	return comings;
}

/* The place of the last that has come by then, or else of the first. */
static size_t last_by(const struct coming *comings, size_t count, int64_t time)
{
	size_t low = 0;
	while (count - low > 1) {
		size_t middle = low + (count - low) / 2;
		if (comings[middle].end.time <= time)
			low = middle;
		else
			count = middle;
	}
	return low;
}

/* The keys lie above those of a scan's ranks. */
static struct record relay_edge(const struct meeting_sum *sum, size_t place)
{
	return (struct record){
		.use = sum->like.use, .key = sum->like.key + (uint64_t)sum->count + place, .group = sum->like.group};
}

/* One whose own sources have all come has waited for those first. */
static int64_t ready_time(const struct meeting_part *part, const struct meeting_sum *sum)
{
	return part->target.blank && sum->source.end.time <= part->held.time ? sum->source.end.time : 0;
}

/* A wait for the very last is one of the meeting's own edges. */
static void fill_stalled(struct builder *builder, struct meeting_part *part, const struct meeting_sum *sum,
			 const struct buffer *all)
{
	struct coming *comings = BUFFER_ITEMS(all, struct coming);
	size_t count = BUFFER_COUNT(all, struct coming), place = last_by(comings, count, part->held.time);
	const struct end *source = &comings[place].end;
	if (place + 1 == count || !held_until(&part->held, ready_time(part, sum), source))
		return;
	struct record edge = relay_edge(sum, place);
	edge.peer = end_track(source);
	edge.given = source->time;
	edge.partners = 1;
	target_fill(builder, &part->held, &edge, &comings[place].tally);
	part->held.blank = NULL;
}

void meeting_fill_relays(struct builder *builder, struct buffer *parts, const struct meeting_sum *sum)
{
	struct buffer comings = list_comings(parts);
	BUFFER_EACH (parts, struct meeting_part, part) {
		if (part_has_stalled(part))
			fill_stalled(builder, part, sum, &comings);
		memset(part->comes, 0, sizeof part->comes);
	}
	BUFFER_EACH (&comings, struct coming, coming) {
		struct record edge = relay_edge(sum, (size_t)(coming - BUFFER_ITEMS(&comings, struct coming)));
		edge.type = RECORD_SOURCE;
		edge.peer = NONE;
		edge.partners = coming->tally.partners;
		edge.claims = coming->tally.claims;
		end_fill(builder, &coming->end, edge.partners ? &edge : NULL);
	}
	buffer_free(&comings);
}

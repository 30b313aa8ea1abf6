#include "filters/views/rounds.h"

#include "filters/model/calls.h"
#include "filters/model/pvm_rounds.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/event/attrs.h"

/* The nodes that share one order, as far as they have begun it. */
struct round_group {
	struct round_key key; /* of no node */
	int64_t nodes, least;
};

void rounds_note_size(struct paged_map *sizes, const struct event *comm)
{
	const struct ident *name = comm->comm ?: ident_of("world");
	((struct comm_size *)paged_map_get(sizes, &name))->members = capped_sum(
		GREATER(attrs_number(comm, ATTR_SIZE, 0), 0), GREATER(attrs_number(comm, ATTR_REMOTE, 0), 0));
}

/* An access epoch and its exposure are one group, named by the target as its peer and the origin as its tag. */
static struct round_group *group_of(struct paged_map *groups, const struct round_key *round)
{
	struct sequence key = round->sequence;
	if (key.kind == KIND_DEF) {
		bool accesses = key.name == word_of("access");
		key.name = NULL;
		key.tag = accesses ? round->node : key.peer;
		key.peer = accesses ? key.peer : (int32_t)round->node;
	}
	return paged_map_get(groups, &(struct round_key){round->object, key, NONE});
}

/* The rounds that all members have begun. One that has begun none is in no count, so this must know how many there are.
 */
static int64_t level_of(const struct round_group *group, struct paged_map *sizes, const struct trace *trace)
{
	const struct comm_size *size =
		call_type(group->key.sequence.name).pvm ? NULL : paged_map_find(sizes, &group->key.sequence.comm);
	int64_t members = size && size->members ? size->members : (int64_t)trace->node_count;
	return group->nodes >= (group->key.sequence.kind == KIND_DEF ? 2 : members) ? group->least : 0;
}

static int by_node(const void *left, const void *right)
{
	const struct round_key *x = left, *y = right;
	const struct sequence *a = &x->sequence, *b = &y->sequence;
	int order = ORDER(x->node, y->node) ?: ident_compare(a->comm, b->comm) ?: ident_compare(a->window, b->window);
	order = order ?: word_compare(a->name, b->name) ?: ORDER(a->kind, b->kind);
	return order ?: ORDER(a->peer, b->peer) ?: ORDER(a->number, b->number);
}

static struct round_count round_at(struct backlog *backlog, uint64_t place)
{
	return *(const struct round_count *)paged_map_at(&backlog->rounds, place);
}

/* Adds a struct round_count, with the lead as its count, for each member that is ahead. */
static int find_leads(struct backlog *backlog, struct paged_map *groups, struct paged_map *sizes, struct window window,
		      struct buffer *leads)
{
	struct waves *waves = NULL;
	for (uint64_t place = 0; place < backlog->rounds.count; place++) {
		struct round_count round = round_at(backlog, place);
		round.count -= level_of(group_of(groups, &round.key), sizes, backlog->trace);
		if (waves_include(&round.key.sequence)) {
			if (!(waves = waves ?: waves_before(backlog->trace, window)))
				return -1;
			round.count = waves_lead(waves, &round.key.sequence, (int32_t)round.key.node);
		}
		if (round.count > 0)
			*BUFFER_PUSH(leads, struct round_count) = round;
	}
	waves_free(waves);
	return 0;
}

int rounds_add_lines(struct backlog *backlog, struct paged_map *sizes, struct window window, struct buffer *lines)
{
	struct paged_map groups = PAGED_MAP_OF(struct round_group, backlog->trace->node_count);
	for (uint64_t place = 0; place < backlog->rounds.count; place++) {
		struct round_count round = round_at(backlog, place);
		struct round_group *group = group_of(&groups, &round.key);
		group->least = group->nodes++ ? LESSER(group->least, round.count) : round.count;
	}
	struct buffer leads = {0};
	int result = find_leads(backlog, &groups, sizes, window, &leads);
	BUFFER_SORT(&leads, struct round_count, by_node);
	BUFFER_EACH (&leads, struct round_count, lead)
		*BUFFER_PUSH(lines, struct event) =
			skip_line(&lead->key.sequence, (int32_t)lead->key.node, window.from, lead->count);
	buffer_free(&leads);
	paged_map_free(&groups);
	return result | paged_map_status(&groups) | paged_map_status(sizes) | paged_map_status(&backlog->rounds);
}

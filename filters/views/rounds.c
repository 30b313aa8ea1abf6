#include "filters/views/rounds.h"

#include "filters/calls.h"
#include "filters/waves.h"
#include "monitor/trace/attrs.h"
#include "monitor/trace/decimal.h"

/* The nodes that share one order, as far as they have begun it. */
struct group {
	struct sequence key;
	int64_t nodes, least;
};

void rounds_note_size(struct map *sizes, const struct event *comm)
{
	const struct ident *name = comm->comm ?: ident_of("world");
	((struct comm_size *)map_get(sizes, &name))->members =
		capped_sum(GREATER(attrs_number(comm, "size", 0), 0), GREATER(attrs_number(comm, "remote", 0), 0));
}

/* An access epoch and its exposure are one group, named by the target as its peer and the origin as its tag. */
static struct group *group_of(struct map *groups, const struct round_key *round)
{
	struct sequence key = round->sequence;
	if (key.kind == KIND_DEF) {
		bool accesses = key.name == word_of("access");
		key.name = NULL;
		key.tag = accesses ? round->node : key.peer;
		key.peer = accesses ? key.peer : (int32_t)round->node;
	}
	return map_get(groups, &key);
}

/* The rounds that all members have begun. One that has begun none is in no count, so this must know how many there are.
 */
static int64_t level_of(const struct group *group, const struct map *sizes, const struct trace *trace)
{
	const struct comm_size *size = call_type(group->key.name).pvm ? NULL : map_find(sizes, &group->key.comm);
	int64_t members = size && size->members ? size->members : (int64_t)trace->node_count;
	return group->nodes >= (group->key.kind == KIND_DEF ? 2 : members) ? group->least : 0;
}

static int by_node(const void *left, const void *right)
{
	const struct round_key *x = left, *y = right;
	const struct sequence *a = &x->sequence, *b = &y->sequence;
	int order = ORDER(x->node, y->node) ?: ident_compare(a->comm, b->comm) ?: ident_compare(a->window, b->window);
	order = order ?: word_compare(a->name, b->name) ?: ORDER(a->kind, b->kind);
	return order ?: ORDER(a->peer, b->peer) ?: ORDER(a->number, b->number);
}

int rounds_add_lines(struct backlog *backlog, const struct map *sizes, int64_t time, struct buffer *lines)
{
	struct map groups = MAP_OF(struct group);
	struct waves *waves = NULL;
	int result = 0;
	map_sort(&backlog->rounds, by_node);
	MAP_EACH (&backlog->rounds, struct round_count, round) {
		struct group *group = group_of(&groups, &round->key);
		group->least = group->nodes++ ? LESSER(group->least, round->count) : round->count;
	}
	MAP_EACH (&backlog->rounds, struct round_count, round) {
		const struct sequence *sequence = &round->key.sequence;
		int64_t lead = round->count - level_of(group_of(&groups, &round->key), sizes, backlog->trace);
		if (result == 0 && waves_include(sequence)) {
			waves = waves ?: waves_before(backlog->trace, time);
			result = waves ? 0 : -1;
			lead = waves ? waves_lead(waves, sequence, (int32_t)round->key.node) : 0;
		}
		if (lead > 0)
			*BUFFER_PUSH(lines, struct event) = skip_line(sequence, (int32_t)round->key.node, time, lead);
	}
	waves_free(waves);
	map_free(&groups);
	return result;
}

#include "convert/otf2/ranks.h"

#include <fnmatch.h>
#include <string.h>

#include "monitor/trace/event/attrs.h"

/* Both lists hold these, sorted. A seat is node, group and rank; a use is group, communicator and side. */
struct triple {
	uint64_t first, second, third;
};

static int in_order(const void *left, const void *right)
{
	const struct triple *a = left, *b = right;
	return ORDER(a->first, b->first) ?: ORDER(a->second, b->second) ?: ORDER(a->third, b->third);
}

/* The position of the first triple that is not before (first, second). */
static size_t seek(const struct buffer *list, uint64_t first, uint64_t second)
{
	size_t low = 0, high = BUFFER_COUNT(list, struct triple);
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (in_order(BUFFER_ITEMS(list, struct triple) + middle, &(struct triple){first, second, 0}) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The triple at this position, if there is one and it starts with `first`. */
static const struct triple *triple_at(const struct buffer *list, size_t position, uint64_t first)
{
	const struct triple *triples = BUFFER_ITEMS(list, struct triple);
	return position < BUFFER_COUNT(list, struct triple) && triples[position].first == first ? &triples[position]
												: NULL;
}

static uint64_t size_of(const struct definition *group)
{
	return group ? BUFFER_COUNT(&group->members, uint64_t) : 0;
}

static int32_t node_of_rank(const struct definitions *all, OTF2_Paradigm paradigm, uint64_t rank)
{
	const struct definition *list = defined(all, DEFINED_RANKS, paradigm);
	if (rank >= size_of(list))
		return NONE;
	const struct definition *location =
		defined(all, DEFINED_LOCATION, BUFFER_ITEMS(&list->members, uint64_t)[rank]);
	return location ? location->location.node : NONE;
}

int32_t ranks_member(const struct ranks *ranks, const struct definition *group, uint64_t n)
{
	if (n >= size_of(group))
		return NONE;
	return node_of_rank(ranks->all, group->group.paradigm, BUFFER_ITEMS(&group->members, uint64_t)[n]);
}

/* An accelerator's streams are threads of the process that drives it. */
static struct definition *process_of(const struct definitions *all, const struct definition *location)
{
	struct definition *process = location ? defined(all, DEFINED_PROCESS, location->parent) : NULL;
	return process ? defined(all, DEFINED_PROCESS, process->process.creator) ?: process : NULL;
}

static void number_nodes(struct definitions *all)
{
	const struct definition *world = defined(all, DEFINED_RANKS, OTF2_PARADIGM_MPI);
	int32_t next = 0;
	for (; (uint64_t)next < size_of(world); next++) {
		uint64_t id = BUFFER_ITEMS(&world->members, uint64_t)[next];
		struct definition *process = process_of(all, defined(all, DEFINED_LOCATION, id));
		if (process && process->process.node == NONE)
			process->process.node = next;
	}
	MAP_EACH (&all->of[DEFINED_LOCATION], struct definition, location) {
		struct definition *process = process_of(all, location);
		if (process && process->process.node == NONE)
			process->process.node = next++;
		location->location.node = process ? process->process.node : next++;
		if (all->own)
			location->location.node = (int32_t)(location->key % NODES_MAX);
	}
}

/* Tracers invent a name for what the program left without one. */
static bool name_is_invented(const struct word *name)
{
	return !name || fnmatch("@(MPI_COMM_|Comm |Win )*([0-9])", name->text, FNM_EXTMATCH) == 0;
}

static const struct word *token_for(char letter, size_t number, const struct word *name)
{
	return name_is_invented(name) ? word_format("%c%zu", letter, number)
				      : word_format("%c%zu:%s", letter, number, name->text);
}

static bool is_mpi(const struct definition *group)
{
	return group && group->group.paradigm == OTF2_PARADIGM_MPI;
}

/* A program may rename its world: it is then the first communicator of all ranks that has no parent. */
static const struct definition *find_world(const struct definitions *all)
{
	const struct definition *world = NULL;
	uint64_t size = size_of(defined(all, DEFINED_RANKS, OTF2_PARADIGM_MPI));
	MAP_EACH (&all->of[DEFINED_COMM], struct definition, comm) {
		const struct definition *group = defined(all, DEFINED_GROUP, comm->parent);
		if (comm->word == word_of(WORLD_NAME))
			return comm;
		if (!world && !comm->comm.derived && is_mpi(group) && size_of(group) == size)
			world = comm;
	}
	return world;
}

static void give_tokens(struct definitions *all)
{
	const struct definition *world = find_world(all);
	size_t comms = 0, windows = 0;
	MAP_EACH (&all->of[DEFINED_COMM], struct definition, comm)
		comm->word = comm == world ? word_of("world") : token_for('c', ++comms, comm->word);
	MAP_EACH (&all->of[DEFINED_WINDOW], struct definition, window)
		window->word = token_for('w', ++windows, window->word);
}

/* In an archive of ours the other names are tokens already. */
static void restore_world(struct definitions *all)
{
	MAP_EACH (&all->of[DEFINED_COMM], struct definition, comm)
		if (comm->word == word_of(WORLD_NAME))
			comm->word = word_of("world");
}

static void push(struct buffer *list, uint64_t first, uint64_t second, uint64_t third)
{
	*BUFFER_PUSH(list, struct triple) = (struct triple){first, second, third};
}

void ranks_assign(struct ranks *ranks, struct definitions *all)
{
	*ranks = (struct ranks){.all = all};
	number_nodes(all);
	(all->own ? restore_world : give_tokens)(all);
	MAP_EACH (&all->of[DEFINED_GROUP], struct definition, group)
		for (uint64_t rank = 0; is_mpi(group) && rank < size_of(group); rank++)
			push(&ranks->seats, (uint64_t)ranks_member(ranks, group, rank), group->key, rank);
	MAP_EACH (&all->of[DEFINED_COMM], struct definition, comm) {
		push(&ranks->uses, comm->parent, comm->key, 0);
		if (comm->comm.inter)
			push(&ranks->uses, comm->comm.other_group, comm->key, 1);
	}
	BUFFER_SORT(&ranks->seats, struct triple, in_order);
	BUFFER_SORT(&ranks->uses, struct triple, in_order);
}

void ranks_free(struct ranks *ranks)
{
	buffer_free(&ranks->seats);
	buffer_free(&ranks->uses);
}

const struct ident *ranks_comm(const struct ranks *ranks, OTF2_CommRef id, int32_t node)
{
	const struct definition *comm = defined(ranks->all, DEFINED_COMM, id);
	const struct definition *group = comm ? defined(ranks->all, DEFINED_GROUP, comm->parent) : NULL;
	if (!group || group->group.type != OTF2_GROUP_TYPE_COMM_SELF)
		return comm ? ident_of_word(comm->word) : NULL;
	/* One definition stands for a communicator on each node. */
	const char *token = word_text(comm->word), *name = strchrnul(token, ':');
	return ident_of_word(word_format("%.*s.%d%s", (int)(name - token), token, node, name));
}

int32_t ranks_peer(const struct ranks *ranks, OTF2_CommRef id, int32_t node, uint32_t rank)
{
	const struct definition *comm = defined(ranks->all, DEFINED_COMM, id);
	if (!comm)
		return NONE;
	uint64_t group_id = comm->parent;
	if (comm->comm.inter) {
		const struct triple *seat = triple_at(&ranks->seats, seek(&ranks->seats, node, group_id), node);
		group_id = seat && seat->second == group_id ? comm->comm.other_group : group_id;
	}
	const struct definition *group = defined(ranks->all, DEFINED_GROUP, group_id);
	if (group && group->group.type == OTF2_GROUP_TYPE_COMM_SELF)
		return rank == 0 ? node : NONE;
	if (group && group->group.global_ranks)
		return node_of_rank(ranks->all, group->group.paradigm, rank);
	return ranks_member(ranks, group, rank);
}

static struct event comm_line(const struct definitions *all, const struct triple *seat, const struct triple *use)
{
	const struct definition *comm = defined(all, DEFINED_COMM, use->second);
	struct event line = event_blank(KIND_DEF, (int32_t)seat->first, 0);
	line.name = word_of("comm");
	line.comm = ident_of_word(comm->word);
	attrs_set_number(&line, ATTR_RANK, (int64_t)seat->third);
	attrs_set_number(&line, ATTR_SIZE, (int64_t)size_of(defined(all, DEFINED_GROUP, seat->second)));
	if (comm->comm.inter) {
		uint64_t remote = use->third ? comm->parent : comm->comm.other_group;
		attrs_set_number(&line, ATTR_REMOTE, (int64_t)size_of(defined(all, DEFINED_GROUP, remote)));
		attrs_set_number(&line, ATTR_SIDE, (int64_t)use->third);
	}
	return line;
}

void ranks_define(const struct ranks *ranks, int32_t node, void (*add)(void *, struct event *), void *context)
{
	const struct triple *seat, *use;
	for (size_t i = seek(&ranks->seats, node, 0); (seat = triple_at(&ranks->seats, i, node)); i++)
		for (size_t j = seek(&ranks->uses, seat->second, 0); (use = triple_at(&ranks->uses, j, seat->second));
		     j++) {
			struct event line = comm_line(ranks->all, seat, use);
			add(context, &line);
		}
}

#include "filters/comms.h"

#include <stdlib.h>
#include <string.h>

#include "filters/memo.h"
#include "monitor/trace/attrs.h"
#include "monitor/trace/scan.h"

/* One node's dealings with one communicator. */
struct tie {
	struct {
		const struct ident *comm;
		int64_t node;
	} key;
	struct member member;
	bool defined, inter;
	int64_t size, time;
};

struct entry {
	const struct ident *key;
	size_t place;
};

struct register_of_comms {
	struct comms comms;
	struct buffer all;
	struct member *members;
	struct map by_name;
	const struct ident *world;
};

static struct tie *tie_of(struct map *ties, const struct ident *comm, int32_t node, int64_t time)
{
	struct tie fresh = {.key = {comm, node}, .member = {.node = node}, .time = time};
	size_t known = ties->count;
	struct tie *tie = map_get(ties, &fresh.key);
	if (ties->count > known)
		*tie = fresh;
	if (!tie->defined)
		tie->time = LESSER(tie->time, time);
	return tie;
}

static int32_t bounded_number(const struct event *event, const char *key)
{
	int64_t number = attrs_number(event, key, 0);
	return number < 0 || number > NODES_MAX ? 0 : (int32_t)number;
}

static void define(struct tie *tie, const struct event *event)
{
	tie->time = tie->defined ? tie->time : event->time;
	tie->defined = true;
	tie->inter = attrs_has(event, "remote");
	tie->member.rank = bounded_number(event, "rank");
	tie->member.side = bounded_number(event, "side") != 0;
	tie->size = bounded_number(event, "size") + bounded_number(event, "remote");
}

static int find_ties(struct trace *trace, const struct ident *world, struct map *ties)
{
	const struct word *definition = word_of("comm");
	const struct ident *previous = NULL;
	int32_t previous_node = NONE, previous_thread = NONE;
	for (size_t i = 0; i < trace->node_count; i++)
		tie_of(ties, world, trace->nodes[i].number, trace->nodes[i].start);
	struct scan *scan = scan_open(trace, (struct selection){.by_thread = true});
	for (const struct event *event; (event = scan_next(scan));) {
		if (!event->comm)
			continue;
		if (event->kind == KIND_DEF && event->name == definition)
			define(tie_of(ties, event->comm, event->node, event->time), event);
		else if (event->comm != previous || event->node != previous_node || event->thread != previous_thread)
			tie_of(ties, event->comm, event->node, event->time);
		previous = event->comm;
		previous_node = event->node;
		previous_thread = event->thread;
	}
	return scan_close(scan);
}

static int by_comm_then_node(const void *left, const void *right)
{
	const struct tie *a = left, *b = right;
	return a->key.comm != b->key.comm ? ident_compare(a->key.comm, b->key.comm) : ORDER(a->key.node, b->key.node);
}

static int by_rank(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	if (a->side != b->side)
		return ORDER(a->side, b->side);
	return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->node, b->node);
}

static int by_making(const void *left, const void *right)
{
	const struct comm *a = left, *b = right;
	return a->made != b->made ? ORDER(a->made, b->made) : ident_compare(a->name, b->name);
}

/* `room` takes twice as many members as there are ties. Where some nodes define it, mere users are no members. */
static struct comm make_comm(const struct tie *first, const struct tie *end, struct member *room)
{
	bool defined = false;
	for (const struct tie *tie = first; tie < end; tie++)
		defined |= tie->defined;
	struct comm comm = {.name = first->key.comm, .made = TIME_MAX, .by_node = room};
	for (const struct tie *tie = first; tie < end; tie++) {
		if (tie->defined != defined)
			continue;
		room[comm.member_count] = tie->member;
		if (!defined)
			room[comm.member_count].rank = (int32_t)comm.member_count;
		comm.member_count++;
		comm.size = GREATER(comm.size, tie->size);
		comm.inter |= tie->inter;
		comm.made = LESSER(comm.made, tie->time);
	}
	comm.size = GREATER(comm.size, (int64_t)comm.member_count);
	comm.members = memcpy(room + comm.member_count, room, comm.member_count * sizeof *room);
	qsort(room + comm.member_count, comm.member_count, sizeof *room, by_rank);
	return comm;
}

static void enter_comms(struct register_of_comms *made, struct map *ties)
{
	map_sort(ties, by_comm_then_node);
	const struct tie *all = BUFFER_ITEMS(&ties->items, struct tie);
	made->members = allocate(2 * ties->count, sizeof *made->members);
	for (size_t first = 0, end = 0; first < ties->count; first = end) {
		while (end < ties->count && all[end].key.comm == all[first].key.comm)
			end++;
		*BUFFER_PUSH(&made->all, struct comm) = make_comm(all + first, all + end, made->members + 2 * first);
	}
	BUFFER_SORT(&made->all, struct comm, by_making);
	need(buffer_room(&made->all, 0)); /* so that even an empty list has an address */
	made->comms.all = BUFFER_ITEMS(&made->all, struct comm);
	BUFFER_EACH (&made->all, struct comm, comm)
		((struct entry *)map_get(&made->by_name, &comm->name))->place = made->comms.count++;
}

static void *find_comms(struct trace *trace)
{
	struct register_of_comms *made = NULL;
	struct map ties = MAP_OF(struct tie);
	const struct ident *world = ident_of("world");
	if (find_ties(trace, world, &ties) == 0) {
		made = allocate(1, sizeof *made);
		*made = (struct register_of_comms){.by_name = MAP_OF(struct entry), .world = world};
		enter_comms(made, &ties);
	}
	map_free(&ties);
	return made;
}

static void free_comms(void *value)
{
	struct register_of_comms *made = value;
	buffer_free(&made->all);
	map_free(&made->by_name);
	free(made->members);
	free(made);
}

const struct comms *comms_of(struct trace *trace)
{
	static const struct memo memo = {find_comms, free_comms};
	return memo_get(trace, &memo);
}

const struct comm *comms_find(const struct comms *comms, const struct ident *name)
{
	const struct register_of_comms *made = (const struct register_of_comms *)comms;
	const struct entry *entry = map_find(&made->by_name, name ? &name : &made->world);
	return entry ? &comms->all[entry->place] : NULL;
}

static int by_node(const void *node, const void *member)
{
	return ORDER(*(const int32_t *)node, ((const struct member *)member)->node);
}

const struct member *comm_member(const struct comm *comm, int32_t node)
{
	if ((size_t)node < comm->member_count && comm->by_node[node].node == node)
		return &comm->by_node[node];
	return bsearch(&node, comm->by_node, comm->member_count, sizeof *comm->by_node, by_node);
}

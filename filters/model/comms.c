#include "filters/model/comms.h"

#include <stdlib.h>
#include <string.h>

#include "filters/model/cut.h"
#include "filters/model/memo.h"
#include "monitor/base/paged_map.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

/* One node's dealings with one communicator. */
struct joining {
	struct {
		const struct ident *comm;
		int64_t node;
	} key;
	struct member member;
	bool defined, inter;
	int64_t size, time;
};

struct comm_entry {
	const struct ident *key;
	uint64_t number;
};

struct comms {
	pthread_mutex_t lock; /* even a look moves pages */
	uint64_t count;
	struct paged all, members; /* each one's members lie together, by node */
	struct paged_map by_name;
	const struct ident *world;
};

static struct joining *joining_of(struct paged_map *joinings, const struct ident *comm, int32_t node, int64_t time)
{
	struct joining fresh = {.key = {comm, node}, .member = {.node = node}, .time = time};
	uint64_t known = joinings->count;
	struct joining *joining = paged_map_get(joinings, &fresh.key);
	if (joinings->count > known)
		*joining = fresh;
	if (!joining->defined)
		joining->time = LESSER(joining->time, time);
	return joining;
}

static int32_t bounded_number(const struct event *event, const char *key)
{
	int64_t number = attrs_number(event, key, 0);
	return number < 0 || number > NODES_MAX ? 0 : (int32_t)number;
}

static void define(struct joining *joining, const struct event *event)
{
	joining->time = joining->defined ? joining->time : event->time;
	joining->defined = true;
	joining->inter = attrs_has(event, ATTR_REMOTE);
	joining->member.rank = bounded_number(event, ATTR_RANK);
	joining->member.side = bounded_number(event, ATTR_SIDE) != 0;
	joining->size = bounded_number(event, ATTR_SIZE) + bounded_number(event, ATTR_REMOTE);
}

static int find_joinings(struct trace *trace, const struct ident *world, struct paged_map *joinings)
{
	const struct word *definition = word_of("comm");
	const struct ident *previous = NULL;
	int32_t previous_node = NONE, previous_thread = NONE;
	for (size_t i = 0; i < trace->node_count; i++)
		joining_of(joinings, world, trace->nodes[i].number, trace->nodes[i].start);
	struct scan *scan = scan_open(trace, (struct selection){.by_thread = true});
	for (const struct event *event; (event = scan_next(scan));) {
		if (!event->comm)
			continue;
		if (event->kind == KIND_DEF && event->name == definition)
			define(joining_of(joinings, event->comm, event->node, event->time), event);
		else if (event->comm != previous || event->node != previous_node || event->thread != previous_thread)
			joining_of(joinings, event->comm, event->node, event->time);
		previous = event->comm;
		previous_node = event->node;
		previous_thread = event->thread;
	}
	return scan_close(scan);
}

static bool defines_comm(const struct event *form)
{
	return form->comm && event_defines(form, "comm");
}

static int find_definitions(struct trace *trace, const struct node *node, struct paged_map *joinings)
{
	struct scan *scan = scan_open(trace, (struct selection){node, KIND_BIT(KIND_DEF), .by_thread = true,
								.quiet = true, .wants = defines_comm});
	for (const struct event *event; (event = scan_next(scan));)
		define(joining_of(joinings, event->comm, event->node, event->time), event);
	return scan_close(scan);
}

/* It only brings the joinings of one communicator together. */
static int by_comm_then_node(const void *left, const void *right)
{
	const struct joining *a = left, *b = right;
	return a->key.comm != b->key.comm ? ORDER((uintptr_t)a->key.comm, (uintptr_t)b->key.comm)
					  : ORDER(a->key.node, b->key.node);
}

static int by_rank(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	return ORDER(a->side, b->side) ?: ORDER(a->rank, b->rank) ?: ORDER(a->node, b->node);
}

static int by_making(const void *left, const void *right)
{
	const struct comm *a = left, *b = right;
	return a->made != b->made ? ORDER(a->made, b->made) : ident_compare(a->name, b->name);
}

static const struct joining *joining_at(struct paged *joinings, uint64_t place)
{
	return paged_read(joinings, place);
}

/* Takes the joinings from `first` that are of one communicator, and returns their end. Where some nodes define it, mere
 * users are no members. */
static uint64_t add_comm(struct comms *comms, struct paged *joinings, uint64_t first, uint64_t count)
{
	struct comm comm = {.name = joining_at(joinings, first)->key.comm, .made = TIME_MAX, .first_member = first};
	bool defined = false;
	uint64_t end = first;
	for (; end < count && joining_at(joinings, end)->key.comm == comm.name; end++)
		defined |= joining_at(joinings, end)->defined;
	for (uint64_t place = first; place < end; place++) {
		struct joining joining = *joining_at(joinings, place);
		if (joining.defined != defined)
			continue;
		joining.member.rank = defined ? joining.member.rank : (int32_t)comm.member_count;
		*(struct member *)paged_at(&comms->members, first + comm.member_count++) = joining.member;
		comm.size = GREATER(comm.size, joining.size);
		comm.inter |= joining.inter;
		comm.made = LESSER(comm.made, joining.time);
	}
	comm.size = GREATER(comm.size, (int64_t)comm.member_count);
	*(struct comm *)paged_at(&comms->all, comms->count++) = comm;
	return GREATER(end, first + 1);
}

static int enter_comms(struct comms *comms, struct paged_map *unsorted)
{
	struct paged joinings = paged_map_sorted(unsorted, by_comm_then_node);
	for (uint64_t first = 0; first < unsorted->count;)
		first = add_comm(comms, &joinings, first, unsorted->count);
	paged_free(&joinings);
	paged_sort(&comms->all, comms->count, by_making);
	for (uint64_t number = 0; number < comms->count; number++) {
		struct comm comm = comms_at(comms, number);
		((struct comm_entry *)paged_map_get(&comms->by_name, &comm.name))->number = number;
	}
	return paged_status(&joinings) | comms_status(comms);
}

void comms_free(struct comms *comms)
{
	if (!comms)
		return;
	paged_free(&comms->all);
	paged_free(&comms->members);
	paged_map_free(&comms->by_name);
	free(comms);
}

/* Frees the joinings, which are those of so many nodes. NULL unless they were all `found`. */
static struct comms *comms_from(struct paged_map *joinings, size_t nodes, int found)
{
	struct comms *comms = allocate(1, sizeof *comms);
	*comms = (struct comms){.lock = PTHREAD_MUTEX_INITIALIZER,
				.all = paged_holding(sizeof(struct comm), joinings->items.held),
				.members = paged_holding(sizeof(struct member), joinings->items.held),
				.by_name = PAGED_MAP_OF(struct comm_entry, nodes),
				.world = ident_of("world")};
	if (found == 0 && enter_comms(comms, joinings) == 0)
		return comms;
	paged_map_free(joinings);
	comms_free(comms);
	return NULL;
}

struct comms *comms_defined(struct trace *trace, const struct node *nodes, size_t count)
{
	struct paged_map joinings = PAGED_MAP_OF(struct joining, COMMS_IN_USE * count);
	int result = 0;
	for (size_t i = 0; i < count && result == 0; i++)
		result = find_definitions(trace, &nodes[i], &joinings);
	return comms_from(&joinings, count, result);
}

static void *find_comms(struct trace *trace)
{
	struct paged_map joinings = PAGED_MAP_OF(struct joining, COMMS_IN_USE * trace->node_count);
	return comms_from(&joinings, trace->node_count, find_joinings(trace, ident_of("world"), &joinings));
}

static void release(void *comms)
{
	comms_free(comms);
}

REMEMBERED(struct comms, comms_of, find_comms, release)

uint64_t comms_count(const struct comms *comms)
{
	return comms->count;
}

struct comm comms_at(struct comms *comms, uint64_t number)
{
	pthread_mutex_lock(&comms->lock);
	struct comm comm = *(const struct comm *)paged_read(&comms->all, number);
	pthread_mutex_unlock(&comms->lock);
	comm.number = number;
	return comm;
}

const struct comm *comms_find(struct comms *comms, const struct ident *name, struct comm *room)
{
	pthread_mutex_lock(&comms->lock);
	const struct comm_entry *entry = paged_map_find(&comms->by_name, name ? &name : &comms->world);
	if (entry) {
		*room = *(const struct comm *)paged_read(&comms->all, entry->number);
		room->number = entry->number;
	}
	pthread_mutex_unlock(&comms->lock);
	return entry ? room : NULL;
}

struct member comm_member_at(struct comms *comms, const struct comm *comm, size_t n)
{
	pthread_mutex_lock(&comms->lock);
	struct member member = *(const struct member *)paged_read(&comms->members, comm->first_member + n);
	pthread_mutex_unlock(&comms->lock);
	return member;
}

/* The first guess is right for `world` and its copies. */
const struct member *comm_member(struct comms *comms, const struct comm *comm, int32_t node, struct member *room)
{
	size_t low = 0, high = comm->member_count;
	for (size_t at = (size_t)node < high ? (size_t)node : high / 2; low < high; at = (low + high) / 2) {
		*room = comm_member_at(comms, comm, at);
		if (room->node == node)
			return room;
		if (room->node < node)
			low = at + 1;
		else
			high = at;
	}
	return NULL;
}

void comm_members(struct comms *comms, const struct comm *comm, struct buffer *members)
{
	members->length = 0;
	for (size_t n = 0; n < comm->member_count; n++)
		*BUFFER_PUSH(members, struct member) = comm_member_at(comms, comm, n);
	BUFFER_SORT(members, struct member, by_rank);
}

int comms_status(struct comms *comms)
{
	pthread_mutex_lock(&comms->lock);
	int result = paged_status(&comms->all) | paged_status(&comms->members) | paged_map_status(&comms->by_name);
	pthread_mutex_unlock(&comms->lock);
	return result;
}

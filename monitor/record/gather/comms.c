/* A communicator is known by its parent and a key, as enum origin says. The two groups of one that joins worlds are
 * paired through the `link` notes of their roots. */
#include <stdio.h>
#include <stdlib.h>

#include "monitor/record/gather/run.h"

enum { COMMS_IN_USE = 8 }; /* by one process at a time, as a rule */

struct shared {
	struct {
		uint64_t turn; /* from the mark, so that a parent's children are neighbours in the map */
		uint64_t origin, scope, mark;
	} key;
	const struct ident *base, *name;
	bool crosses; /* it may hold processes of several worlds */
};

struct comm_membership {
	struct {
		uint64_t shared, side, rank;
	} key;
	int32_t node; /* plus one */
};

/* How often a part has noted a mark that may recur. */
struct occurrence {
	struct {
		uint64_t parent, mark, part;
	} key;
	uint64_t count;
};

/* What a root has found out for the rest of its group. */
struct half_comm {
	struct {
		uint64_t parent, mark;
	} key;
	size_t shared;
	int side;
	int32_t spawner;
};

struct uniting {
	struct run *run;
	struct map halves;
	unsigned comms, windows;
	bool giving_up; /* on roots that left no part */
};

void memberships_open(struct run *run)
{
	size_t in_use = COMMS_IN_USE * run->parts.count;
	run->memberships = PAGED_MAP_OF(struct membership, in_use);
	run->occurrences = PAGED_MAP_OF(struct occurrence, 0);
	run->shared = PAGED_MAP_OF(struct shared, in_use);
	run->members = PAGED_MAP_OF(struct comm_membership, in_use);
}

int memberships_status(const struct run *run)
{
	return paged_map_status(&run->memberships) | paged_map_status(&run->occurrences) |
	       paged_map_status(&run->shared) | paged_map_status(&run->members);
}

void memberships_close(struct run *run)
{
	paged_map_free(&run->memberships);
	paged_map_free(&run->occurrences);
	paged_map_free(&run->shared);
	paged_map_free(&run->members);
}

/* The same members make communicators with the same mark in the same order. */
void membership_add(struct run *run, struct part *part, struct membership own)
{
	if (own.origin == ORIGIN_GROUP) {
		struct occurrence sought = {.key = {(uint64_t)own.parent, (uint64_t)own.mark, part->key}};
		own.mark = (int64_t)((uint64_t)own.mark +
				     ((struct occurrence *)paged_map_get(&run->occurrences, &sought))->count++);
	}
	if (!part->end_membership)
		part->first_membership = run->memberships.count;
	part->least_comm = part->end_membership ? LESSER(part->least_comm, own.key.label) : own.key.label;
	part->greatest_comm = GREATER(part->greatest_comm, own.key.label);
	*(struct membership *)paged_map_get(&run->memberships, &own.key) = own;
	part->end_membership = run->memberships.count;
}

bool membership_find(struct run *run, const struct part *part, uint64_t label, struct membership *copy)
{
	if (label < part->least_comm || label > part->greatest_comm)
		return false;
	run_lock();
	const struct membership *own = paged_map_find(&run->memberships, &(struct membership_key){label, part->key});
	if (own)
		*copy = *own;
	run_unlock();
	return own;
}

static struct shared *shared_at(struct run *run, size_t place)
{
	return paged_map_at(&run->shared, place - 1);
}

static size_t share(struct uniting *uniting, enum origin origin, uint64_t scope, int64_t mark, bool crosses)
{
	struct run *run = uniting->run;
	/* A split has its turn in the high half of the mark. */
	uint64_t bits = (uint64_t)mark, high = origin == ORIGIN_CHILD ? bits >> 32 : 0;
	struct shared sought = {.key = {high ?: bits, origin, scope, high ? (uint32_t)bits + 1ULL : 0}};
	struct shared *shared = paged_map_get(&run->shared, &sought);
	char base[sizeof "c4294967295"] = "world";
	if (!shared->base && (origin != ORIGIN_WORLD || scope))
		snprintf(base, sizeof base, origin == ORIGIN_WINDOW ? "w%u" : "c%u",
			 origin == ORIGIN_WINDOW ? ++uniting->windows : ++uniting->comms);
	shared->base = shared->base ?: ident_of(base);
	shared->crosses = crosses;
	return paged_map_place(&run->shared, shared) + 1;
}

static int by_time(const void *a, const void *b)
{
	return ORDER(((const struct link *)a)->time, ((const struct link *)b)->time);
}

/* The links of one sort that wait for a partner, the earliest first. */
struct link_queue {
	struct {
		int64_t key, role, size, remote;
	} key;
	size_t first, last; /* places, plus one */
};

static void pair_up(struct link *links, size_t count, bool by_key)
{
	struct map queues = MAP_OF(struct link_queue);
	size_t *next = allocate(count + 1, sizeof *next);
	for (size_t place = 1; place <= count; place++) {
		struct link *link = &links[place - 1];
		if (link->partner || (!by_key && llabs(link->role) != ROLE_SPAWNER))
			continue;
		int64_t key = by_key ? link->key : 0;
		struct link_queue *queue =
			map_find(&queues, &(struct link_queue){.key = {key, -link->role, link->remote, link->size}});
		if (queue && queue->first) {
			link->partner = queue->first;
			links[queue->first - 1].partner = place;
			queue->first = next[queue->first];
			continue;
		}
		queue = map_get(&queues, &(struct link_queue){.key = {key, link->role, link->size, link->remote}});
		*(queue->first ? &next[queue->last] : &queue->first) = place;
		queue->last = place;
	}
	free(next);
	map_free(&queues);
}

static struct membership *membership_of(struct run *run, const struct link *link)
{
	return paged_map_get(&run->memberships, &(struct membership_key){(uint64_t)link->label, link->part});
}

static void pair_links(struct run *run)
{
	BUFFER_EACH (&run->links, struct link, link) {
		link->time = time_of(&((struct part *)map_find(&run->parts, &link->part))->scale, link->ticks);
		link->size = membership_of(run, link)->size;
		link->remote = membership_of(run, link)->remote;
	}
	BUFFER_SORT(&run->links, struct link, by_time);
	struct link *links = BUFFER_ITEMS(&run->links, struct link);
	size_t count = BUFFER_COUNT(&run->links, struct link);
	for (size_t i = 0; i < count; i++)
		membership_of(run, &links[i])->link = i + 1;
	pair_up(links, count, true);
	pair_up(links, count, false);
}

static void lead_half(struct uniting *uniting, struct half_comm *half, size_t place)
{
	struct run *run = uniting->run;
	const struct link *links = BUFFER_ITEMS(&run->links, struct link), *link = &links[place - 1];
	size_t first = link->partner ? LESSER(place, link->partner) : place;
	half->shared = share(uniting, ORIGIN_HALF, 0, (int64_t)first, true);
	half->side = link->role ? link->role < 0 : place != first;
	half->spawner = NONE;
	if (link->role == ROLE_SPAWNED && link->partner)
		half->spawner = ((struct part *)map_find(&run->parts, &links[link->partner - 1].part))->node;
}

static void join_half(struct uniting *uniting, struct part *part, struct membership *own, size_t parent)
{
	struct half_comm sought = {.key = {parent, (uint64_t)own->mark}}, *half = map_get(&uniting->halves, &sought);
	if (own->link) {
		lead_half(uniting, half, own->link);
	} else if (!half->shared && uniting->giving_up) {
		half->shared = share(uniting, ORIGIN_HALF, parent, own->mark, true);
		half->spawner = NONE;
	}
	own->shared = half->shared;
	own->side = half->side;
	if (half->shared && half->spawner != NONE)
		part->parent = half->spawner;
}

static void find_shared(struct uniting *uniting, struct part *part, struct membership *own)
{
	struct membership parent;
	if (!membership_find(uniting->run, part, (uint64_t)own->parent, &parent)) {
		uint64_t scope = own->origin == ORIGIN_NETWORK ? part->network : (uint64_t)part->first_node;
		own->shared = share(uniting, own->origin, scope, own->mark, false);
	} else if (parent.shared && own->origin == ORIGIN_HALF) {
		join_half(uniting, part, own, parent.shared);
	} else if (parent.shared) {
		bool crosses = shared_at(uniting->run, parent.shared)->crosses;
		own->shared = share(uniting, own->origin, parent.shared, own->mark, crosses);
		own->side = own->remote ? parent.side : 0;
	}
}

static struct comm_membership *member_at(struct run *run, size_t shared, int64_t side, int64_t rank)
{
	return paged_map_get(&run->members, &(struct comm_membership){.key = {shared, (uint64_t)side, (uint64_t)rank}});
}

/* False if there is nothing new to learn of it yet. */
static bool unite(struct uniting *uniting, struct part *part, uint64_t place)
{
	struct run *run = uniting->run;
	struct membership own = *(const struct membership *)paged_map_at(&run->memberships, place);
	if (own.shared)
		return false;
	find_shared(uniting, part, &own);
	*(struct membership *)paged_map_get(&run->memberships, &own.key) = own;
	if (!own.shared)
		return false;
	struct shared *shared = shared_at(run, own.shared);
	shared->name = shared->name ?: own.name;
	if (shared->crosses)
		member_at(run, own.shared, own.side, own.rank)->node = part->node + 1;
	return true;
}

static bool unite_more(struct uniting *uniting)
{
	bool progress = false;
	MAP_EACH (&uniting->run->parts, struct part, part)
		for (uint64_t place = part->first_membership; place < part->end_membership; place++)
			progress |= unite(uniting, part, place);
	return progress && memberships_status(uniting->run) == 0;
}

void comms_unite(struct run *run)
{
	struct uniting uniting = {.run = run, .halves = MAP_OF(struct half_comm)};
	pair_links(run);
	while (unite_more(&uniting))
		;
	uniting.giving_up = true;
	unite_more(&uniting);
	map_free(&uniting.halves);
}

/* Scripts count on `world`, whatever the program calls it. */
const struct ident *comm_token(struct run *run, const struct membership *own)
{
	if (!own->shared)
		return NULL;
	run_lock();
	struct shared shared = *shared_at(run, own->shared);
	run_unlock();
	if (!shared.name || shared.base == ident_of("world"))
		return shared.base;
	struct buffer text = {0};
	buffer_print(&text, "%s:%s", IDENT_TEXT(shared.base), IDENT_TEXT(shared.name));
	const struct ident *token = ident_of(must_alloc(text.data));
	buffer_free(&text);
	return token;
}

int32_t comm_foreign_peer(struct run *run, const struct membership *own, int32_t rank)
{
	struct comm_membership *member = member_at(run, own->shared, own->remote ? !own->side : 0, rank);
	if (!member->node) {
		member->node = ++run->node_count;
		run_trouble(run, "the program is connected to processes that were not recorded");
	}
	return member->node - 1;
}

/* A communicator is known by its parent and a key, as enum origin says. The two groups of one that joins worlds are
 * paired through the `link` notes of their roots. */
#include <stdlib.h>

#include "monitor/record/run.h"

struct shared {
	struct {
		uint64_t origin, scope, mark;
	} key;
	const struct word *base, *name;
	bool crosses; /* it may hold processes of several worlds */
};

struct member {
	struct {
		uint64_t shared, side, rank;
	} key;
	int32_t node; /* plus one */
};

/* What a root has found out for the rest of its group. */
struct half {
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

static struct shared *shared_at(const struct run *run, size_t place)
{
	return &BUFFER_ITEMS(&run->shared.items, struct shared)[place - 1];
}

static size_t share(struct uniting *uniting, enum origin origin, uint64_t scope, int64_t mark, bool crosses)
{
	struct run *run = uniting->run;
	struct shared sought = {.key = {origin, scope, (uint64_t)mark}}, *shared = map_get(&run->shared, &sought);
	if (!shared->base && origin == ORIGIN_WORLD && !scope)
		shared->base = word_of("world");
	else if (!shared->base)
		shared->base = origin == ORIGIN_WINDOW ? word_format("w%u", ++uniting->windows)
						       : word_format("c%u", ++uniting->comms);
	shared->crosses = crosses;
	return (size_t)(shared - shared_at(run, 1)) + 1;
}

static int by_time(const void *a, const void *b)
{
	return ORDER(((const struct link *)a)->time, ((const struct link *)b)->time);
}

static void pair_up(struct link *links, size_t count, bool by_key)
{
	for (size_t i = 0; i < count; i++)
		for (size_t k = i + 1; k < count && !links[i].partner; k++) {
			const struct link *a = &links[i], *b = &links[k];
			bool keys_fit = by_key ? a->key == b->key : llabs(a->role) == ROLE_SPAWNER;
			if (!b->partner && keys_fit && a->role == -b->role && a->size == b->remote &&
			    a->remote == b->size) {
				links[i].partner = k + 1;
				links[k].partner = i + 1;
			}
		}
}

static struct membership *membership_of(const struct run *run, const struct link *link)
{
	return map_find(&((struct part *)map_find(&run->parts, &link->part))->memberships, &link->label);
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

static void lead_half(struct uniting *uniting, struct half *half, size_t place)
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
	struct half sought = {.key = {parent, (uint64_t)own->mark}}, *half = map_get(&uniting->halves, &sought);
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
	const struct membership *parent = map_find(&part->memberships, &own->parent);
	if (!parent) {
		uint64_t scope = own->origin == ORIGIN_NETWORK ? part->network : (uint64_t)part->first_node;
		own->shared = share(uniting, own->origin, scope, own->mark, false);
	} else if (parent->shared && own->origin == ORIGIN_HALF) {
		join_half(uniting, part, own, parent->shared);
	} else if (parent->shared) {
		bool crosses = shared_at(uniting->run, parent->shared)->crosses;
		own->shared = share(uniting, own->origin, parent->shared, own->mark, crosses);
		own->side = own->remote ? parent->side : 0;
	}
}

static struct member *member_at(struct run *run, size_t shared, int64_t side, int64_t rank)
{
	return map_get(&run->members, &(struct member){.key = {shared, (uint64_t)side, (uint64_t)rank}});
}

static bool unite_more(struct uniting *uniting)
{
	bool progress = false;
	MAP_EACH (&uniting->run->parts, struct part, part)
		MAP_EACH (&part->memberships, struct membership, own) {
			if (own->shared)
				continue;
			find_shared(uniting, part, own);
			if (!own->shared)
				continue;
			progress = true;
			struct shared *shared = shared_at(uniting->run, own->shared);
			shared->name = shared->name ? shared->name : own->name;
			if (shared->crosses)
				member_at(uniting->run, own->shared, own->side, own->rank)->node = part->node + 1;
		}
	return progress;
}

void comms_unite(struct run *run)
{
	struct uniting uniting = {.run = run, .halves = MAP_OF(struct half)};
	run->shared = (struct map)MAP_OF(struct shared);
	run->members = (struct map)MAP_OF(struct member);
	pair_links(run);
	while (unite_more(&uniting))
		;
	uniting.giving_up = true;
	unite_more(&uniting);
	map_free(&uniting.halves);
}

/* Scripts count on `world`, whatever the program calls it. */
const struct word *comm_token(const struct run *run, const struct membership *own)
{
	if (!own->shared)
		return NULL;
	const struct shared *shared = shared_at(run, own->shared);
	bool plain = !shared->name || shared->base == word_of("world");
	return plain ? shared->base : word_format("%s:%s", shared->base->text, shared->name->text);
}

int32_t comm_foreign_peer(struct run *run, const struct membership *own, int32_t rank)
{
	struct member *member = member_at(run, own->shared, own->remote ? !own->side : 0, rank);
	if (!member->node) {
		member->node = ++run->node_count;
		run_trouble(run, "the program is connected to processes that were not recorded");
	}
	return member->node - 1;
}

/* Each MPI world keeps its ranks in order, and worlds and lone processes follow each other as they started. */
#include <stdlib.h>

#include "monitor/record/gather/run.h"

enum { MISSING_LISTED = 200 };

struct world {
	struct {
		uint64_t job, size, instance;
	} key;
	int32_t first_node; /* plus one */
};

struct seat {
	struct {
		uint64_t job, size, rank;
	} key;
	uint64_t taken;
};

struct lost_program {
	const struct word *key;
	int count;
};

/* A lone process that started first, such as a driver script, must not push the first world off its ranks. */
static int by_start(const void *a, const void *b)
{
	const struct part *x = a, *y = b;
	if (!x->size != !y->size)
		return x->size ? -1 : 1;
	int order = ORDER(time_of(&x->scale, x->first_ticks), time_of(&y->scale, y->first_ticks));
	return order ? order : ORDER(x->key, y->key);
}

static int by_node(const void *a, const void *b)
{
	return ORDER(((const struct part *)a)->node, ((const struct part *)b)->node);
}

/* Where the launcher names no job, a rank that comes again is of the next one. */
static void seat_rank(struct run *run, struct part *part, struct map *worlds, struct map *seats)
{
	struct seat wanted = {.key = {part->job, (uint64_t)part->size, (uint64_t)part->rank}};
	struct world sought = {
		.key = {part->job, (uint64_t)part->size, ((struct seat *)map_get(seats, &wanted))->taken++}};
	struct world *world = map_get(worlds, &sought);
	if (!world->first_node) {
		world->first_node = run->node_count + 1;
		run->node_count += (int32_t)part->size;
	}
	part->first_node = world->first_node - 1;
	part->node = part->first_node + (int32_t)part->rank;
}

static void list_gap(struct buffer *text, int32_t from, int32_t until)
{
	if (from == until || text->length > MISSING_LISTED)
		return;
	buffer_print(text, until - from > 1 ? "%s%d-%d" : "%s%d", text->length ? "," : "", from, until - 1);
	if (text->length > MISSING_LISTED)
		buffer_print(text, ",...");
}

static int by_node_sought(const void *node, const void *part)
{
	return ORDER(*(const int32_t *)node, ((const struct part *)part)->node);
}

static struct part *part_at(const struct run *run, const struct address *address)
{
	const struct address *known = map_find(&run->addresses, address);
	return known ? bsearch(&(int32_t){known->node - 1}, run->parts.items.data, run->parts.count,
			       sizeof(struct part), by_node_sought)
		     : NULL;
}

static void find_victims(struct run *run)
{
	MAP_EACH (&run->parts, struct part, part)
		BUFFER_EACH (&part->victims, struct address, address) {
			struct part *victim = part_at(run, address);
			if (victim)
				victim->killed = GREATER(victim->killed, time_of(&part->scale, address->ticks));
		}
}

static void find_children(const struct run *run, const struct buffer *children, int32_t parent, struct map *lost)
{
	BUFFER_EACH (children, struct address, started) {
		struct part *child = part_at(run, started);
		if (child)
			child->parent = parent;
		else
			((struct lost_program *)map_get(lost, &started->program))->count++;
	}
}

/* What a process that is no node has started is in the recorder's notes. */
static void find_parents(struct run *run)
{
	struct map lost = MAP_OF(struct lost_program);
	find_children(run, &run->recorder.children, NONE, &lost);
	MAP_EACH (&run->parts, struct part, part)
		find_children(run, &part->children, part->node, &lost);
	MAP_EACH (&lost, struct lost_program, program)
		run_trouble(
			run,
			"%s, spawned %d %s, was not recorded: it is linked statically, ended before its first call, or "
			"ran on a host that lacks aimsfs or is out of reach",
			word_text(program->key), program->count, program->count == 1 ? "time" : "times");
	run->lost_children = lost.count;
	map_free(&lost);
}

void nodes_number(struct run *run)
{
	struct map worlds = MAP_OF(struct world), seats = MAP_OF(struct seat);
	run->addresses = (struct map)MAP_OF(struct address);
	map_sort(&run->parts, by_start);
	MAP_EACH (&run->parts, struct part, part) {
		if (part->size)
			seat_rank(run, part, &worlds, &seats);
		else
			part->first_node = part->node = run->node_count++;
		BUFFER_EACH (&part->addresses, struct address, own)
			*(struct address *)map_get(&run->addresses, own) =
				(struct address){own->key, .node = part->node + 1};
	}
	map_free(&worlds);
	map_free(&seats);
	map_sort(&run->parts, by_node);
	int32_t next = 0;
	MAP_EACH (&run->parts, struct part, part) {
		list_gap(&run->missing, next, part->node);
		next = part->node + 1;
	}
	list_gap(&run->missing, next, run->node_count);
	find_parents(run);
	find_victims(run);
}

/* A process that left no part still gets a number, so that what was sent to it shows as unmatched. */
static int32_t node_outside_world(struct run *run, const struct part *part, int32_t peer, uint64_t comm_label)
{
	if (peer >= PEER_FOREIGN) {
		struct membership comm;
		return membership_find(run, part, comm_label, &comm)
			       ? comm_foreign_peer(run, &comm, peer - PEER_FOREIGN)
			       : NONE;
	}
	if (!part->network)
		return NONE;
	struct address *addressee = map_get(&run->addresses, &(struct address){.key = {part->network, peer}});
	if (!addressee->node)
		addressee->node = ++run->node_count;
	return addressee->node - 1;
}

int32_t node_of_peer(struct run *run, const struct part *part, int32_t peer, uint64_t comm_label)
{
	if (peer < part->size)
		return part->first_node + peer;
	run_lock();
	int32_t node = node_outside_world(run, part, peer, comm_label);
	run_unlock();
	return node;
}

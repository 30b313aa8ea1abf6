/* Ties each lock to the holder before it. Epochs are taken in the order in which their unlocks returned. */
#include <stdlib.h>

#include "filters/replay/linker.h"

/* An epoch that later ones may still have waited for. */
struct holder {
	int32_t node;
	int references;
	uint64_t order;
	struct end unlocking;
	struct record give;
};

struct target {
	int64_t key; /* a node; NONE for the locks on all of them */
	struct holder *latest, *exclusive;
};

struct locked_window {
	uint64_t key;
	struct map targets;
	uint64_t epochs;
};

static void let_go(struct linker *linker, struct holder *holder)
{
	if (!holder || --holder->references)
		return;
	end_fill(linker, holder->node, &holder->unlocking, holder->give.partners ? &holder->give : NULL);
	free(holder);
}

static void replace(struct linker *linker, struct holder **place, struct holder *holder)
{
	let_go(linker, *place);
	holder->references++;
	*place = holder;
}

static void forget(struct linker *linker, struct locked_window *window)
{
	MAP_EACH (&window->targets, struct target, target) {
		let_go(linker, target->latest);
		let_go(linker, target->exclusive);
	}
	map_free(&window->targets);
}

void locks_open(struct linker *linker)
{
	linker->holders = (struct map)MAP_OF(struct locked_window);
}

void locks_forget(struct linker *linker)
{
	MAP_EACH (&linker->holders, struct locked_window, window)
		forget(linker, window);
	map_free(&linker->holders);
	buffer_free(&linker->epochs);
}

static void tie_to(struct linker *linker, const struct epoch *epoch, struct holder *before)
{
	const struct end *ends[] = {&epoch->locked, &epoch->unlocked};
	for (size_t i = 0; i < COUNT(ends); i++) {
		if (!before || before->node == epoch->node || !before->unlocking.blank ||
		    before->unlocking.time > ends[i]->time) {
			end_fill(linker, epoch->node, ends[i], NULL);
			continue;
		}
		struct record tie = {.use = WAIT_LOCK_CONTENTION,
				     .peer = before->node,
				     .key = before->give.key,
				     .given = before->unlocking.time,
				     .partners = 1,
				     .hops = 1};
		before->give.peer = epoch->node;
		need_fill(linker, epoch->node, ends[i], tie, &before->give);
	}
}

static void take_epoch(struct linker *linker, struct locked_window *window, const struct epoch *epoch)
{
	map_get(&window->targets, &(int64_t){NONE});
	struct target *target = map_get(&window->targets, &(int64_t){epoch->target});
	struct target *all = BUFFER_ITEMS(&window->targets.items, struct target);
	struct holder *before = epoch->exclusive ? target->latest : target->exclusive;
	if (epoch->exclusive && all->latest && (!before || all->latest->order > before->order))
		before = all->latest;
	tie_to(linker, epoch, before);

	struct holder *holder = allocate(1, sizeof *holder);
	uint64_t key = hash_number(hash_number(epoch->window, (uint64_t)epoch->node), (uint64_t)epoch->line);
	*holder = (struct holder){
		epoch->node, 0, ++window->epochs, epoch->unlocking, {RECORD_GIVE, WAIT_LOCK_CONTENTION, .key = key}};
	replace(linker, &target->latest, holder);
	if (epoch->exclusive) {
		replace(linker, &target->exclusive, holder);
		if (target != all)
			replace(linker, &all->exclusive, holder);
	}
}

static int latest_first(const void *left, const void *right)
{
	const struct epoch *a = right, *b = left;
	int order = ORDER(a->unlocked.time, b->unlocked.time);
	order = order ? order : ORDER(a->unlocking.time, b->unlocking.time);
	order = order ? order : ORDER(a->node, b->node);
	return order ? order : ORDER(a->line, b->line);
}

void locks_settle(struct linker *linker, int64_t time)
{
	/* Sorting only once the pile has doubled keeps a lagging node from making this quadratic. */
	if (time < TIME_MAX && linker->epochs.length <= 2 * linker->epochs_left)
		return;
	BUFFER_SORT(&linker->epochs, struct epoch, latest_first);
	for (; linker->epochs.length; linker->epochs.length -= sizeof(struct epoch)) {
		const struct epoch *epoch = (const struct epoch *)(linker->epochs.data + linker->epochs.length) - 1;
		if (epoch->unlocked.time >= time)
			break;
		struct locked_window *window = map_get(&linker->holders, &epoch->window);
		if (!window->epochs)
			window->targets = (struct map)MAP_OF(struct target);
		if (epoch->frees) {
			forget(linker, window);
			map_remove(&linker->holders, window);
		} else {
			take_epoch(linker, window, epoch);
		}
	}
	linker->epochs_left = linker->epochs.length;
}

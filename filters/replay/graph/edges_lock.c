/* Links each lock to the holder before it. Epochs are taken in the order in which their unlocks returned. */
#include <stdlib.h>

#include "filters/replay/graph/builder.h"

/* An epoch that later ones may still have waited for. */
struct holder {
	int32_t node;
	int references;
	uint64_t order;
	struct end unlocking;
	struct record source;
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

static void let_go(struct builder *builder, struct holder *holder)
{
	if (!holder || --holder->references)
		return;
	end_fill(builder, &holder->unlocking, holder->source.partners ? &holder->source : NULL);
	free(holder);
}

static void replace(struct builder *builder, struct holder **place, struct holder *holder)
{
	let_go(builder, *place);
	holder->references++;
	*place = holder;
}

static void forget(struct builder *builder, struct locked_window *window)
{
	MAP_EACH (&window->targets, struct target, target) {
		let_go(builder, target->latest);
		let_go(builder, target->exclusive);
	}
	map_free(&window->targets);
}

void locks_open(struct builder *builder)
{
	builder->holders = (struct map)MAP_OF(struct locked_window);
}

void locks_forget(struct builder *builder)
{
	MAP_EACH (&builder->holders, struct locked_window, window)
		forget(builder, window);
	map_free(&builder->holders);
	buffer_free(&builder->epochs.all);
}

static void edge_to(struct builder *builder, const struct epoch *epoch, struct holder *before)
{
	const struct end *ends[] = {&epoch->locked, &epoch->unlocked};
	for (size_t i = 0; i < COUNT(ends); i++) {
		if (!before || before->node == epoch->node || !before->unlocking.blank ||
		    before->unlocking.time > ends[i]->time) {
			end_fill(builder, ends[i], NULL);
			continue;
		}
		struct record edge = {.use = WAIT_LOCK_CONTENTION,
				      .peer = end_track(&before->unlocking),
				      .key = before->source.key,
				      .given = before->unlocking.time,
				      .partners = 1,
				      .hops = 1};
		target_fill(builder, ends[i], &edge, &before->source);
	}
}

static void take_epoch(struct builder *builder, struct locked_window *window, const struct epoch *epoch)
{
	map_get(&window->targets, &(int64_t){NONE});
	struct target *target = map_get(&window->targets, &(int64_t){epoch->target});
	struct target *all = BUFFER_ITEMS(&window->targets.items, struct target);
	struct holder *before = epoch->exclusive ? target->latest : target->exclusive;
	if (epoch->exclusive && all->latest && (!before || all->latest->order > before->order))
		before = all->latest;
	edge_to(builder, epoch, before);

	struct holder *holder = allocate(1, sizeof *holder);
	uint64_t key = hash_number(hash_number(epoch->window, (uint64_t)epoch->node), (uint64_t)epoch->line);
	*holder = (struct holder){
		epoch->node, 0, ++window->epochs, epoch->unlocking, {RECORD_SOURCE, WAIT_LOCK_CONTENTION, .key = key}};
	replace(builder, &target->latest, holder);
	if (epoch->exclusive) {
		replace(builder, &target->exclusive, holder);
		if (target != all)
			replace(builder, &all->exclusive, holder);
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

static void settle_epoch(struct builder *builder, const void *item)
{
	const struct epoch *epoch = item;
	struct locked_window *window = map_get(&builder->holders, &epoch->window);
	if (!window->epochs)
		window->targets = (struct map)MAP_OF(struct target);
	if (epoch->frees) {
		forget(builder, window);
		map_remove(&builder->holders, window);
	} else {
		take_epoch(builder, window, epoch);
	}
}

void locks_settle(struct builder *builder, int64_t time)
{
	static const struct pile_kind epochs = {sizeof(struct epoch), offsetof(struct epoch, unlocked.time),
						latest_first, settle_epoch};
	pile_settle(builder, &builder->epochs, &epochs, time);
}

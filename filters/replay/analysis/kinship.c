#include "filters/replay/analysis/kinship.h"

#include "filters/replay/analysis/routines.h"
#include "filters/replay/analysis/store.h"

enum { SAMPLES_MIN = 4 };

struct leading_path {
	struct cost_key key; /* without a path */
	const struct cost *row;
};

static struct cost_key piece_of(const struct cost *row)
{
	return (struct cost_key){row->key.node, .code = row->key.code};
}

/* A path that ends in its first routine has no line, so it is the same for a master and its workers. */
static void sum_paths(struct kinship *kinship)
{
	kinship->paths = (struct map)MAP_OF(struct cost);
	kinship->leading = (struct map)MAP_OF(struct leading_path);
	COSTS_EACH (kinship->sampled, row) {
		struct cost sum = {piece_of(row), row->count, .time = row->time};
		const struct stack_frame *path = sum.key.path = frame_at_work(row->key.path);
		if (path && (path->caller || path->site) && routine_is_code(path->routine))
			cost_add(&kinship->paths, &sum);
	}
	MAP_EACH (&kinship->paths, struct cost, row) {
		struct leading_path *leading = map_get(&kinship->leading, (struct cost_key[]){piece_of(row)});
		if (row->count >= SAMPLES_MIN && (!leading->row || costliest_first(row, leading->row) < 0))
			leading->row = row;
	}
}

static const struct cost *leading_path(const struct kinship *kinship, const struct cost *row)
{
	const struct leading_path *leading = map_find(&kinship->leading, (struct cost_key[]){piece_of(row)});
	return leading ? leading->row : NULL;
}

bool kinship_with(struct kinship *kinship, const struct cost *work)
{
	if (!kinship->sampled && !kinship->failed)
		kinship->failed = !(kinship->sampled = sampled_of(kinship->trace));
	if (kinship->failed)
		return false;
	if (!kinship->paths.item_size)
		sum_paths(kinship);
	map_free(&kinship->wanted);
	kinship->wanted = (struct map)MAP_OF(struct cost);
	const struct cost *most = leading_path(kinship, work);
	MAP_EACH (&kinship->paths, struct cost, row)
		if (most && 2 * row->time >= most->time && leading_path(kinship, row) == most)
			map_get(&kinship->wanted, &(struct cost_key){.path = row->key.path});
	rows_share(kinship->group, &kinship->wanted, NULL);
	return kinship->wanted.count;
}

bool is_akin(const struct kinship *kinship, const struct cost *row)
{
	const struct cost *most = leading_path(kinship, row);
	return most && map_find(&kinship->wanted, &(struct cost_key){.path = most->key.path});
}

int kinship_close(struct kinship *kinship)
{
	map_free(&kinship->paths);
	map_free(&kinship->leading);
	map_free(&kinship->wanted);
	return kinship->failed ? -1 : 0;
}

#include "monitor/record/live/present.h"

#include "monitor/record/gather/lines.h"

static bool has_seat(const struct part *part)
{
	return part->size || part->addresses.length;
}

/* A rank is told its number as MPI_Init ends. Until then it would pass for a further node beside its world. */
static void drop_late_ranks(struct run *run)
{
	int64_t ranks = 0, size = 0;
	MAP_EACH (&run->parts, struct part, part) {
		ranks += part->size > 0;
		size = GREATER(size, part->size);
	}
	for (size_t i = run->parts.count; ranks < size && i--;) {
		struct part *part = &BUFFER_ITEMS(&run->parts.items, struct part)[i];
		if (part->presence != PRESENCE_GONE && !has_seat(part))
			run_drop_part(run, part);
	}
}

/* A process in another time namespace shares only the time of day with whoever looked. */
static int64_t ticks_at(const struct run *run, const struct part *part, const struct sighted_part *sighting)
{
	const struct clock *clock = map_find(&run->clocks, &part->clock);
	if (sighting->clock == part->clock)
		return sighting->when.ticks;
	return clock->last.ticks + (int64_t)((long double)(sighting->when.wall - clock->last.wall) / clock->tick);
}

/* A receive before the cut has its send before it too, and that was recorded before anybody looked. */
static void cut_living(struct run *run, const struct census *census)
{
	int64_t cut = TIME_MAX;
	MAP_EACH (&run->parts, struct part, part) {
		int64_t seen = time_of(&part->scale, ticks_at(run, part, map_find(&census->parts, &part->key)));
		cut = part->presence == PRESENCE_GONE ? cut : LESSER(cut, seen);
	}
	if (cut == TIME_MAX)
		return;
	run->end = cut;
	MAP_EACH (&run->parts, struct part, part) {
		part->until_ticks = ticks_of(&part->scale, cut);
		if (part->presence == PRESENCE_GONE && part->last_ticks > part->until_ticks)
			part->presence = PRESENCE_RUNNING;
		if (part->presence == PRESENCE_GONE)
			continue;
		part->ended = part->finished_usage = part->finished_unseen = false;
		part->closed = 0;
	}
}

int present_load(struct run *run, const char *drop, const struct census *census)
{
	if (run_load_chosen(run, drop, &census->parts) < 0)
		return -1;
	run->is_running = census->has_recorder || census->has_living;
	if (census->has_living && !census->has_recorder)
		run_trouble(run, "`record` is gone, so no trace will be written; `aimsfs pack -o FILE %s` makes one",
			    drop);
	MAP_EACH (&run->parts, struct part, part) {
		const struct sighted_part *sighting = map_find(&census->parts, &part->key);
		part->presence = sighting->presence;
		if (part->presence != PRESENCE_GONE && sighting->clock == part->clock)
			clock_add_reading(run, part->clock, sighting->when);
	}
	drop_late_ranks(run);
	if (!run->parts.count)
		return 0;
	MAP_EACH (&run->parts, struct part, part)
		lines_survey(run, part);
	clocks_align(run);
	nodes_number(run);
	cut_living(run, census);
	comms_unite(run);
	return 0;
}

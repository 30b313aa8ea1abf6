#include "monitor/record/live/present.h"

#include "monitor/record/gather/lines.h"
#include "monitor/record/live/recording.h"

enum { HOSTS_NAMED = 200 };

static long double wall_in_tick(const struct clock *clock)
{
	return (long double)(clock->last.wall - clock->first.wall) /
	       (long double)GREATER(clock->last.ticks - clock->first.ticks, 1);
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
		if (part->presence != PRESENCE_GONE && !part_has_seat(part))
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

void present_cut(struct part *part, int64_t time)
{
	part->until_ticks = LESSER(part->until_ticks, ticks_of(&part->scale, time));
	if (part->presence == PRESENCE_GONE && part->last_ticks > part->until_ticks)
		part->presence = PRESENCE_RUNNING;
	if (part->presence == PRESENCE_GONE) {
		part->until_ticks = INT64_MAX;
		return;
	}
	part->ended = part->finished_usage = part->finished_unseen = false;
	part->closed = 0;
}

/* A receive before the cut has its send before it too, and that was recorded before anybody looked. A host that has
 * stopped answering holds nobody back. */
static void cut_living(struct run *run, const struct census *census)
{
	int64_t cut = TIME_MAX;
	MAP_EACH (&run->parts, struct part, part) {
		int64_t seen = time_of(&part->scale, ticks_at(run, part, map_find(&census->parts, &part->key)));
		if (presence_is_living(part->presence))
			cut = LESSER(cut, seen);
		else if (part->presence == PRESENCE_UNKNOWN)
			present_cut(part, seen);
	}
	if (cut == TIME_MAX)
		return;
	run->end = cut;
	MAP_EACH (&run->parts, struct part, part)
		present_cut(part, cut);
}

static const struct word *joined(const struct map *hosts)
{
	struct buffer text = {0};
	size_t count = hosts->count;
	for (size_t i = 0; i < count && i < HOSTS_NAMED; i++)
		buffer_print(&text, "%s%s", i ? " " : "",
			     word_token(BUFFER_ITEMS(&hosts->items, const struct word *)[i]));
	if (count > HOSTS_NAMED)
		buffer_print(&text, " and %zu more", count - HOSTS_NAMED);
	return word_take(&text);
}

static void tell_what_is_amiss(struct run *run, const char *drop, const struct census *census)
{
	if (census->has_living && !census->has_recorder && census->at_home)
		run_trouble(run, "`record` is gone, so no trace will be written; `aimsfs pack -o FILE %s` makes one",
			    drop);
	if (census->unseen.count)
		run_trouble(run, "no answer came from %.400s", joined(&census->unseen)->text);
	if (run->hidden.count)
		run_trouble(run, "%.200s cannot be seen from %.200s", drop, joined(&run->hidden)->text);
	MAP_EACH (&census->unseen, const struct word *, host)
		map_get(&run->hidden, host);
	if (run->hidden.count)
		*BUFFER_PUSH(&run->facts, struct pair) =
			(struct pair){word_of(FACT_UNSEEN_HOSTS), joined(&run->hidden), 0};
}

/* Clocks are compared as a job begins, and again only at its end. Till then the time of day, which NTP steers, tells
 * how far their crystals have drifted apart since. */
static void compare_by_time_of_day(struct run *run)
{
	MAP_EACH (&run->clocks, struct clock, clock) {
		const struct clock *other = clock->compared ? map_find(&run->clocks, &clock->reference) : NULL;
		if (!other || clock->moments[0].own != clock->moments[1].own ||
		    LESSER(clock->last.wall - clock->first.wall, other->last.wall - other->first.wall) < SECOND)
			continue;
		long double ticks = (long double)(clock->last.ticks - clock->moments[0].own);
		clock->moments[1].own = clock->last.ticks;
		clock->moments[1].other += (int64_t)(ticks * wall_in_tick(clock) / wall_in_tick(other));
	}
}

int present_load(struct run *run, const char *drop, const struct census *census, struct lineage *lineage)
{
	if (run_load_chosen(run, drop, &census->parts) < 0)
		return -1;
	run->is_running = census->has_recorder || census->has_living;
	tell_what_is_amiss(run, drop, census);
	MAP_EACH (&run->parts, struct part, part) {
		const struct sighted_part *sighting = map_find(&census->parts, &part->key);
		part->presence = sighting->presence;
		if (part->presence != PRESENCE_GONE && sighting->clock == part->clock)
			clock_add_reading(run, part->clock, sighting->when);
	}
	drop_late_ranks(run);
	lineage_mark(lineage, run);
	if (!run->parts.count)
		return 0;
	lines_survey(run);
	compare_by_time_of_day(run);
	clocks_align(run);
	lineage_keep_time(lineage, run);
	nodes_number(run);
	cut_living(run, census);
	comms_unite(run);
	return 0;
}

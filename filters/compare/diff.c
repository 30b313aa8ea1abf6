#include "filters/compare/diff.h"

#include <stdlib.h>

#include "filters/replay/analysis/analysis.h"
#include "filters/tables/profile.h"
#include "monitor/base/decimal.h"

/* Adds one run's rows. `side` is 0 for the first run and 1 for the second. */
typedef int gatherer(struct trace *, int side, struct map *changes);

static struct change *add(struct map *changes, struct change_key key, int side, int64_t count, int64_t time,
			  int64_t self)
{
	struct change *change = map_get(changes, &key);
	change->count[side] = capped_sum(change->count[side], count);
	change->time[side] = capped_sum(change->time[side], time);
	change->self[side] = capped_sum(change->self[side], self);
	return change;
}

static int add_profile(const struct profile *profile, bool by_site, int side, struct map *changes)
{
	for (size_t i = 0; profile && i < profile->count; i++) {
		const struct profile_row *row = &profile->rows[i];
		struct change_key key = {row->name, by_site ? row->site : NULL, NONE};
		add(changes, key, side, row->calls, row->time, row->self)->sampled[side] = row->sampled;
	}
	return profile ? 0 : -1;
}

static int gather_names(struct trace *trace, int side, struct map *changes)
{
	return add_profile(profile_of(trace), false, side, changes);
}

static int gather_sites(struct trace *trace, int side, struct map *changes)
{
	return add_profile(sites_of(trace), true, side, changes);
}

static int gather_waits(struct trace *trace, int side, struct map *changes)
{
	const struct costs *waits = waits_of(trace);
	if (!waits)
		return -1;
	COSTS_EACH (waits, row)
		add(changes, (struct change_key){word_of(use_names[row->key.use]), row->key.code.site, row->key.node},
		    side, row->count, row->time, row->time);
	return 0;
}

static int by_change(const void *first, const void *second)
{
	const struct change *a = first, *b = second;
	int order = ORDER(llabs(b->time[1] - b->time[0]), llabs(a->time[1] - a->time[0]));
	order = order ?: word_compare(a->key.name, b->key.name);
	order = order ?: word_compare(a->key.site, b->key.site);
	return order ?: ORDER(a->key.node, b->key.node);
}

static int find_changes(const struct place *place, gatherer *gather, struct map *changes)
{
	if (gather(place->first->trace, 0, changes) < 0 || gather(place->second->trace, 1, changes) < 0)
		return -1;
	map_sort(changes, by_change);
	return 0;
}

int profile_changes(const struct place *place, struct map *changes)
{
	return find_changes(place, gather_names, changes);
}

/* The columns that every table has after those of its key. */
#define SIDES "time_a time_b change percent"

static void write_sides(const struct change *change, struct table *table)
{
	for (int side = 0; side < 2; side++) {
		bool unknown = change->sampled[side] || (change->sampled[!side] && !change->count[side]);
		table_optional(table, unknown ? NONE : change->count[side], NONE);
	}
	table_seconds(table, change->time[0]);
	table_seconds(table, change->time[1]);
	table_seconds(table, change->time[1] - change->time[0]);
	table_percent(table, change->time[1] - change->time[0], change->time[0]);
}

static void write_name(const struct change *change, struct table *table)
{
	table_word(table, change->key.name);
	write_sides(change, table);
	table_seconds(table, change->self[0]);
	table_seconds(table, change->self[1]);
}

static void write_site(const struct change *change, struct table *table)
{
	table_word(table, change->key.site);
	table_word(table, change->key.name);
	write_sides(change, table);
}

static void write_wait(const struct change *change, struct table *table)
{
	table_word(table, change->key.name);
	table_integer(table, change->key.node);
	table_word(table, change->key.site);
	write_sides(change, table);
}

static int write_changes(const struct place *place, gatherer *gather, const char *columns,
			 void (*write)(const struct change *, struct table *), struct table *table)
{
	struct map changes = MAP_OF(struct change);
	int result = find_changes(place, gather, &changes);
	if (result == 0) {
		table_begin(table, TABLE_ALIGNED, columns);
		MAP_EACH (&changes, struct change, change)
			write(change, table);
	}
	map_free(&changes);
	return result;
}

int diff_profile_table(const struct place *place, struct table *table)
{
	return write_changes(place, gather_names, "name calls_a calls_b " SIDES " self_a self_b", write_name, table);
}

int diff_sites_table(const struct place *place, struct table *table)
{
	return write_changes(place, gather_sites, "site name calls_a calls_b " SIDES, write_site, table);
}

int diff_waits_table(const struct place *place, struct table *table)
{
	return write_changes(place, gather_waits, "pattern node site count_a count_b " SIDES, write_wait, table);
}

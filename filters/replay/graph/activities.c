#include "filters/replay/graph/activities.h"

#include <stdlib.h>

#include "monitor/base/checksum.h"

uint64_t hash_number(uint64_t seed, uint64_t number)
{
	uint64_t pair[] = {seed, number};
	return checksum(pair, sizeof pair);
}

uint64_t hash_word(uint64_t seed, const struct word *word)
{
	return hash_number(seed, word ? checksum(word->text, word->length) : 0);
}

uint64_t hash_ident(uint64_t seed, const struct ident *ident)
{
	char room[IDENT_ROOM];
	const char *text = ident_text(ident, room);
	return hash_number(seed, ident ? checksum(text, strlen(text)) : 0);
}

size_t activity_with(struct activities *activities, struct activity_key key)
{
	size_t known = activities->all.count;
	struct activity *activity = map_get(&activities->all, &key);
	if (activities->all.count > known) {
		activity->likeness =
			hash_word(hash_word(hash_word(key.use, key.code.name), key.code.site), key.code.after);
		activity->type = call_type(use_is_work(key.use) ? NULL : key.code.name);
	}
	return (size_t)(activity - activity_at(activities, 0));
}

struct activities activities_open(void)
{
	struct activities activities = {.regions = MAP_OF(struct region), .all = MAP_OF(struct activity)};
	map_get(&activities.regions, &(struct region_key){.parent = SIZE_MAX});
	activity_with(&activities, (struct activity_key){.use = USE_UNKNOWN});
	activity_with(&activities, (struct activity_key){.region = UINT32_MAX, .use = USE_SETUP});
	activity_with(&activities, (struct activity_key){.use = USE_PAUSED});
	return activities;
}

void activities_close(struct activities *activities)
{
	map_free(&activities->regions);
	map_free(&activities->all);
}

/* Looks outward from a region, though not so far that absurd nesting would take quadratic time. */
static size_t region_named(const struct activities *activities, size_t region, const struct word *name)
{
	enum { DEPTH_MAX = 1024 };
	for (int depth = 0; region != NO_REGION && depth < DEPTH_MAX; depth++) {
		if (region_at(activities, region)->key.name == name)
			return region;
		region = region_at(activities, region)->key.parent;
	}
	return NO_REGION;
}

size_t region_inside(struct activities *activities, size_t parent, const struct word *name, const struct word *site)
{
	struct region *region = map_get(&activities->regions, &(struct region_key){parent, name, site});
	if (!region->stands_for)
		region->stands_for = region_named(activities, parent, name);
	if (!region->stands_for) {
		region->stands_for = activities->regions.count - 1;
		region->computing = activity_with(
			activities,
			(struct activity_key){(uint32_t)region->stands_for, USE_COMPUTING, {name, site, NULL}});
	}
	return region->stands_for;
}

size_t activity_of_computing(struct activities *activities, size_t region, const struct word *after,
			     const struct word *site)
{
	if (region != NO_REGION)
		return region_at(activities, region)->computing;
	return activity_with(activities, (struct activity_key){NO_REGION, USE_COMPUTING, {NULL, site, after}});
}

size_t activity_before_anew(struct activities *activities, size_t call, const struct word *after)
{
	const struct activity *known = activity_at(activities, call);
	size_t computing = activity_of_computing(activities, known->key.region, after, known->key.code.site);
	struct approach *approaches = activity_at(activities, call)->approaches;
	approaches[1] = approaches[0];
	approaches[0] = (struct approach){after, computing};
	return computing;
}

size_t activity_of_sleep(struct activities *activities, size_t computing)
{
	struct activity_key key = activity_at(activities, computing)->key;
	key.use = USE_SLEEP;
	return activity_with(activities, key);
}

static bool has_wrapped_site(const struct activity *activity, const struct word *site)
{
	for (size_t i = 0; i < WRAPPED_SITES; i++)
		if (activity->wrapped_sites[i] == site)
			return true;
	return false;
}

void activity_add_wrapped_site(struct activity *activity, const struct word *site)
{
	if (has_wrapped_site(activity, site))
		return;
	for (const struct word **kept = activity->wrapped_sites; site && kept < activity->wrapped_sites + WRAPPED_SITES;
	     kept++)
		if (!*kept || word_compare(site, *kept) < 0) {
			const struct word *displaced = *kept;
			*kept = site;
			site = displaced;
		}
}

bool activity_has_site(const struct activity *activity, const struct word *site)
{
	return activity->key.code.site == site || (site && has_wrapped_site(activity, site));
}

/* Regions are numbered as they are met, so a parent comes before what lies in it. */
static size_t *join_regions(struct activities *activities, const struct activities *other)
{
	size_t *numbers = allocate(other->regions.count, sizeof *numbers);
	for (size_t i = NO_REGION + 1; i < other->regions.count; i++) {
		const struct region_key *key = &region_at(other, i)->key;
		numbers[i] = region_inside(activities, numbers[key->parent], key->name, key->site);
	}
	return numbers;
}

uint32_t *activities_join(struct activities *activities, const struct activities *other)
{
	size_t *regions = join_regions(activities, other);
	uint32_t *numbers = allocate(other->all.count, sizeof *numbers);
	bool changed = false;
	for (size_t i = 0; i < other->all.count; i++) {
		struct activity_key key = activity_at(other, i)->key;
		key.region = i == ACTIVITY_ABSENT ? key.region : (uint32_t)regions[key.region];
		numbers[i] = (uint32_t)activity_with(activities, key);
		changed |= numbers[i] != i;
		for (size_t k = 0; k < WRAPPED_SITES; k++)
			activity_add_wrapped_site(activity_at(activities, numbers[i]),
						  activity_at(other, i)->wrapped_sites[k]);
	}
	free(regions);
	if (changed)
		return numbers;
	free(numbers);
	return NULL;
}

/* A sleep has the sites of its computing. */
bool activity_computes_in(const struct activities *activities, size_t number, const struct word *name)
{
	struct activity_key key = activity_at(activities, number)->key;
	if (!use_is_work(key.use))
		return false;
	key.use = USE_COMPUTING;
	return activity_has_site(map_find(&activities->all, &key), name) ||
	       region_named(activities, key.region, name) != NO_REGION;
}

#include "filters/replay/graph/activities.h"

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

static size_t activity_with(struct activities *activities, struct activity_key key)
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

size_t activity_of_call(struct activities *activities, size_t region, const struct word *name, const struct word *site,
			enum use use)
{
	uint32_t *recent =
		&activities->recent[((site ? site->id : 0) * 7 + (name ? name->id : 0) + region) % RECENT_CALLS];
	const struct activity_key *key = &activity_at(activities, *recent)->key;
	if (key->code.site != site || key->code.name != name || key->region != region || key->use != use)
		*recent = (uint32_t)activity_with(activities,
						  (struct activity_key){(uint32_t)region, use, {name, site, NULL}});
	return *recent;
}

size_t activity_of_computing(struct activities *activities, size_t region, const struct word *after,
			     const struct word *site)
{
	if (region != NO_REGION)
		return region_at(activities, region)->computing;
	return activity_with(activities, (struct activity_key){NO_REGION, USE_COMPUTING, {NULL, site, after}});
}

size_t activity_before(struct activities *activities, size_t call, const struct word *after)
{
	const struct activity *known = activity_at(activities, call);
	for (size_t i = 0; i < COUNT(known->approaches); i++)
		if (known->approaches[i].after == after && known->approaches[i].activity)
			return known->approaches[i].activity;
	size_t computing = activity_of_computing(activities, known->key.region, after, known->key.code.site);
	if (activity_at(activities, computing)->key.region == NO_REGION)
		activity_at(activities, computing)->wrapped_site = activity_at(activities, call)->wrapped_site;
	struct approach *approaches = activity_at(activities, call)->approaches;
	approaches[1] = approaches[0];
	approaches[0] = (struct approach){after, computing};
	return computing;
}

size_t activity_of_sleep(struct activities *activities, size_t computing)
{
	struct activity_key key = activity_at(activities, computing)->key;
	key.use = USE_SLEEP;
	size_t sleep = activity_with(activities, key);
	activity_at(activities, sleep)->wrapped_site = activity_at(activities, computing)->wrapped_site;
	return sleep;
}

bool activity_computes_in(const struct activities *activities, size_t number, const struct word *name)
{
	const struct activity_key *key = &activity_at(activities, number)->key;
	return use_is_work(key->use) &&
	       (key->code.site == name || activity_at(activities, number)->wrapped_site == name ||
		region_named(activities, key->region, name) != NO_REGION);
}

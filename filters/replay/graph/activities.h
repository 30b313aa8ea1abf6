/* Numbers the things that stretches are spent on, and the paths of regions that lead to them. */
#pragma once

#include "filters/model/calls.h"
#include "filters/replay/graph/costs.h"

enum {
	RECENT_CALL_BITS = 10,
	WRAPPED_SITES = 4,
	NO_REGION = 0,
	ACTIVITY_IDLE = 0,   /* of a thread that has nothing to do: it is counted nowhere */
	ACTIVITY_ABSENT = 1, /* of a node that has not started */
	ACTIVITY_PAUSED = 2, /* of one whose recording is switched off */
};

struct region {
	struct region_key {
		size_t parent;
		const struct word *name, *site;
	} key;
	size_t stands_for; /* itself; or, on recursion, the outer region of that name */
	size_t computing;  /* the activity */
};

struct activity {
	struct activity_key {
		uint32_t region, use;
		struct code code;
	} key;
	uint64_t likeness; /* the same on all ranks, and for all regions that lead to the same code */
	struct call_type type;
	/* Of a call that is made in a wrapper, or of the computing before one: the call's own sites. They are the first
	 * by their texts, so that the order of reading does not matter. */
	const struct word *wrapped_sites[WRAPPED_SITES];
	/* For a call: the computing that last led to it. One in a loop is reached from before the loop and from within.
	 */
	struct approach {
		const struct word *after;
		size_t activity;
	} approaches[2];
};

struct activities {
	struct map regions, all;
	uint32_t recent[1 << RECENT_CALL_BITS]; /* calls, to be tried before the map */
};

static inline enum use use_of_call(struct call_type type)
{
	if (type.class == CALL_INIT || type.class == CALL_FINALIZE || type.class == CALL_SPAWN)
		return USE_SETUP;
	return call_is_io(type) ? USE_IO : type.foreign ? USE_OTHER : USE_TRANSFER;
}

struct activities activities_open(void);
void activities_close(struct activities *);

size_t region_inside(struct activities *, size_t parent, const struct word *name, const struct word *site);
size_t activity_with(struct activities *, struct activity_key);
size_t activity_of_computing(struct activities *, size_t region, const struct word *after, const struct word *site);

size_t activity_before_anew(struct activities *, size_t call, const struct word *after);

/* The sleep at the place of some computing. */
size_t activity_of_sleep(struct activities *, size_t computing);

static inline struct activity *activity_at(const struct activities *activities, size_t number)
{
	return BUFFER_ITEMS(&activities->all.items, struct activity) + number;
}

static inline struct region *region_at(const struct activities *activities, size_t number)
{
	return BUFFER_ITEMS(&activities->regions.items, struct region) + number;
}

static inline size_t activity_of_call(struct activities *activities, size_t region, const struct word *name,
				      const struct word *site, enum use use)
{
	uint32_t *recent = &activities->recent[words_place(name, site, region * USES + use, RECENT_CALL_BITS)];
	const struct activity_key *key = &activity_at(activities, *recent)->key;
	if (key->code.site != site || key->code.name != name || key->region != region || key->use != use)
		*recent = (uint32_t)activity_with(activities,
						  (struct activity_key){(uint32_t)region, use, {name, site, NULL}});
	return *recent;
}

/* The computing that ends in a call. */
static inline size_t activity_before(struct activities *activities, size_t call, const struct word *after)
{
	const struct activity *known = activity_at(activities, call);
	for (size_t i = 0; i < COUNT(known->approaches); i++)
		if (known->approaches[i].after == after && known->approaches[i].activity)
			return known->approaches[i].activity;
	return activity_before_anew(activities, call, after);
}

void activity_add_wrapped_site(struct activity *, const struct word *site);

/* Its own, or one in a wrapper. */
bool activity_has_site(const struct activity *, const struct word *site);

/* Adds another's activities. Gives their new numbers, to be freed; or NULL if none has changed. */
uint32_t *activities_join(struct activities *, const struct activities *other);

/* Whether the activity is computing inside a region of this name, or at this site. */
bool activity_computes_in(const struct activities *, size_t number, const struct word *name);

/* Hashes that are the same on all ranks. */
uint64_t hash_number(uint64_t seed, uint64_t number);
uint64_t hash_word(uint64_t seed, const struct word *);
uint64_t hash_ident(uint64_t seed, const struct ident *);

/* Meeting a region for the first time: its labels, and whether the user wants it. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/regions/regions.h"

enum { KEYS_MAX = 1 << 18 }; /* on a thread, lest names made at run time eat the memory */

struct known {
	uint64_t key;
	struct probe_region *region;
};

/* A pattern for a routine covers its constructs and lambdas, which are named ROUTINE:LABEL@LINE. */
static bool covers(const char *pattern, const char *name)
{
	char *routine = strdup(name);
	bool found = !fnmatch(pattern, name, 0);
	for (char *at; routine && !found && (at = strrchr(routine, '@'));) {
		*at = 0;
		char *colon = strrchr(routine, ':');
		if (colon)
			*colon = 0;
		found = colon && !fnmatch(pattern, routine, 0);
	}
	free(routine);
	return found;
}

static bool is_among(const char *name, const char *patterns)
{
	char *list = strdup(patterns);
	bool found = false;
	for (char *rest = list, *pattern; !found && (pattern = strsep(&rest, ","));)
		found = covers(pattern, name);
	free(list);
	return found;
}

static enum treatment treatment_of(const char *name)
{
	const char *wanted = SETTING("REGIONS"), *unwanted = SETTING("EXCLUDE_REGIONS");
	if ((wanted && !is_among(name, wanted)) || (unwanted && is_among(name, unwanted)))
		return HIDDEN;
	return probe.mode & MODE_SUMMARY ? COUNTED : SHOWN;
}

static struct probe_region *region_new(struct regions *regions, const char *name)
{
	size_t size = strlen(name) + 1;
	struct probe_region *region = calloc(1, sizeof *region + size);
	if (!region)
		return NULL;
	*region = (struct probe_region){
		.treatment = HIDDEN, .next = regions->all, .text = memcpy(region + 1, name, size)};
	return regions->all = region;
}

static struct probe_region *region_shown(struct regions *regions, const char *name, uintptr_t site)
{
	struct probe_region *region = name && *name ? region_new(regions, name) : NULL;
	if (!region)
		return &regions->hidden;
	region->name = label_of(name);
	region->site = site;
	region->review_after = THROTTLE_ENTRIES;
	region->treatment = treatment_of(name);
	return region;
}

/* Takes the next field of a probe's text, in place. */
static const char *field_take(char **text)
{
	char *field = *text ? strsep(text, " ") : NULL, *to = field;
	for (const char *from = field; from && *from; from++) {
		bool escaped = *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
		*to++ = escaped ? (char)strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from;
		from += escaped ? 2 : 0;
	}
	if (to)
		*to = 0;
	return field ? field : "";
}

static uint32_t label_or_none(const char *text)
{
	return *text && strcmp(text, "-") != 0 ? label_of(text) : 0;
}

static struct probe_region *region_of_text(struct regions *regions, enum region_source source, char *text)
{
	const char *first = field_take(&text), *second = field_take(&text);
	if (source == BY_TEXT)
		return region_shown(regions, first, *first && *second ? SITE_IS_LABEL | label_of(second) : 0);
	struct probe_region *region = region_new(regions, "");
	if (!region)
		return &regions->hidden;
	region->buffers = (struct buffer_names){label_or_none(first), label_or_none(second)};
	return region;
}

/* A compiler may give each use of a constant an address of its own. */
static struct probe_region *region_of_constant(struct regions *regions, enum region_source source, char *text)
{
	uint64_t key = hash_text(source, text) | 1ULL << 63;
	struct known *known = map_try(&regions->known, &key);
	if (known && !known->region)
		known->region = region_of_text(regions, source, text);
	return known ? known->region : &regions->hidden;
}

/* An address is learned anew after an unload, yet a routine that is running must keep its region. */
static struct probe_region *region_of_function(struct regions *regions, uintptr_t address, const char *name)
{
	uint64_t key = hash_text(address, name) | 1ULL << 63;
	struct known *known = map_try(&regions->known, &key);
	if (known && !known->region)
		known->region = region_shown(regions, name, site_known(regions, address + 1));
	return known ? known->region : &regions->hidden;
}

static struct probe_region *region_meet(struct regions *regions, uint64_t key, enum region_source source,
					const char *text, int length)
{
	char *copy = source == BY_FUNCTION ? function_name(key) : strndup(text, length < 0 ? SIZE_MAX : (size_t)length);
	struct probe_region *region = &regions->hidden;
	if (copy && source == BY_FUNCTION)
		region = region_of_function(regions, key, copy);
	else if (copy && source == BY_NAME)
		region = region_shown(regions, copy, site_known(regions, regions->caller));
	else if (copy)
		region = region_of_constant(regions, source, copy);
	free(copy);
	return region;
}

static struct probe_region *region_learn(struct regions *regions, uint64_t key, enum region_source source,
					 const char *text, int length)
{
	KEEP_ERRNO;
	int64_t start = clock_ticks();
	HOLD_SIGNALS;
	struct probe_region *region = region_meet(regions, key, source, text, length);
	struct known *known = map_try(&regions->known, &key);
	if (known)
		known->region = region;
	track_paused(regions->track, start);
	return region;
}

static void forget_addresses(struct regions *regions)
{
	regions->unloads = __atomic_load_n(&probe_unloads, __ATOMIC_RELAXED);
	memset(regions->cache, 0, sizeof regions->cache);
	memset(regions->track->pages, 0, sizeof regions->track->pages);
	for (size_t i = regions->known.count; i-- > 0;) {
		struct known *known = BUFFER_ITEMS(&regions->known.items, struct known) + i;
		if (!(known->key >> 63))
			map_remove(&regions->known, known);
	}
}

struct probe_region *region_find(struct regions *regions, uint64_t key, enum region_source source, const char *text,
				 int length)
{
	if (regions->unloads != __atomic_load_n(&probe_unloads, __ATOMIC_RELAXED) && !in_signal_handler())
		forget_addresses(regions);
	const struct known *known = map_find(&regions->known, &key);
	bool is_full = source == BY_NAME && regions->known.count >= KEYS_MAX;
	if (!known && (is_full || in_signal_handler()))
		return source == BY_BUFFERS ? &regions->hidden : &regions->unnamed;
	struct probe_region *region = known ? known->region : region_learn(regions, key, source, text, length);
	*cache_slot(regions, key) = (struct cached){key, region};
	return region;
}

void region_was_not_open(struct regions *regions, const struct probe_region *region)
{
	if (regions->has_complained || !region->text || in_signal_handler())
		return;
	KEEP_ERRNO;
	regions->has_complained = true;
	char *sentence;
	if (asprintf(&sentence,
		     "the region %s was left while it was not open; it ends with the routine that entered it",
		     region->text) < 0)
		return;
	note_text(sentence, "trouble");
	free(sentence);
}

struct map regions_known_none(void)
{
	return (struct map)MAP_OF(struct known);
}

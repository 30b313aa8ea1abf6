#include "monitor/record/live/census.h"

#include <dirent.h>
#include <stdlib.h>

#include "monitor/part/clock.h"

static void add_sighting(struct census *census, struct sighted_part sighting)
{
	struct sighted_part *known = map_get(&census->parts, &sighting.chosen.key);
	if (!known->chosen.folder)
		*known = sighting;
}

static void look_in(struct census *census, const char *drop, const char *folder)
{
	struct sighted_part sighting = {.chosen.folder = folder, .clock = clock_start()};
	sighting.when = clock_read();
	char *path = path_in(drop, folder);
	DIR *listing = opendir(path);
	free(path);
	if (!listing)
		return;
	if (strcmp(folder, LOCAL_LINK) == 0)
		census->has_recorder = presence_of(dirfd(listing), RUN_NOTES) != PRESENCE_GONE;
	for (struct dirent *entry; (entry = readdir(listing));) {
		sighting.chosen.key = ends_with(entry->d_name, ".notes") ? strtoull(entry->d_name, NULL, 16) : 0;
		sighting.presence = sighting.chosen.key ? presence_of(dirfd(listing), entry->d_name) : PRESENCE_UNKNOWN;
		if (sighting.presence != PRESENCE_UNKNOWN)
			add_sighting(census, sighting);
	}
	closedir(listing);
}

void census_take(struct census *census, const char *drop)
{
	*census = (struct census){.parts = {.key_size = sizeof(uint64_t), .item_size = sizeof(struct sighted_part)}};
	look_in(census, drop, LOCAL_LINK);
	look_in(census, drop, ".");
	MAP_EACH (&census->parts, struct sighted_part, part)
		census->has_living |= part->presence != PRESENCE_GONE;
}

void census_free(struct census *census)
{
	map_free(&census->parts);
}

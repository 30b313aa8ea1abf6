#include "monitor/record/live/census.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/part/clock.h"
#include "monitor/record/live/asking.h"

struct census census_new(void)
{
	return (struct census){.parts = {.key_size = sizeof(uint64_t), .item_size = sizeof(struct sighted_part)},
			       .unseen = SET_OF(const struct word *),
			       .hosts = MAP_OF(struct asked_host)};
}

/* A part may be in several folders, and the first sighting counts. */
static const struct sighted_part *add_sighting(struct census *census, struct sighted_part sighting)
{
	struct sighted_part *known = map_get(&census->parts, &sighting.chosen.key);
	if (!known->chosen.folder)
		*known = sighting;
	return known;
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
	if (strcmp(folder, LOCAL_LINK) == 0) {
		census->has_recorder |= presence_of(dirfd(listing), RUN_NOTES) != PRESENCE_GONE;
		add_sighting(census, sighting);
	}
	for (struct dirent *entry; (entry = readdir(listing));) {
		sighting.chosen.key = part_of_notes(entry->d_name);
		sighting.presence = sighting.chosen.key ? presence_of(dirfd(listing), entry->d_name) : PRESENCE_UNKNOWN;
		if (sighting.presence != PRESENCE_UNKNOWN)
			add_sighting(census, sighting);
	}
	closedir(listing);
}

/* Whether something on the host may have gone on since it answered. */
static bool take_answer(struct census *census, const struct asked_host *host)
{
	const struct copies_answer *answer = &host->answer;
	struct sighted_part sighting = {{0, host->key->text}, PRESENCE_GONE, answer->clock, answer->when};
	bool is_unknown = !host->is_fresh && (answer->is_home || !host->parts.length);
	if (answer->is_home) {
		census->has_recorder |= host->is_fresh;
		add_sighting(census, sighting);
	}
	BUFFER_EACH (&host->parts, struct copied_part, part) {
		sighting.chosen.key = part->key;
		sighting.presence = host->is_fresh || part->presence == PRESENCE_GONE ? (enum presence)part->presence
										      : PRESENCE_UNKNOWN;
		is_unknown |= add_sighting(census, sighting)->presence == PRESENCE_UNKNOWN;
	}
	return is_unknown && !answer->has_left;
}

static void take_answers(struct census *census, bool fresh)
{
	for (int home = 1; home >= 0; home--)
		MAP_EACH (&census->hosts, struct asked_host, host) {
			bool is_due =
				host->is_fresh == fresh && !host->answer.is_home == !home && host->answer.when.wall;
			if (is_due && !host->is_own && take_answer(census, host))
				map_get(&census->unseen, &(const struct word *){word_of(host->answer.host)});
		}
}

/* What a process leaves in the drop as a signal strikes is its last state, unless its host knows a later one. */
int census_take(struct census *census, const char *drop, bool (*is_needless)(void *), void *context)
{
	map_free(&census->parts);
	map_free(&census->unseen);
	census->has_recorder = census->has_living = false;
	census->at_home = access(word_format("%s/" LOCAL_LINK "/.", drop)->text, F_OK) == 0;
	if (hosts_ask(&census->hosts, drop, census->at_home, is_needless, context) < 0)
		return -1;
	take_answers(census, true);
	look_in(census, drop, LOCAL_LINK);
	look_in(census, drop, ".");
	take_answers(census, false);
	MAP_EACH (&census->parts, struct sighted_part, part)
		census->has_living |= presence_is_living(part->presence);
	return 0;
}

void census_free(struct census *census)
{
	map_free(&census->parts);
	map_free(&census->unseen);
	hosts_free(&census->hosts);
}

/* Whether a process still writes its files, as another process of its host can tell. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum presence {
	PRESENCE_GONE,
	PRESENCE_RUNNING,
	PRESENCE_STOPPED,
	PRESENCE_UNKNOWN, /* the notes are missing, or still empty */
};

static inline bool presence_is_living(enum presence presence)
{
	return presence == PRESENCE_RUNNING || presence == PRESENCE_STOPPED;
}

/* The key of the part whose notes have this name, or 0. */
uint64_t part_of_notes(const char *name);

/* `notes` is a name in the open folder. It never holds the process up. */
enum presence presence_of(int folder, const char *notes);

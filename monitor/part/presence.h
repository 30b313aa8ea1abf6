/* Whether a process still writes its files, as another process of its host can tell. */
#pragma once

enum presence {
	PRESENCE_GONE,
	PRESENCE_RUNNING,
	PRESENCE_STOPPED,
	PRESENCE_UNKNOWN, /* the notes are missing, or still empty */
};

/* `notes` is a name in the open folder. It never holds the process up. */
enum presence presence_of(int folder, const char *notes);

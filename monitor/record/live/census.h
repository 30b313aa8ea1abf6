/* Which parts a running job has, where each can be read, and whether its process lives. */
#pragma once

#include "monitor/record/gather/run.h"

struct sighted_part {
	struct chosen_part chosen;
	enum presence presence; /* unknown if it lived when its host last answered, which was some time ago */
	uint64_t clock;		/* of whoever looked */
	struct clock_reading when;
};

struct census {
	struct map parts;  /* of struct sighted_part. The key 0 stands for the notes of `record`. */
	struct map unseen; /* a set of words: hosts that should have answered, and have not */
	bool at_home;	   /* the folder of `record` can be seen from here */
	bool has_recorder; /* `record` lives */
	bool has_living;
	struct map hosts; /* of struct asked_host; these last from one census to the next */
};

struct census census_new(void);

/* `drop` is the folder beside the output. All that a process had recorded at its `when` can be read afterwards.
 * The last two are for hosts_ask. -1 if interrupted. */
int census_take(struct census *, const char *drop, bool (*is_needless)(void *), void *context);

void census_free(struct census *);

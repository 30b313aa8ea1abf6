/* Which parts a running job has, where each can be read, and whether its process lives. */
#pragma once

#include "monitor/record/gather/run.h"

struct sighted_part {
	struct chosen_part chosen;
	enum presence presence;
	uint64_t clock; /* of whoever looked */
	struct clock_reading when;
};

struct census {
	struct map parts;  /* of struct sighted_part */
	bool has_recorder; /* `record` lives */
	bool has_living;
};

/* `drop` is the folder beside the output. All that a process had recorded at its `when` can be read afterwards. */
void census_take(struct census *, const char *drop);
void census_free(struct census *);

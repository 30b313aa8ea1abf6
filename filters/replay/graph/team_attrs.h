/* The attributes of threads' calls, which are many and alike: each pattern is searched once, and not each line. */
#pragma once

#include "monitor/trace/event/event.h"

enum team_key { TEAM_NUMBER, TEAM_OBJECT, TEAM_SIZE, TEAM_ROUND, TEAM_KEYS };

struct team_attrs {
	const struct word *pattern;
	bool plain;		  /* it has no other keys, and each value is one of the event's `values` */
	int8_t places[TEAM_KEYS]; /* if so, which; or NONE */
};

/* Good until this thread asks again. */
const struct team_attrs *team_attrs_of(const struct event *);

/* As attrs_number, and NONE if there is none. */
int64_t team_attr(const struct team_attrs *, const struct event *, enum team_key);

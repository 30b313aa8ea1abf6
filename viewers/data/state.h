/* What a thread can be doing, and how every picture shows it. */
#pragma once

#include "monitor/trace/event/event.h"

enum state {
	STATE_COMPUTING,
	STATE_OTHER,
	STATE_MONITOR,
	STATE_IO,
	STATE_ONE_SIDED, /* from here to STATE_RECEIVING, communicating */
	STATE_COLLECTIVE,
	STATE_SENDING,
	STATE_RECEIVING,
	STATE_WAITING, /* the part of a call in which a partner was late */
	STATES
};

struct look {
	const char *label, *colour;
	char letter;
	bool dark; /* text on it is white */
};

extern const struct look state_looks[STATES];

/* Amounts of traffic, from little to much. Its hue is that of sending. */
enum { SHADES = 8 };
extern const char *const traffic_shades[SHADES];

#define INK "#1a1a1a"
#define FAINT_INK "#5f6670"
#define RULE_INK "#dcdfe3"

enum state call_state(const struct word *name);

/* Of a `call`, `flush` or `enter` line. */
enum state event_state(const struct event *);

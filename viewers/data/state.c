#include "viewers/data/state.h"

#include "filters/model/calls.h"

/* Mostly Okabe and Ito's colours. A test holds them apart for each kind of colour blindness. */
const struct look state_looks[STATES] = {
	[STATE_COMPUTING] = {"computing", "#9dd0f2", '.', false},
	[STATE_OTHER] = {"other calls", "#dedbd2", '-', false},
	[STATE_MONITOR] = {"monitor", "#4a4a44", 'm', true},
	[STATE_IO] = {"file I/O", "#f0e442", 'f', false},
	[STATE_ONE_SIDED] = {"one-sided", "#332288", 'o', true},
	[STATE_COLLECTIVE] = {"collective", "#c98bc0", 'c', false},
	[STATE_SENDING] = {"sending", "#0072b2", 's', true},
	[STATE_RECEIVING] = {"receiving", "#009e73", 'r', true},
	[STATE_WAITING] = {"waiting", "#d55e00", 'W', true},
};

const char *const traffic_shades[SHADES] = {"#cfe2ef", "#a6cae3", "#7bb1d5", "#4a94c5",
					    "#1479b5", "#005f97", "#004572", "#002c4d"};

enum state call_state(const struct word *name)
{
	static const enum state by_class[] = {
		[CALL_SEND] = STATE_SENDING,
		[CALL_START] = STATE_SENDING,
		[CALL_RECV] = STATE_RECEIVING,
		[CALL_SENDRECV] = STATE_RECEIVING,
		[CALL_WAIT] = STATE_RECEIVING,
		[CALL_TEST] = STATE_RECEIVING,
		[CALL_PROBE] = STATE_RECEIVING,
		[CALL_COLLECTIVE] = STATE_COLLECTIVE,
		[CALL_ONE_SIDED] = STATE_ONE_SIDED,
		[CALL_IO] = STATE_IO,
		[CALL_FILE] = STATE_IO,
	};
	struct call_type type = call_type(name);
	if (call_synchronizes_window(type))
		return STATE_ONE_SIDED;
	bool listed = (size_t)type.class < sizeof by_class / sizeof *by_class && by_class[type.class];
	return listed ? by_class[type.class] : STATE_OTHER;
}

enum state event_state(const struct event *event)
{
	if (event->kind == KIND_CALL)
		return call_state(event->name);
	return event->kind == KIND_FLUSH ? STATE_MONITOR : STATE_COMPUTING;
}

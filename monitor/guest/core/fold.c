#include "monitor/guest/core/fold.h"

enum { AT_REPEAT, AT_MIN, AT_MAX, AT_OVER };

struct folded_total {
	struct {
		uint64_t name, site;
	} key;
	struct line *line;
};

static void start_total(struct line *total)
{
	if (total->pairs.keys[AT_REPEAT] != KEY_REPEAT)
		total->pairs = (struct pairs){{KEY_REPEAT, KEY_MIN, KEY_MAX, KEY_OVER}, {1, total->dur, total->dur}};
}

static void add_call(struct line *total, const struct line *line)
{
	start_total(total);
	int64_t *values = total->pairs.values;
	values[AT_MIN] = LESSER(values[AT_MIN], line->dur);
	values[AT_MAX] = GREATER(values[AT_MAX], line->dur);
	values[AT_OVER] = line->time + line->dur - total->time;
	values[AT_REPEAT]++;
	total->dur += line->dur;
	if (line->bytes != NONE)
		total->bytes = GREATER(total->bytes, 0) + line->bytes;
}

/* A sleep between two polls is part of their waiting. Its line goes with the later one's. */
static void take_sleep(struct call *call, struct line *poll)
{
	struct line *sleep = poll + 1;
	start_total(poll);
	poll->dur += sleep->dur;
	sleep->name = 0;
	call->ordinal--;
	call->track->run_end = call->track->sleep_end = UINT64_MAX;
}

static struct line *earlier_poll(struct call *call)
{
	struct line *line = call->line, *poll = call->track->last_poll;
	bool slept = call->track->sleep_end == call->ordinal;
	if (poll && poll + 1 + slept == line && poll->name == line->name && poll->site == line->site &&
	    poll->comm == line->comm && poll->peer == line->peer && poll->tag == line->tag) {
		if (slept)
			take_sleep(call, poll);
		return poll;
	}
	call->track->last_poll = line;
	return NULL;
}

static struct line *earlier_total(struct call *call)
{
	KEEP_ERRNO;
	struct map *totals = &call->track->totals;
	if (!totals->item_size)
		*totals = (struct map)MAP_OF(struct folded_total);
	struct folded_total sought = {.key = {call->name, call->site}}, *total = map_try(totals, &sought.key);
	if (!total || total->line)
		return total ? total->line : NULL;
	total->line = call->line;
	call->line->comm = 0;
	call->line->peer = NONE;
	call->line->tag = LINE_NO_TAG;
	return NULL;
}

void call_fold(struct call *call)
{
	struct live_track *track = call->track;
	struct line *earlier = NULL;
	if (probe.mode & MODE_SUMMARY)
		earlier = earlier_total(call);
	else if (probe.mode & MODE_FOLD && call->fruitless && !call->line->pairs.keys[0])
		earlier = earlier_poll(call);
	if (!earlier)
		return;
	add_call(earlier, call->line);
	call->line->name = 0;
	while (track->count && !track->live->lines[track->count - 1].name &&
	       track->ordinal + track->count > call->ordinal)
		track->count--;
}

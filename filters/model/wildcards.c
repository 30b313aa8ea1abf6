#include "filters/model/wildcards.h"

#include <stdlib.h>

#include "filters/model/backlog.h"
#include "filters/model/gaps.h"
#include "filters/model/memo.h"
#include "filters/model/summary.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/event/attrs.h"

struct choice {
	struct channel key, channel;
	int64_t candidates;
};

struct wildcards {
	struct map surplus, undecided; /* of struct channel_count */
	struct map leftover;	       /* likewise, by receiver and communicator: the surplus that nothing takes */
	struct map decided;	       /* of struct choice */
	bool partial;		       /* the trace lacks sends */
};

static struct channel all_of(struct channel channel)
{
	return (struct channel){NONE, channel.to, NO_TAG, channel.comm, channel.partitioned};
}

/* One decision may use up a channel, and so make another. */
static bool decide_some(struct wildcards *wildcards)
{
	struct map choices = MAP_OF(struct choice);
	struct channel fitting[WILDCARDS_MAX];
	MAP_EACH (&wildcards->surplus, struct channel_count, source)
		for (size_t i = source->count > 0 ? channel_wildcards(&source->key, fitting) : 0; i-- > 0;) {
			struct choice *choice = map_get(&choices, &fitting[i]);
			choice->channel = source->key;
			choice->candidates++;
		}
	size_t before = wildcards->decided.count;
	MAP_EACH (&choices, struct choice, choice) {
		int64_t takers = channel_count(&wildcards->undecided, &choice->key);
		if (!takers || choice->candidates > 1 || takers > channel_count(&wildcards->surplus, &choice->channel))
			continue;
		*(struct choice *)map_get(&wildcards->decided, &choice->key) = *choice;
		channel_count_add(&wildcards->undecided, &choice->key, -takers);
		channel_count_add(&wildcards->surplus, &choice->channel, -takers);
	}
	map_free(&choices);
	return wildcards->decided.count > before;
}

static int64_t fitting_count(const struct map *counts, const struct channel *channel)
{
	struct channel fitting[WILDCARDS_MAX];
	int64_t sum = 0;
	for (size_t i = channel_wildcards(channel, fitting); i-- > 0;)
		sum = capped_sum(sum, channel_count(counts, &fitting[i]));
	return sum;
}

static void count_leftover(struct wildcards *wildcards)
{
	MAP_EACH (&wildcards->surplus, struct channel_count, source) {
		struct channel all = all_of(source->key);
		if (source->count > 0 && fitting_count(&wildcards->undecided, &source->key))
			channel_count_add(&wildcards->leftover, &all, source->count);
	}
	MAP_EACH (&wildcards->undecided, struct channel_count, takers) {
		struct channel all = all_of(takers->key);
		channel_count_add(&wildcards->leftover, &all, -takers->count);
	}
}

static void release(void *memory)
{
	struct wildcards *wildcards = memory;
	map_free(&wildcards->surplus);
	map_free(&wildcards->undecided);
	map_free(&wildcards->leftover);
	map_free(&wildcards->decided);
	free(wildcards);
}

static int count_all(struct trace *trace, struct wildcards *wildcards)
{
	struct backlog backlog = backlog_open(trace);
	int result = backlog_count(&backlog, (struct window){.from = TIME_MAX});
	MAP_EACH (&backlog.flying, struct channel_count, item)
		channel_count_add(&wildcards->surplus, &item->key, item->count);
	MAP_EACH (&backlog.wildcards, struct channel_count, item)
		channel_count_add(&wildcards->undecided, &item->key, item->count);
	MAP_EACH (&backlog.posts, struct open_post, post) {
		struct posting asked = posting_asked(&post->line);
		if (asked.fate != POSTING_VOID)
			channel_count_add(asked.wild ? &wildcards->undecided : &wildcards->surplus, &asked.channel,
					  asked.wild ? 1 : -1);
	}
	backlog_close(&backlog);
	return result;
}

static void *make(struct trace *trace)
{
	const struct summary *summary = summary_of(trace);
	const struct gaps *gaps = summary ? gaps_of(trace) : NULL;
	if (!gaps)
		return NULL;
	struct wildcards *wildcards = allocate(1, sizeof *wildcards);
	const struct map counts = MAP_OF(struct channel_count);
	*wildcards = (struct wildcards){counts, counts, counts, MAP_OF(struct choice),
					summary->of[TOTAL_CUT].calls || gaps->tagless.count ||
						trace_fact(trace, "missing-nodes")};
	if (!wildcards->partial && count_all(trace, wildcards) < 0) {
		release(wildcards);
		return NULL;
	}
	while (decide_some(wildcards))
		continue;
	count_leftover(wildcards);
	return wildcards;
}

REMEMBERED(const struct wildcards, wildcards_of, make, release)

bool wildcards_decide(const struct wildcards *wildcards, struct channel *channel)
{
	const struct choice *choice = map_find(&wildcards->decided, channel);
	if (choice)
		*channel = choice->channel;
	return choice;
}

int wildcards_fill_in(struct trace *trace, struct event *line)
{
	if (!(RECEIVE_KINDS & KIND_BIT(line->kind)) || event_is_plain(line) || !attrs_has(line, ATTR_WILDCARD))
		return 0;
	const struct wildcards *wildcards = wildcards_of(trace);
	struct channel channel = channel_of(line, false);
	if (wildcards && wildcards_decide(wildcards, &channel)) {
		line->peer = channel.from;
		line->tag = channel.tag;
		attrs_set_word(line, ATTR_WILDCARD, NULL);
	}
	return wildcards ? 0 : -1;
}

/* If the undecided receives take all the surplus, then what the later ones cannot take the earlier ones must have. */
struct bounds wildcards_taken(const struct wildcards *wildcards, const struct channel *channel,
			      const struct map *posted)
{
	int64_t before = fitting_count(posted, channel);
	if (wildcards->partial || !before)
		return (struct bounds){0, before};
	struct channel all = all_of(*channel);
	int64_t surplus = GREATER(channel_count(&wildcards->surplus, channel), 0);
	int64_t after = GREATER(fitting_count(&wildcards->undecided, channel) - before, 0),
		most = LESSER(surplus, before);
	return (struct bounds){
		channel_count(&wildcards->leftover, &all) ? 0 : LESSER(GREATER(surplus - after, 0), most), most};
}

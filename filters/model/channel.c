#include "filters/model/channel.h"

struct sequence channel_sequence(const struct channel *channel, enum kind kind)
{
	return (struct sequence){kind,
				 channel->partitioned ? VARIANT_PARTITIONED : VARIANT_NONE,
				 kind == KIND_SEND ? channel->to : channel->from,
				 channel->tag,
				 channel->partitioned,
				 .comm = channel->comm ?: ident_of("world")};
}

int channel_compare(const struct channel *a, const struct channel *b)
{
	int order = ORDER(a->from, b->from) ?: ORDER(a->to, b->to) ?: ident_compare(a->comm, b->comm);
	return order ?: ORDER(a->tag, b->tag) ?: ORDER(a->partitioned, b->partitioned);
}

size_t channel_wildcards(const struct channel *channel, struct channel wildcards[WILDCARDS_MAX])
{
	wildcards[0] = wildcards[1] = wildcards[2] = *channel;
	wildcards[0].tag = wildcards[1].tag = NO_TAG;
	wildcards[1].from = wildcards[2].from = NONE;
	return channel->tag == NO_TAG ? 2 : 3;
}

/* Invented counts may be of any size, so sums stop short of overflowing. */
void channel_count_add(struct map *counts, const struct channel *channel, int64_t more)
{
	struct channel_count *item = map_get(counts, channel);
	if (__builtin_add_overflow(item->count, more, &item->count) || item->count > TIME_MAX ||
	    item->count < -TIME_MAX)
		item->count = more > 0 ? TIME_MAX : -TIME_MAX;
	if (!item->count)
		map_remove(counts, item);
}

int64_t channel_count(const struct map *counts, const struct channel *channel)
{
	const struct channel_count *item = map_find(counts, channel);
	return item ? item->count : 0;
}

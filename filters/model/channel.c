#include "filters/model/channel.h"

#include "monitor/trace/event/attrs.h"

struct channel channel_between(int32_t from, int32_t to, int64_t tag, const struct ident *comm)
{
	const struct word *plain = comm && ident_is_plain(comm) ? ident_plain_word(comm) : NULL;
	bool world = plain && plain->length == strlen("world") && memcmp(plain->text, "world", strlen("world")) == 0;
	return (struct channel){from, to, tag, world ? NULL : comm, 0};
}

struct channel channel_of(const struct event *line, bool sends)
{
	struct channel channel = channel_between(sends ? line->node : line->peer, sends ? line->peer : line->node,
						 line->tag, line->comm);
	channel.partitioned = event_is_plain(line) ? 0 : attrs_number(line, ATTR_PARTITIONED, 0);
	return channel;
}

struct channel channel_of_sequence(const struct sequence *sequence, int32_t node)
{
	bool sends = sequence->kind == KIND_SEND;
	struct channel channel = channel_between(sends ? node : sequence->peer, sends ? sequence->peer : node,
						 sequence->tag, sequence->comm);
	channel.partitioned = sequence->variant == VARIANT_PARTITIONED ? sequence->number : 0;
	return channel;
}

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

/* A channel: the messages that cannot overtake one another, so that its k-th send belongs to its k-th receive. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/sequence.h"

/* It has no padding, and so can be a key. A receive's wildcards are a `from` of NONE and a `tag` of NO_TAG. */
struct channel {
	int32_t from, to;
	int64_t tag;
	const struct ident *comm; /* NULL for the world's, however a line spells it */
	int64_t partitioned;	  /* 0, or which pair of partitioned requests has it to itself */
};

/* That of ordinary messages. */
static inline struct channel channel_between(int32_t from, int32_t to, int64_t tag, const struct ident *comm)
{
	const struct word *plain = comm && ident_is_plain(comm) ? ident_plain_word(comm) : NULL;
	bool world = plain && plain->length == strlen("world") && memcmp(plain->text, "world", strlen("world")) == 0;
	return (struct channel){from, to, tag, world ? NULL : comm, 0};
}

/* Of a line that sends, or else of one that posts, receives or probes. */
static inline struct channel channel_of(const struct event *line, bool sends)
{
	struct channel channel = channel_between(sends ? line->node : line->peer, sends ? line->peer : line->node,
						 line->tag, line->comm);
	channel.partitioned = event_is_plain(line) ? 0 : attrs_number(line, ATTR_PARTITIONED, 0);
	return channel;
}

/* Of a sequence of sends or receives on a node, and the reverse. */
static inline struct channel channel_of_sequence(const struct sequence *sequence, int32_t node)
{
	bool sends = sequence->kind == KIND_SEND;
	struct channel channel = channel_between(sends ? node : sequence->peer, sends ? sequence->peer : node,
						 sequence->tag, sequence->comm);
	channel.partitioned = sequence->variant == VARIANT_PARTITIONED ? sequence->number : 0;
	return channel;
}

struct sequence channel_sequence(const struct channel *, enum kind);

int channel_compare(const struct channel *, const struct channel *);

/* The wildcards that match a channel. Returns how many. */
enum { WILDCARDS_MAX = 3 };
size_t channel_wildcards(const struct channel *, struct channel wildcards[WILDCARDS_MAX]);

static inline bool channel_is_wild(const struct channel *channel)
{
	return channel->from == NONE || channel->tag == NO_TAG;
}

/* The items of a map that holds a number for each channel. Those with 0 are not kept. */
struct channel_count {
	struct channel key;
	int64_t count;
};

void channel_count_add(struct map *, const struct channel *, int64_t more);
int64_t channel_count(const struct map *, const struct channel *);

#include "monitor/trace/event/line.h"

#include "monitor/trace/event/pattern.h"

static size_t token_length(const struct word *word)
{
	return word ? word->token_length : 1;
}

static size_t ident_length(const struct ident *ident)
{
	char room[IDENT_ROOM];
	return ident_is_plain(ident) ? token_length(ident_plain_word(ident)) : strlen(ident_token(ident, room));
}

static inline size_t kind_length(enum kind kind)
{
	uint64_t name;
	memcpy(&name, kind_names[kind], sizeof name);
	return 8 - (size_t)__builtin_clzll(le64toh(name)) / 8;
}

size_t line_steady_length(const struct event *e)
{
	size_t length = 12 + integer_length(e->node) + integer_length(e->thread) + kind_length(e->kind);
	length += token_length(e->name) + ident_length(e->comm) + token_length(e->site);
	length += e->peer == NONE ? 1 : integer_length(e->peer);
	length += e->tag == NO_TAG ? 1 : integer_length(e->tag);
	length += e->bytes == NONE ? 1 : integer_length(e->bytes);
	length += e->path ? !!e->attrs + strlen(PATH_KEY) + integer_length(e->path) : !e->attrs;
	if (overflows(e->attrs))
		return length + (size_t)e->values[OVERFLOW_LENGTH];
	return length + (e->attrs ? e->attrs->length : 0);
}

static inline char *put_token(char *to, const struct word *word)
{
	*to++ = '\t';
	if (!word) {
		*to = '-';
		return to + 1;
	}
	if (word->token_length > WORD_SLACK)
		return mempcpy(to, word->token, word->token_length);
	return (char *)memcpy(to, word->token, WORD_SLACK) + word->token_length;
}

static inline char *put_ident(char *to, const struct ident *ident)
{
	if (ident_is_plain(ident))
		return put_token(to, ident_plain_word(ident));
	*to++ = '\t';
	return to + strlen(ident_token(ident, to));
}

static inline char *put_number(char *to, int64_t number, int64_t none)
{
	*to++ = '\t';
	*to = '-';
	return number == none ? to + 1 : integer_put(to, number);
}

char *line_put_attrs(char *to, const struct event *event)
{
	if (overflows(event->attrs))
		to = mempcpy(to, overflow_text(event->values), (size_t)event->values[OVERFLOW_LENGTH]);
	else if (event->attrs)
		to = pattern_fill(to, event->attrs->text, event->values, event->value_count);
	else if (!event->path)
		*to++ = '-';
	if (!event->path)
		return to;
	*to = ',';
	return integer_put(mempcpy(to + !!event->attrs, PATH_KEY, strlen(PATH_KEY)), event->path);
}

char *line_put(char *to, const struct event *event)
{
	to = seconds_put(to, event->time);
	*to++ = '\t';
	to = event->dur ? seconds_put(to, event->dur) : mempcpy(to, "0.000000000", 11);
	to = put_number(to, event->node, NONE);
	to = put_number(to, event->thread, NONE);
	*to++ = '\t';
	to = (char *)memcpy(to, kind_names[event->kind], sizeof kind_names[0]) + kind_length(event->kind);
	to = put_token(to, event->name);
	to = put_number(to, event->peer, NONE);
	to = put_number(to, event->tag, NO_TAG);
	to = put_number(to, event->bytes, NONE);
	to = put_ident(to, event->comm);
	to = put_token(to, event->site);
	*to++ = '\t';
	to = line_put_attrs(to, event);
	*to = '\n';
	return to + 1;
}

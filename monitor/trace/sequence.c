#include "monitor/trace/sequence.h"

#include <inttypes.h>

#include "monitor/base/buffer.h"
#include "monitor/trace/event/total.h"
#include "monitor/trace/writer_rows.h"

#define MESSAGES (KIND_BIT(KIND_SEND) | KIND_BIT(KIND_RECV))

static const struct {
	const char *key;
	uint32_t kinds;
} variants[VARIANTS] = {
	[VARIANT_CUT] = {ATTR_CUT, MESSAGES | KIND_BIT(KIND_COLL) | KIND_BIT(KIND_CALL)},
	[VARIANT_WILDCARD] = {ATTR_WILDCARD, KIND_BIT(KIND_RECV)},
	[VARIANT_PARTITIONED] = {ATTR_PARTITIONED, MESSAGES},
	[VARIANT_PLAN] = {ATTR_PLAN, KIND_BIT(KIND_COLL)},
	[VARIANT_SIZE] = {ATTR_SIZE, KIND_BIT(KIND_COLL)},
};

/* A `skip` line has the kind of its lines as a key. The totals of a gap leave the counting to such lines. */
static int64_t count_of(const struct event *event, enum kind *kind)
{
	static const enum kind skipped[] = {KIND_SEND, KIND_RECV, KIND_COLL, KIND_CALL, KIND_DEF};
	*kind = event->kind;
	if (event->kind != KIND_SKIP)
		return !event_is_total(event) && (event->kind != KIND_CALL || event_repeat(event) == 1);
	for (size_t i = 0; i < COUNT(skipped); i++) {
		int64_t count = attrs_number(event, kind_names[ *kind = skipped[i]], 0);
		if (count > 0)
			return LESSER(count, TIME_MAX);
	}
	return 0;
}

static bool is_epoch(const struct event *event)
{
	return strcmp(word_text(event->name), "access") == 0 || strcmp(word_text(event->name), "exposure") == 0;
}

int64_t sequence_of_unusual(const struct event *event, struct sequence *sequence)
{
	enum kind kind;
	int64_t count = count_of(event, &kind);
	if (!count || (kind == KIND_DEF && !is_epoch(event)))
		return 0;
	*sequence = sequence_plain(event, kind);
	if (kind == KIND_COLL)
		sequence->name = attrs_word(event, ATTR_OP) ?: event->name;
	else if (kind == KIND_CALL || kind == KIND_DEF)
		sequence->window = attrs_ident(event, ATTR_WIN);
	for (enum variant variant = VARIANT_CUT; variant < VARIANTS && !sequence->variant; variant++)
		if (variants[variant].kinds & KIND_BIT(kind) &&
		    (sequence->number = attrs_number(event, variants[variant].key, 0)))
			sequence->variant = variant;
	return count;
}

bool sequence_ignores_values(const struct event *event)
{
	static const char *const naming[] = {ATTR_OP, ATTR_WIN, ATTR_REPEAT};
	if (!event->value_count || event_is_plain(event) || !(SEQUENCE_KINDS & KIND_BIT(event->kind)))
		return true;
	bool matter = event->kind == KIND_SKIP;
	for (enum variant variant = VARIANT_CUT; variant < VARIANTS; variant++)
		matter |= variants[variant].kinds & KIND_BIT(event->kind) && attrs_has(event, variants[variant].key);
	for (size_t i = 0; i < COUNT(naming); i++)
		matter |= attrs_has(event, naming[i]);
	return !matter;
}

struct event skip_line(const struct sequence *sequence, int32_t node, int64_t time, int64_t count)
{
	struct event line = event_blank(KIND_SKIP, node, time);
	line.name = sequence->name ?: word_of("messages");
	line.peer = sequence->peer;
	line.tag = sequence->tag;
	line.comm = sequence->comm;
	struct buffer attrs = {0};
	buffer_print(&attrs, "%s=%" PRId64, kind_names[sequence->kind], count);
	if (sequence->variant)
		buffer_print(&attrs, ",%s=%" PRId64, variants[sequence->variant].key, sequence->number);
	if (sequence->window) {
		char room[IDENT_ROOM];
		const char *window = ident_text(sequence->window, room);
		buffer_print(&attrs, ",win=");
		attrs.length +=
			token_escape(must_alloc(buffer_room(&attrs, 4 * strlen(window))), window, strlen(window), ",=");
	}
	attrs_parse(&line, must_alloc(attrs.data), attrs.length);
	buffer_free(&attrs);
	return line;
}

#include "filters/text/formatter.h"

#include "filters/text/split.h"
#include "monitor/base/hash.h"
#include "monitor/trace/event/line.h"

enum {
	TEMPLATE_BITS = 10,
	TEXT_MAX = 255,
	SHORT_COPY = 32, /* most pieces take one copy of a fixed size */
	LONG_COPY = 80,
	ROOM = TEXT_MAX + LONG_COPY + (7 + EVENT_VALUES) * DECIMAL_ROOM,
	MILLISECOND = SECOND / 1000,
};

/* An earlier line with the same kind, labels and path, from the tab before its kind on. */
struct line_template {
	uintptr_t labels[EVENT_LABELS];
	int64_t path, tag, bytes;
	int32_t peer;
	uint32_t shape; /* see shape_of; 0 in a free slot */
	bool is_too_long;
	/* Offsets in the text: the tabs before these two fields, and each value, with the text's end after the last. */
	uint8_t peer_at, comm_at, stops[EVENT_VALUES + 1];
	char text[TEXT_MAX + LONG_COPY + 1];
};

struct formatter {
	int64_t millisecond; /* of the latest line, in nanoseconds */
	size_t clock_length;
	char clock[DECIMAL_ROOM]; /* its text, of which the last six digits do not count */
	struct line_template templates[1 << TEMPLATE_BITS];
};

static __attribute__((noinline)) void set_clock(struct formatter *formatter, int64_t time)
{
	formatter->millisecond = time - time % MILLISECOND;
	formatter->clock_length = (size_t)(seconds_put(formatter->clock, time) - formatter->clock) - 6;
}

struct formatter *formatter_new(void)
{
	struct formatter *formatter = allocate(1, sizeof *formatter);
	set_clock(formatter, 0);
	return formatter;
}

static inline uint32_t shape_of(const struct event *event)
{
	return ~(event->kind | (uint32_t)event->value_count << 16);
}

static inline struct line_template *slot_of(struct formatter *formatter, const struct event *event)
{
	const uintptr_t *labels = event->labels;
	uint64_t mixed = (labels[0] + 2 * labels[1] + 4 * labels[2] + 8 * labels[3]) << 8;
	mixed += ((uint64_t)event->path << 5) + event->kind;
	return &formatter->templates[hash_place(mixed, TEMPLATE_BITS)];
}

static inline bool fits(const struct line_template *template, const struct event *event)
{
	return template->shape == shape_of(event) && template->path == event->path &&
	       memcmp(template->labels, event->labels, sizeof template->labels) == 0;
}

/* The line's values are 0, and so lie where the pattern has its marks. */
static void take_text(struct line_template *template, struct event event, char *line)
{
	memset(event.values, 0, sizeof event.values);
	const char *end = line_put(line, &event), *tabs[COLUMNS] = {line};
	for (int column = DUR; column < COLUMNS; column++)
		tabs[column] = rawmemchr(tabs[column - 1] + 1, '\t');
	const char *start = tabs[KIND], *pattern = word_text(event.attrs), *rest = pattern;
	if ((template->is_too_long = end - start > TEXT_MAX))
		return;
	memcpy(template->text, start, (size_t)(end - start));
	template->peer_at = (uint8_t)(tabs[PEER] - start);
	template->comm_at = (uint8_t)(tabs[COMM] - start);
	for (unsigned i = 0; i < event.value_count; i++) {
		rest = (const char *)rawmemchr(rest, VALUE_MARK) + 1;
		template->stops[i] = (uint8_t)((tabs[ATTRS] - start) + (rest - pattern));
	}
	template->stops[event.value_count] = (uint8_t)(end - start);
}

/* It uses the room after the text. */
static __attribute__((noinline)) void make(struct line_template *template, const struct event *event,
					   struct buffer *text)
{
	memcpy(template->labels, event->labels, sizeof template->labels);
	template->shape = shape_of(event);
	template->path = event->path;
	template->peer = event->peer;
	template->tag = event->tag;
	template->bytes = event->bytes;
	if (!(template->is_too_long = overflows(event->attrs)))
		take_text(template, *event, must_alloc(buffer_room(text, line_room(event))));
}

ALWAYS_INLINE char *put_piece(char *to, const struct line_template *template, size_t from, size_t until,
			      size_t usual_bytes)
{
	if (UNLIKELY(until - from > usual_bytes))
		return mempcpy(to, template->text + from, until - from);
	return (char *)memcpy(to, template->text + from, usual_bytes) + (until - from);
}

static inline char *put_microseconds(char *to, uint32_t nanoseconds)
{
	return triple_put(triple_put(to, nanoseconds / 1000), nanoseconds % 1000);
}

static inline char *put_times(char *to, struct formatter *formatter, const struct event *event)
{
	if ((uint64_t)(event->time - formatter->millisecond) >= MILLISECOND)
		set_clock(formatter, event->time);
	to = (char *)memcpy(to, formatter->clock, sizeof "4611686018.427" + 1) + formatter->clock_length;
	to = put_microseconds(to, (uint32_t)(event->time - formatter->millisecond));
	memcpy(to, "\t0.000 ", 8);
	if (event->dur >= MILLISECOND)
		return seconds_put(to + 1, event->dur);
	return put_microseconds(to + strlen("\t0.000"), (uint32_t)event->dur);
}

static inline char *put_field(char *to, int64_t number, int64_t none)
{
	to[0] = '\t';
	to[1] = '-';
	return number == none ? to + 2 : integer_put(to + 1, number);
}

static inline char *fill(char *to, const struct line_template *template, const struct event *event)
{
	to = integer_put(stpcpy(to, "\t"), event->node);
	to = integer_put(stpcpy(to, "\t"), event->thread);
	if (event->peer == template->peer && event->tag == template->tag && event->bytes == template->bytes) {
		to = put_piece(to, template, 0, template->stops[0], LONG_COPY);
	} else {
		to = put_piece(to, template, 0, template->peer_at, SHORT_COPY);
		to = put_field(to, event->peer, NONE);
		to = put_field(to, event->tag, NO_TAG);
		to = put_field(to, event->bytes, NONE);
		to = put_piece(to, template, template->comm_at, template->stops[0], LONG_COPY);
	}
	for (unsigned i = 0; i < event->value_count; i++)
		to = put_piece(integer_put(to, event->values[i]), template, template->stops[i] + 1u,
			       template->stops[i + 1], SHORT_COPY);
	return to;
}

void formatter_put(struct formatter *formatter, struct buffer *text, const struct event *event)
{
	struct line_template *template = slot_of(formatter, event);
	if (!fits(template, event))
		make(template, event, text);
	char *end = template->is_too_long
			    ? line_put(must_alloc(buffer_room(text, line_room(event))), event)
			    : fill(put_times(must_alloc(buffer_room(text, ROOM)), formatter, event), template, event);
	text->length = (size_t)(end - text->data);
}

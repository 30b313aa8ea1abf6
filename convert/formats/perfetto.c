/* Perfetto's protocol buffers: one sequence of track events, with each name sent once. */
#include <string.h>

#include "convert/common/fields.h"
#include "convert/common/numbering.h"
#include "convert/common/steps.h"
#include "convert/formats/formats.h"
#include "filters/text/quote.h"
#include "monitor/base/varint.h"

/* Field numbers, by message. */
enum { TRACE_PACKET = 1 };
enum {
	PACKET_TIME = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_TRACK = 60,
};
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PARENT = 5, TRACK_COUNTER = 8, TRACK_ORDERING = 11, TRACK_RANK = 12 };
enum {
	EVENT_CATEGORY = 3,
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME = 10,
	EVENT_TRACK = 11,
	EVENT_REAL_VALUE = 44,
	EVENT_FLOW = 47,
	EVENT_FLOW_END = 48,
};
enum { ANNOTATION_NAME = 1, ANNOTATION_NUMBER = 4, ANNOTATION_TEXT = 6, ANNOTATION_STRING = 17 };
enum interned { INTERNED_CATEGORY = 1, INTERNED_EVENT_NAME = 2, INTERNED_KEY = 3, INTERNED_STRING = 29 };
enum { ENTRY_ID = 1, ENTRY_TEXT = 2 };

/* Values. */
enum wire { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES };
enum event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER };
enum { STATE_CLEARED = 1, STATE_NEEDED = 2, ORDER_EXPLICIT = 3 };
enum { TEXTS_KEPT = 4096 }; /* from then on, a new value is spelled out each time */
enum { ROOT_TRACK = 1, FIRST_THREAD_TRACK = 2 };

struct perfetto {
	const struct trace *trace;
	struct sink *sink;
	struct map texts, counters;
	const struct word *categories[KINDS];
	/* Messages being built, each inside the one before it. */
	struct buffer frame, packet, interned, body, part;
};

static void add_number(struct buffer *message, unsigned field, uint64_t value)
{
	varint_put(message, field << 3 | WIRE_VARINT);
	varint_put(message, value);
}

static void add_fixed(struct buffer *message, unsigned field, uint64_t value)
{
	varint_put(message, field << 3 | WIRE_FIXED64);
	fixed_put(must_alloc(buffer_extend(message, 8)), value, 8);
}

/* Moves the bytes of `part` into the message. */
static void add_part(struct buffer *message, unsigned field, struct buffer *part)
{
	varint_put(message, field << 3 | WIRE_BYTES);
	varint_put(message, part->length);
	buffer_add(message, part->data ?: "", part->length);
	message->failed |= part->failed;
	part->length = 0;
}

/* A string must be UTF-8, so other bytes read as `\ooo`. */
static void add_string(struct buffer *message, unsigned field, const char *text)
{
	struct buffer string = {0};
	for (const char *end = text + strlen(text); text < end;) {
		size_t size = utf8_length(text, (size_t)(end - text));
		if (size)
			buffer_add(&string, text, size);
		else
			buffer_print(&string, "\\%03o", (unsigned char)*text);
		text += GREATER(size, 1);
	}
	add_part(message, field, &string);
	buffer_free(&string);
}

static uint64_t intern(struct perfetto *out, enum interned table, const struct word *word)
{
	bool fresh;
	uint64_t id = number_for(&out->texts, word, table, &fresh) + 1;
	if (fresh) {
		struct buffer entry = {0};
		add_number(&entry, ENTRY_ID, id);
		add_string(&entry, ENTRY_TEXT, word_text(word));
		add_part(&out->interned, table, &entry);
		buffer_free(&entry);
	}
	return id;
}

static void put_packet(struct perfetto *out, unsigned field, unsigned flags)
{
	add_number(&out->packet, PACKET_SEQUENCE, 1);
	add_number(&out->packet, PACKET_FLAGS, flags);
	if (out->interned.length)
		add_part(&out->packet, PACKET_INTERNED, &out->interned);
	add_part(&out->packet, field, &out->body);
	add_part(&out->frame, TRACE_PACKET, &out->packet);
	sink_bytes(out->sink, must_alloc(out->frame.failed ? NULL : out->frame.data), out->frame.length);
	out->frame.length = 0;
}

/* A counter's track lies beside its thread's. `series` is NULL for that one. */
static void put_track(struct perfetto *out, uint64_t uuid, size_t index, const struct word *series)
{
	const struct track *track = &out->trace->tracks[index];
	const struct word *name =
		word_format(track->thread ? "node %d thread %d" : "node %d", track->node, track->thread);
	add_number(&out->body, TRACK_UUID, uuid);
	add_string(&out->body, TRACK_NAME, (series ? word_format("%s %s", name->text, series->text) : name)->text);
	add_number(&out->body, TRACK_PARENT, ROOT_TRACK);
	if (series)
		add_part(&out->body, TRACK_COUNTER, &out->part);
	add_number(&out->body, TRACK_RANK, index);
	put_packet(out, PACKET_TRACK, STATE_NEEDED);
}

static void put_event(struct perfetto *out, enum event_type type, int64_t time, uint64_t track)
{
	add_number(&out->body, EVENT_TYPE, type);
	add_number(&out->body, EVENT_TRACK, track);
	add_number(&out->packet, PACKET_TIME, (uint64_t)time);
	put_packet(out, PACKET_EVENT, STATE_NEEDED);
}

/* False if the line has no values to plot. */
static bool put_counters(struct perfetto *out, const struct export_step *step)
{
	const struct word *name;
	double value;
	bool any = false, fresh;
	for (struct attr attr = {0}; series_next(step->line, &attr, &name, &value); any = true) {
		uint64_t track = FIRST_THREAD_TRACK + out->trace->track_count +
				 number_for(&out->counters, name, step->track, &fresh);
		if (fresh)
			put_track(out, track, step->track, name);
		uint64_t bits;
		memcpy(&bits, &value, sizeof bits);
		add_fixed(&out->body, EVENT_REAL_VALUE, bits);
		put_event(out, COUNTER, step->time, track);
	}
	return any;
}

static void add_text_value(struct perfetto *out, const char *text)
{
	bool full = out->texts.count >= TEXTS_KEPT;
	const struct word *word = full ? word_find(text, strlen(text)) : word_of(text);
	if (full && *text && (!word || !map_find(&out->texts, &(struct numbered){{word, INTERNED_STRING}})))
		add_string(&out->part, ANNOTATION_TEXT, text);
	else
		add_number(&out->part, ANNOTATION_STRING, intern(out, INTERNED_STRING, word));
}

static void describe(struct perfetto *out, const struct event *line)
{
	add_number(&out->body, EVENT_CATEGORY, intern(out, INTERNED_CATEGORY, out->categories[line->kind]));
	add_number(&out->body, EVENT_NAME, intern(out, INTERNED_EVENT_NAME, line->name));
	for (struct named_value field = {0}; fields_next(line, &field);) {
		add_number(&out->part, ANNOTATION_NAME,
			   intern(out, INTERNED_KEY, word_intern(field.key, field.key_length)));
		if (field.is_number)
			add_number(&out->part, ANNOTATION_NUMBER, (uint64_t)field.number);
		else
			add_text_value(out, field.text);
		add_part(&out->body, EVENT_ANNOTATION, &out->part);
	}
}

static int put_step(void *context, const struct export_step *step)
{
	struct perfetto *out = context;
	uint64_t track = FIRST_THREAD_TRACK + step->track;
	if (step->type == STEP_END) {
		put_event(out, SLICE_END, step->time, track);
	} else if (step->line && step->line->kind != KIND_DEF && !put_counters(out, step)) {
		describe(out, step->line);
		if (step->message)
			add_fixed(&out->body, step->line->kind == KIND_SEND ? EVENT_FLOW : EVENT_FLOW_END,
				  step->message->number);
		put_event(out, step->type == STEP_BEGIN ? SLICE_BEGIN : INSTANT, step->time, track);
	}
	return 0;
}

int perfetto_file(struct trace *trace, struct sink *sink)
{
	struct perfetto out = {.trace = trace, .sink = sink, .texts = NUMBERING, .counters = NUMBERING};
	for (enum kind kind = 0; kind < KINDS; kind++)
		out.categories[kind] = word_of(kind == KIND_ENTER ? "region" : kind_names[kind]);
	add_number(&out.body, TRACK_UUID, ROOT_TRACK);
	add_string(&out.body, TRACK_NAME, "nodes");
	add_number(&out.body, TRACK_ORDERING, ORDER_EXPLICIT);
	put_packet(&out, PACKET_TRACK, STATE_CLEARED);
	for (size_t index = 0; index < trace->track_count; index++)
		put_track(&out, FIRST_THREAD_TRACK + index, index, NULL);
	int result = steps_walk(trace, STEPS_MATCHED, put_step, &out);
	struct buffer *buffers[] = {&out.frame, &out.packet, &out.interned, &out.body, &out.part};
	for (size_t i = 0; i < COUNT(buffers); i++)
		buffer_free(buffers[i]);
	map_free(&out.texts);
	map_free(&out.counters);
	return result;
}

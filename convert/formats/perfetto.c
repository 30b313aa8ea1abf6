/* Perfetto's protocol buffers: one sequence of track events, with each name and call stack sent once. */
#include <string.h>

#include "convert/common/fields.h"
#include "convert/common/numbering.h"
#include "convert/common/proto.h"
#include "convert/common/stacks.h"
#include "convert/common/steps.h"
#include "convert/formats/formats.h"
#include "filters/model/cut.h"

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
	EVENT_STACK = 56,
};
enum { ANNOTATION_NAME = 1, ANNOTATION_NUMBER = 4, ANNOTATION_TEXT = 6, ANNOTATION_STRING = 17 };
enum interned {
	INTERNED_CATEGORY = 1,
	INTERNED_EVENT_NAME = 2,
	INTERNED_KEY = 3,
	INTERNED_ROUTINE = 5,
	INTERNED_FRAME = 6,
	INTERNED_STACK = 7,
	INTERNED_FILE = 18,
	INTERNED_STRING = 29,
};
enum { ENTRY_ID = 1, ENTRY_TEXT = 2, STACK_FRAME = 2 };
enum { FRAME_ROUTINE = 2, FRAME_FILE = 5, FRAME_LINE = 6 };

/* Values. */
enum event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER };
enum { STATE_CLEARED = 1, STATE_NEEDED = 2, ORDER_EXPLICIT = 3 };
enum { TEXTS_KEPT = 4096 }; /* from then on, a new value is spelled out each time */
enum { ROOT_TRACK = 1, FIRST_THREAD_TRACK = 2 };

struct perfetto {
	const struct trace *trace;
	struct sink *sink;
	const struct paths *paths;
	struct map texts, side_tracks;
	struct map frames, stacks; /* those sent; a stack has the number of its innermost frame */
	const struct word *categories[KINDS];
	/* Messages being built, each inside the one before it. */
	struct buffer frame, packet, interned, body, part;
};

static uint64_t intern(struct perfetto *out, enum interned table, const struct word *word)
{
	bool fresh;
	uint64_t id = number_for(&out->texts, word, table, &fresh) + 1;
	if (fresh) {
		struct buffer entry = {0};
		proto_number(&entry, ENTRY_ID, id);
		proto_string(&entry, ENTRY_TEXT, word_text(word));
		proto_part(&out->interned, table, &entry);
		buffer_free(&entry);
	}
	return id;
}

static void intern_frame(struct perfetto *out, uint64_t number)
{
	const struct stack_frame *frame = frame_numbered(&out->frames, number);
	struct source_line source = source_line_of(frame->site);
	proto_number(&out->part, ENTRY_ID, number);
	proto_number(&out->part, FRAME_ROUTINE, intern(out, INTERNED_ROUTINE, frame->routine));
	if (source.file)
		proto_number(&out->part, FRAME_FILE, intern(out, INTERNED_FILE, source.file));
	if (source.line)
		proto_number(&out->part, FRAME_LINE, source.line);
	proto_part(&out->interned, INTERNED_FRAME, &out->part);
}

static void list_frames(struct perfetto *out, const struct stack_frame *frame)
{
	if (frame->caller)
		list_frames(out, frame->caller);
	proto_number(&out->part, STACK_FRAME, frame_number(&out->frames, frame));
}

static void add_stack(struct perfetto *out, const struct stack_frame *stack)
{
	uint64_t sent = out->frames.count, number = frame_number(&out->frames, stack);
	while (sent < out->frames.count)
		intern_frame(out, ++sent);
	if (!map_find(&out->stacks, &number)) {
		map_get(&out->stacks, &number);
		proto_number(&out->part, ENTRY_ID, number);
		list_frames(out, stack);
		proto_part(&out->interned, INTERNED_STACK, &out->part);
	}
	proto_number(&out->body, EVENT_STACK, number);
}

static void put_packet(struct perfetto *out, unsigned field, unsigned flags)
{
	proto_number(&out->packet, PACKET_SEQUENCE, 1);
	proto_number(&out->packet, PACKET_FLAGS, flags);
	if (out->interned.length)
		proto_part(&out->packet, PACKET_INTERNED, &out->interned);
	proto_part(&out->packet, field, &out->body);
	proto_part(&out->frame, TRACE_PACKET, &out->packet);
	proto_write(out->sink, &out->frame);
}

enum track_use { TRACK_OF_SLICES, TRACK_OF_COUNTS, TRACK_OF_SAMPLES };

/* For the thread's own track, `series` is its name or NULL. A track may be described anew. */
static void put_track(struct perfetto *out, uint64_t uuid, size_t index, enum track_use use, const struct word *series)
{
	const struct track *track = &out->trace->tracks[index];
	const struct word *name =
		word_format(track->thread ? "node %d thread %d" : "node %d", track->node, track->thread);
	proto_number(&out->body, TRACK_UUID, uuid);
	proto_string(&out->body, TRACK_NAME, (series ? word_format("%s %s", name->text, series->text) : name)->text);
	proto_number(&out->body, TRACK_PARENT, ROOT_TRACK);
	if (use == TRACK_OF_COUNTS)
		proto_part(&out->body, TRACK_COUNTER, &out->part);
	proto_number(&out->body, TRACK_RANK, index);
	put_packet(out, PACKET_TRACK, STATE_NEEDED);
}

/* Counts and samples lie on tracks beside their thread's. */
static uint64_t side_track(struct perfetto *out, size_t index, enum track_use use, const struct word *series)
{
	bool fresh;
	uint64_t sort = 2 * index + (use == TRACK_OF_SAMPLES);
	uint64_t uuid =
		FIRST_THREAD_TRACK + out->trace->track_count + number_for(&out->side_tracks, series, sort, &fresh);
	if (fresh)
		put_track(out, uuid, index, use, series);
	return uuid;
}

static void put_event(struct perfetto *out, enum event_type type, int64_t time, uint64_t track)
{
	proto_number(&out->body, EVENT_TYPE, type);
	proto_number(&out->body, EVENT_TRACK, track);
	proto_number(&out->packet, PACKET_TIME, (uint64_t)time);
	put_packet(out, PACKET_EVENT, STATE_NEEDED);
}

/* False if the line has no values to plot. */
static bool put_counters(struct perfetto *out, const struct export_step *step)
{
	const struct word *name;
	double value;
	bool any = false;
	for (struct attr attr = {0}; series_next(step->line, &attr, &name, &value); any = true) {
		uint64_t track = side_track(out, step->track, TRACK_OF_COUNTS, name);
		uint64_t bits;
		memcpy(&bits, &value, sizeof bits);
		proto_fixed(&out->body, EVENT_REAL_VALUE, bits);
		put_event(out, COUNTER, step->time, track);
	}
	return any;
}

static void add_text_value(struct perfetto *out, const char *text)
{
	bool full = out->texts.count >= TEXTS_KEPT;
	const struct word *word = full ? word_find(text, strlen(text)) : word_of(text);
	if (full && *text && (!word || !map_find(&out->texts, &(struct numbered){{word, INTERNED_STRING}})))
		proto_string(&out->part, ANNOTATION_TEXT, text);
	else
		proto_number(&out->part, ANNOTATION_STRING, intern(out, INTERNED_STRING, word));
}

static void add_name(struct perfetto *out, const struct event *line)
{
	proto_number(&out->body, EVENT_CATEGORY, intern(out, INTERNED_CATEGORY, out->categories[line->kind]));
	proto_number(&out->body, EVENT_NAME, intern(out, INTERNED_EVENT_NAME, line->name));
}

static void put_sample(struct perfetto *out, const struct export_step *step)
{
	uint64_t track = side_track(out, step->track, TRACK_OF_SAMPLES, word_of("samples"));
	add_name(out, step->line);
	add_stack(out, stack_of_line(out->paths, step->line));
	put_event(out, INSTANT, step->time, track);
}

static void describe(struct perfetto *out, const struct event *line)
{
	add_name(out, line);
	if (path_of(out->paths, line))
		add_stack(out, path_of(out->paths, line));
	for (struct named_value field = {0}; fields_next(line, &field);) {
		proto_number(&out->part, ANNOTATION_NAME,
			     intern(out, INTERNED_KEY, word_intern(field.key, field.key_length)));
		if (field.is_number)
			proto_number(&out->part, ANNOTATION_NUMBER, (uint64_t)field.number);
		else
			add_text_value(out, field.text);
		proto_part(&out->body, EVENT_ANNOTATION, &out->part);
	}
}

static int put_step(void *context, const struct export_step *step)
{
	struct perfetto *out = context;
	uint64_t track = FIRST_THREAD_TRACK + step->track;
	if (step->type == STEP_END) {
		put_event(out, SLICE_END, step->time, track);
	} else if (step->line && event_defines(step->line, "track")) {
		put_track(out, track, step->track, TRACK_OF_SLICES, attrs_word(step->line, ATTR_NAME));
	} else if (step->line && step->line->kind == KIND_SAMPLE) {
		put_sample(out, step);
	} else if (step->line && step->line->kind != KIND_DEF && !put_counters(out, step)) {
		describe(out, step->line);
		if (step->message)
			proto_fixed(&out->body, step->line->kind == KIND_SEND ? EVENT_FLOW : EVENT_FLOW_END,
				    step->message->number);
		put_event(out, step->type == STEP_BEGIN ? SLICE_BEGIN : INSTANT, step->time, track);
	}
	return 0;
}

int perfetto_file(struct trace *trace, struct sink *sink)
{
	struct perfetto out = {.trace = trace,
			       .sink = sink,
			       .paths = paths_of(trace),
			       .texts = NUMBERING,
			       .side_tracks = NUMBERING,
			       .frames = SET_OF(const struct stack_frame *),
			       .stacks = SET_OF(uint64_t)};
	if (!out.paths)
		return -1;
	for (enum kind kind = 0; kind < KINDS; kind++)
		out.categories[kind] = word_of(kind == KIND_ENTER ? "region" : kind_names[kind]);
	proto_number(&out.body, TRACK_UUID, ROOT_TRACK);
	proto_string(&out.body, TRACK_NAME, "nodes");
	proto_number(&out.body, TRACK_ORDERING, ORDER_EXPLICIT);
	put_packet(&out, PACKET_TRACK, STATE_CLEARED);
	for (size_t index = 0; index < trace->track_count; index++)
		put_track(&out, FIRST_THREAD_TRACK + index, index, TRACK_OF_SLICES, NULL);
	int result = steps_walk(trace, STEPS_MATCHED, put_step, &out);
	struct buffer *buffers[] = {&out.frame, &out.packet, &out.interned, &out.body, &out.part};
	for (size_t i = 0; i < COUNT(buffers); i++)
		buffer_free(buffers[i]);
	map_free(&out.texts);
	map_free(&out.side_tracks);
	map_free(&out.frames);
	map_free(&out.stacks);
	return result;
}

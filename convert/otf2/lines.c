#include "convert/otf2/lines.h"

#include <inttypes.h>
#include <string.h>

#include "filters/model/calls.h"
#include "filters/model/cut.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/writer.h"

struct queued {
	struct event event;
	bool held;
};

struct waiting {
	uint64_t key[2]; /* enum awaited_record, and an id */
	uint64_t line;
};

struct reason {
	const char *key;
	uint64_t count;
};

void lines_init(struct lines *lines, const struct ranks *ranks, struct writer *writer)
{
	*lines = (struct lines){.all = ranks->all,
				.ranks = ranks,
				.writer = writer,
				.left_out = MAP_OF(struct reason),
				.mended = MAP_OF(struct reason),
				.queue = PAGED_OF(struct queued),
				.awaited = MAP_OF(struct waiting),
				.frames_numbered = SET_OF(const struct stack_frame *),
				.frames_defined = SET_OF(const struct stack_frame *)};
	teams_init(&lines->teams);
}

static void count_reason(struct map *reasons, const char *what)
{
	((struct reason *)map_get(reasons, &what))->count++;
}

void lines_leave_out(struct lines *lines, const char *what)
{
	count_reason(&lines->left_out, what);
}

static void report(struct writer *writer, const char *key, struct map *reasons)
{
	struct buffer list = {0};
	uint64_t total = 0;
	MAP_EACH (reasons, struct reason, reason) {
		buffer_print(&list, "%s%" PRIu64 " %s", total ? ", " : " (", reason->count, reason->key);
		total += reason->count;
	}
	writer_fact(writer, key, "%" PRIu64 "%s%s", total, list.data ?: "", total ? ")" : "");
	buffer_free(&list);
	map_free(reasons);
}

void lines_finish(struct lines *lines)
{
	report(lines->writer, "left-out", &lines->left_out);
	report(lines->writer, "mended", &lines->mended);
	paged_free(&lines->queue);
	teams_free(&lines->teams);
	nesting_free(&lines->frames);
	buffer_free(&lines->completions);
	map_free(&lines->frames_numbered);
	map_free(&lines->frames_defined);
	map_free(&lines->awaited);
}

static struct queued *queued(struct lines *lines, uint64_t line)
{
	return paged_at(&lines->queue, line);
}

uint64_t lines_add(struct lines *lines, const struct event *event)
{
	struct queued *item = queued(lines, lines->count);
	*item = (struct queued){.event = *event};
	item->event.thread = lines->thread;
	item->event.time = lines->latest = GREATER(event->time, lines->latest);
	return lines->count++;
}

OTF2_CallbackCode lines_drain(struct lines *lines)
{
	for (; !lines->failed && lines->queue.first < lines->count; lines->queue.first++) {
		const struct queued *item = queued(lines, lines->queue.first);
		lines->failed = paged_status(&lines->queue) < 0;
		if (item->held || lines->failed)
			break;
		lines->failed = item->event.kind != KINDS && writer_add(lines->writer, &item->event) < 0;
	}
	return lines->failed ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

int64_t lines_time(const struct lines *lines, OTF2_TimeStamp tick)
{
	const struct definitions *all = lines->all;
	unsigned __int128 time = tick > all->first_tick ? tick - all->first_tick : 0;
	if (all->ticks_a_second != SECOND)
		time = (time * SECOND + all->ticks_a_second / 2) / all->ticks_a_second;
	return time < TIME_MAX ? (int64_t)time : TIME_MAX;
}

static void add_definition(void *lines, struct event *line)
{
	line->time = ((struct lines *)lines)->now;
	lines_add(lines, line);
}

static void define_node(struct lines *lines)
{
	const struct definition *process = defined(lines->all, DEFINED_PROCESS, lines->location->parent);
	const struct definition *host = process ? defined(lines->all, DEFINED_HOST, process->parent) : NULL;
	const struct definition *world = defined(lines->all, DEFINED_RANKS, OTF2_PARADIGM_MPI);
	struct event line = event_blank(KIND_DEF, lines->node, lines->now);
	line.name = word_of("node");
	/* The root of the system tree is the whole machine, or in EZTrace the program. */
	if (host && host->parent != OTF2_UNDEFINED_SYSTEM_TREE_NODE)
		attrs_set_word(&line, ATTR_HOST, host->word);
	attrs_set_word(&line, ATTR_PROGRAM, lines->program);
	if (world && (size_t)lines->node < BUFFER_COUNT(&world->members, uint64_t))
		attrs_set_number(&line, ATTR_RANK, lines->node);
	lines_add(lines, &line);
	ranks_define(lines->ranks, lines->node, add_definition, lines);
}

void lines_advance(struct lines *lines, OTF2_TimeStamp tick)
{
	int64_t time = lines_time(lines, tick);
	if (time < lines->now || tick < lines->all->first_tick)
		count_reason(&lines->mended, "times that went back");
	lines->now = GREATER(lines->now, time);
	if (!lines->started && lines->thread == 0 && !lines->all->own)
		define_node(lines);
	lines->started = true;
}

/* The open call that a record belongs to, where the archive does not give a line's own time. */
static const struct import_frame *open_call(const struct lines *lines)
{
	const struct import_frame *frame = nesting_innermost(&lines->frames);
	return frame && frame->is_call && !lines->all->own ? frame : NULL;
}

struct event *lines_call(struct lines *lines)
{
	const struct import_frame *call = open_call(lines);
	return call ? &queued(lines, call->line)->event : NULL;
}

static struct event line_in(const struct lines *lines, const struct import_frame *frame, enum kind kind)
{
	struct event line = event_blank(kind, lines->node, lines->now);
	if (frame) {
		line.name = frame->nested.name;
		line.site = frame->site;
	}
	return line;
}

struct event lines_child(const struct lines *lines, enum kind kind)
{
	return line_in(lines, nesting_innermost(&lines->frames), kind);
}

uint64_t lines_add_start(struct lines *lines, struct event *event)
{
	const struct import_frame *call = open_call(lines);
	if (call)
		event->time = call->nested.start;
	return lines_add(lines, event);
}

void lines_add_completion(struct lines *lines, const struct event *event)
{
	if (open_call(lines))
		*BUFFER_PUSH(&lines->completions, struct event) = *event;
	else
		lines_add(lines, event);
}

struct event *lines_claim(struct lines *lines, enum awaited_record what, uint64_t id)
{
	struct waiting *waiting = map_find(&lines->awaited, (uint64_t[]){what, id});
	if (!waiting)
		return NULL;
	struct queued *item = queued(lines, waiting->line);
	map_remove(&lines->awaited, waiting);
	item->held = false;
	return &item->event;
}

/* The record that would have completed the line will not come. */
static void give_up(struct lines *lines, struct event *event)
{
	if (lines->all->own)
		return;
	if (event->kind == KIND_COLL || (event->kind == KIND_POST && lines->forgetful)) {
		lines_leave_out(lines, event->kind == KIND_COLL ? "collectives with no end" : "receives with no end");
		event->kind = KINDS;
	}
}

void lines_await(struct lines *lines, enum awaited_record what, uint64_t id, uint64_t line)
{
	struct event *earlier = lines_claim(lines, what, id);
	if (earlier) {
		/* A request's id is free only once it has ended, so that end went unrecorded. */
		lines->forgetful |= what == AWAIT_REQUEST;
		give_up(lines, earlier);
	}
	((struct waiting *)map_get(&lines->awaited, (uint64_t[]){what, id}))->line = line;
	queued(lines, line)->held = true;
}

int64_t lines_path(struct lines *lines, const struct stack_frame *path)
{
	int64_t number = (int64_t)frame_number(&lines->frames_numbered, path);
	if (!path || map_find(&lines->frames_defined, &path))
		return number;
	map_get(&lines->frames_defined, &path);
	struct event line = event_definition("path", lines->node, lines->thread, lines->now);
	line.site = path->site;
	line.path = number;
	if (path->caller)
		attrs_set_number(&line, ATTR_PARENT, lines_path(lines, path->caller));
	attrs_set_word(&line, ATTR_ROUTINE, path->routine);
	if (path->flags & FRAME_INLINED)
		attrs_set_number(&line, ATTR_INLINED, 1);
	if (path->flags & FRAME_LIBRARY)
		attrs_set_text(&line, ATTR_CODE, path->flags & FRAME_RUNTIME ? "runtime" : "library");
	if (path->flags & FRAME_WRAPPER)
		attrs_set_number(&line, ATTR_WRAPPER, 1);
	lines_add(lines, &line);
	return number;
}

void lines_enter(struct lines *lines, const struct definition *region, const struct stack_frame *path,
		 OTF2_AttributeList *attributes)
{
	struct event line = event_blank(region->code.is_call ? KIND_CALL : KIND_ENTER, lines->node, lines->now);
	line.name = region->word;
	line.site = (path && !lines->all->own ? path->site : NULL) ?: region->site;
	line.path = region->code.is_call ? lines_path(lines, path) : 0;
	lines_take_attributes(lines, attributes, &line);
	struct event enter = {.kind = KIND_ENTER, .time = lines->now, .name = region->word};
	uint64_t number = lines_add(lines, &line);
	struct import_frame *frame = NESTING_OPEN(&lines->frames, struct import_frame, &enter);
	*frame = (struct import_frame){frame->nested, line.site, region->code.is_call, number,
				       BUFFER_COUNT(&lines->completions, struct event)};
	queued(lines, number)->held = frame->is_call;
}

static void close_frame(struct lines *lines, const struct import_frame *frame, OTF2_AttributeList *attributes)
{
	struct event leave = line_in(lines, frame, KIND_LEAVE), *ended = &leave;
	if (frame->is_call) {
		struct queued *call = queued(lines, frame->line);
		call->held = false;
		ended = &call->event;
	}
	ended->dur = lines->now - frame->nested.start;
	if (lines_take_attributes(lines, attributes, ended) && !frame->is_call)
		lines_add(lines, &leave);
	for (size_t i = frame->completions_from; i < BUFFER_COUNT(&lines->completions, struct event); i++) {
		struct event *completion = BUFFER_ITEMS(&lines->completions, struct event) + i;
		completion->time = lines->now;
		lines_add(lines, completion);
	}
	lines->completions.length = frame->completions_from * sizeof(struct event);
}

static void force_leave(struct lines *lines, const struct import_frame *frame)
{
	count_reason(&lines->mended, "ENTER with no LEAVE");
	close_frame(lines, frame, NULL);
}

void lines_leave(struct lines *lines, const struct definition *region, OTF2_AttributeList *attributes)
{
	struct event leave = {.kind = KIND_LEAVE, .time = lines->now, .name = region->word};
	const struct import_frame *frame;
	while ((frame = nesting_end_before(&lines->frames, &leave)))
		force_leave(lines, frame);
	if ((frame = nesting_leave(&lines->frames, &leave)))
		close_frame(lines, frame, attributes);
	else
		lines_leave_out(lines, "LEAVE with no ENTER");
}

void lines_end_location(struct lines *lines)
{
	teams_end_location(lines);
	while (nesting_depth(&lines->frames)) {
		/* Tracers that write their archive from within MPI_Finalize never see it return. */
		struct event *call = lines_call(lines);
		struct call_type type = call_type(call ? call->name : NULL);
		if (call && (type.class != CALL_FINALIZE || type.shape == SHAPE_NONE)) {
			attrs_set_number(call, ATTR_UNFINISHED, 1);
			lines->unfinished = true;
		}
		force_leave(lines, nesting_end(&lines->frames, lines->now));
	}
	MAP_EACH (&lines->awaited, struct waiting, waiting) {
		struct queued *item = queued(lines, waiting->line);
		item->held = false;
		give_up(lines, &item->event);
	}
	map_free(&lines->awaited);
	map_free(&lines->frames_defined);
	lines_drain(lines);
}

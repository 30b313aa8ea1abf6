#include "convert/common/stacks.h"

#include <stdlib.h>

#include "monitor/trace/event/attrs.h"

enum { NAMES_BYTES_MAX = WORD_MAX / 5 }; /* escapes make a name four times as long */

static const struct stack_frame *path_of_names(const struct word *stack)
{
	const struct stack_frame *path = NULL;
	for (const char *name = stack ? stack->text : ""; *name; name += *name == ';') {
		size_t length = strcspn(name, ";");
		path = length ? frame_below(path, word_intern(name, length), NULL, 0) : path;
		name += length;
	}
	return path;
}

const struct stack_frame *stack_of_line(const struct paths *paths, const struct event *line)
{
	const struct stack_frame *path = path_of(paths, line);
	const struct word *name = line->name ?: word_of("(unnamed)");
	if (line->kind == KIND_CALL || attrs_has(line, ATTR_CALL))
		return frame_below(path, name, path ? NULL : line->site, FRAME_CALL);
	path = path ?: path_of_names(attrs_word(line, ATTR_STACK));
	return path ? frame_below(path->caller, path->routine, line->site, path->flags)
		    : frame_below(NULL, name, line->site, 0);
}

const struct word *stack_names(const struct stack_frame *frame)
{
	char text[NAMES_BYTES_MAX], *end = text + sizeof text, *start = end;
	for (; frame && frame->routine->length < (size_t)(start - text); frame = frame->caller) {
		*--start = ';';
		start = memcpy(start - frame->routine->length, frame->routine->text, frame->routine->length);
	}
	return start < end ? word_intern(start, (size_t)(end - start) - 1) : NULL;
}

uint64_t frame_number(struct map *frames, const struct stack_frame *frame)
{
	if (!frame)
		return 0;
	const struct stack_frame **known = map_find(frames, &frame);
	if (!known) {
		frame_number(frames, frame->caller);
		known = map_get(frames, &frame);
	}
	return (uint64_t)(known - BUFFER_ITEMS(&frames->items, const struct stack_frame *)) + 1;
}

struct source_line source_line_of(const struct word *site)
{
	const char *colon = site ? strrchr(site->text, ':') : NULL;
	uint32_t line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
	const struct word *file = line ? word_intern(site->text, (size_t)(colon - site->text)) : NULL;
	return file && word_format("%s:%u", file->text, line) == site ? (struct source_line){file, line}
								      : (struct source_line){site, 0};
}

#include "filters/text/sink.h"

#include <stdarg.h>
#include <stdio.h>

#include "monitor/base/decimal.h"
#include "monitor/base/word.h"
#include "monitor/trace/format/chunk.h"

enum { DRAIN_BYTES = 1 << 17 };

static int drain_to_descriptor(void *context, const char *bytes, size_t length)
{
	return write_fully((int)(intptr_t)context, bytes, length) ? 0 : fault("cannot write the output: %m");
}

struct sink sink_on(int fd)
{
	return (struct sink){.drain = drain_to_descriptor, .context = (void *)(intptr_t)fd};
}

static void drain(struct sink *sink)
{
	if (!sink->failed && sink->held.length && sink->drain(sink->context, sink->held.data, sink->held.length) < 0) {
		sink->failed = true;
		sink->failure = word_of(fault_text());
		sink->failure_code = fault_code();
	}
	sink->drained += sink->held.length;
	sink->held.length = 0;
}

char *sink_room(struct sink *sink, size_t length)
{
	if (sink->held.length >= DRAIN_BYTES && sink->drain)
		drain(sink);
	return must_alloc(buffer_room(&sink->held, length));
}

void sink_flush(struct sink *sink)
{
	if (sink->drain)
		drain(sink);
}

void sink_advance(struct sink *sink, const char *end)
{
	sink->held.length = (size_t)(end - sink->held.data);
}

void sink_bytes(struct sink *sink, const void *bytes, size_t length)
{
	for (size_t done = 0, step; done < length; done += step) {
		step = LESSER(length - done, (size_t)SINK_ROOM_MAX);
		sink_advance(sink, mempcpy(sink_room(sink, step), (const char *)bytes + done, step));
	}
}

void sink_text(struct sink *sink, const char *text)
{
	sink_bytes(sink, text, strlen(text));
}

void sink_print(struct sink *sink, const char *format, ...)
{
	for (size_t room = 256;;) {
		char *to = sink_room(sink, room);
		va_list arguments;
		va_start(arguments, format);
		int length = vsnprintf(to, room, format, arguments);
		va_end(arguments);
		if (length < 0 || (size_t)length < room) {
			sink_advance(sink, to + GREATER(length, 0));
			return;
		}
		room = (size_t)length + 1;
	}
}

void sink_integer(struct sink *sink, int64_t value)
{
	sink_advance(sink, integer_put(sink_room(sink, DECIMAL_ROOM), value));
}

void sink_seconds(struct sink *sink, int64_t nanoseconds)
{
	sink_advance(sink, seconds_put(sink_room(sink, DECIMAL_ROOM), nanoseconds));
}

int sink_close(struct sink *sink)
{
	if (sink->drain)
		drain(sink);
	if (sink->failure)
		fault_as(sink->failure_code, "%s", sink->failure->text);
	buffer_free(&sink->held);
	return sink->failed ? -1 : 0;
}

/* Event lines. Whatever is taken must come out as lines that are taken again unchanged, and of the stated size. */
#include "filters/text/lines.h"

#include <string.h>

#include "filters/text/events.h"
#include "t/fuzz/fuzz.h"

static int pack(struct writer *writer, void *text)
{
	return lines_pack(-1, "input", text, writer);
}

static struct buffer text_of(struct trace *trace)
{
	struct sink sink = {0};
	if (!trace || events_file(trace, &sink) < 0 || (int64_t)sink.held.length != events_size(trace, NULL))
		abort();
	return sink.held;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct trace *trace = trace_derive("input", pack, &(struct buffer){.data = (char *)bytes, .length = length});
	if (!trace)
		return 0;
	struct buffer text = text_of(trace);
	struct trace *again = trace_derive("output", pack, &text);
	struct buffer text_again = text_of(again);
	if (text.length != text_again.length || memcmp(text.data, text_again.data, text.length) != 0)
		abort();
	make_some_files(trace, bytes, length);
	buffer_free(&text);
	buffer_free(&text_again);
	trace_close(again);
	trace_close(trace);
	return 0;
}

/* Trace files. In this build every checksum holds. */
#include "filters/tables/tables.h"
#include "filters/text/events.h"
#include "t/fuzz/fuzz.h"

enum { EVENTS_WORTH_READING = 5000 };

static void read_the_end(struct trace *trace)
{
	char text[256];
	struct events_reader *reader = events_open(trace, NULL);
	uint64_t size = (uint64_t)events_size(trace, NULL);
	events_read(reader, text, sizeof text, size - LESSER(size, sizeof text));
	events_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct trace *trace = trace_open_fd(file_of(bytes, length), "input");
	if (!trace)
		return 0;
	struct sink sink = {.drain = discard};
	table_write(info_table, trace, &sink, TABLE_JSON);
	table_write(profile_table, trace, &sink, TABLE_TEXT);
	sink_close(&sink);
	if (trace->events < EVENTS_WORTH_READING) {
		trace_verify(trace);
		read_the_end(trace);
		make_some_files(trace, bytes, length);
	}
	trace_close(trace);
	return 0;
}

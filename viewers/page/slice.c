#include "viewers/page/slice.h"

#include <inttypes.h>

#include "viewers/data/state.h"
#include "viewers/page/sketch.h"

void slice_mark(struct slice *slice, enum mark_type type, const struct mark *mark)
{
	struct sink *sink = slice->sink;
	sink_print(sink, "[%d,%" PRId64 ",%" PRId64, mark->track, mark->start - slice->latest_mark,
		   mark->end - mark->start);
	slice->latest_mark = mark->start;
	if (type != MARK_LEG) {
		size_t name = string_table_name(&slice->string_table, mark->name);
		sink_print(sink, ",%d,%zu,%zu,", mark->other, name,
			   string_table_site(&slice->string_table, mark->site));
	}
	if (type == MARK_WAIT)
		sink_print(sink, "%zu,%d", string_table_name(&slice->string_table, mark->pattern),
			   call_state(mark->name));
	if (type == MARK_MESSAGE)
		sink_print(sink, "%" PRId64 ",%" PRId64, mark->unreceived, mark->bytes);
	if (type == MARK_MESSAGE && mark->tag != NO_TAG)
		sink_print(sink, ",%" PRId64, mark->tag);
	sink_text(sink, "],");
}

static void write_object(const struct slice *slice, struct string_table *sites, struct sink *sink)
{
	sink_print(sink, "{\"events\":%" PRIu64 ",\"end\":%" PRId64 ",", slice->trace->events, slice->trace->end);
	frame_write(&slice->frame, sink);
	sink_bytes(sink, slice->sink->held.data, slice->sink->held.length);
	string_table_write_words(&slice->string_table, sink);
	if (sites)
		string_table_adopt_sites(sites, &slice->string_table);
	else
		string_table_write_sources(&slice->string_table, slice->trace, sink);
	json_close(sink, "},");
}

static int attempt(struct slice_order order, struct sink *sink, int (*write_members)(struct slice *))
{
	struct sink members = {0};
	struct slice slice = {order.trace, order.frame, order.bytes, &members, .string_table = string_table_empty()};
	int result = write_members(&slice);
	if (result == 0)
		write_object(&slice, order.sites, sink);
	string_table_free(&slice.string_table);
	return sink_close(&members) < 0 ? -1 : result;
}

int slice_write_events(struct slice_order order, struct sink *sink)
{
	return attempt(order, sink, slice_events);
}

int slice_write_summary(struct slice_order order, struct sink *sink)
{
	return attempt(order, sink, slice_summary);
}

int slice_write(struct slice_order order, struct sink *sink)
{
	int result = slice_write_events(order, sink);
	return result == SLICE_TOO_BIG && slice_write_summary(order, sink) < 0 ? -1 : result;
}

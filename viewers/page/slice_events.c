/* The slice that holds every event of its frame. */
#include <float.h>
#include <inttypes.h>

#include "filters/model/cut.h"
#include "filters/model/footprints.h"
#include "monitor/trace/event/sample.h"
#include "monitor/trace/scan.h"
#include "viewers/data/marks.h"
#include "viewers/page/nest.h"
#include "viewers/page/shapes.h"
#include "viewers/page/slice.h"

struct event_listing {
	struct slice *slice;
	struct shapes shapes;
	struct nest_watch nest;
	bool has_track, is_first_thread, too_big, failed;
	int64_t latest;
	enum mark_type type;
};

static bool fits(struct event_listing *listing)
{
	const struct slice *slice = listing->slice;
	listing->too_big =
		slice->sink->held.length + slice->string_table.bytes + shapes_bytes(&listing->shapes) > slice->bytes;
	return !listing->too_big;
}

static void write_number(struct sink *sink, int64_t number)
{
	sink_text(sink, ",");
	sink_integer(sink, number);
}

/* The page only prints a value, and its numbers are exact only up to 2^53. */
static void write_value(struct sink *sink, int64_t value)
{
	if (magnitude(value) >> DBL_MANT_DIG)
		sink_print(sink, ",\"%" PRId64 "\"", value);
	else
		write_number(sink, value);
}

static void write_event(struct event_listing *listing, const struct event *event, int64_t length, size_t shape)
{
	struct sink *sink = listing->slice->sink;
	sink_text(sink, "[");
	sink_integer(sink, (int64_t)shape);
	write_number(sink, event->time - listing->latest);
	write_number(sink, length);
	listing->latest = event->time;
	size_t values = event->kind == KIND_SAMPLE ? 0 : event->value_count;
	if (event->peer != NONE || event->bytes != NONE || event->tag != NO_TAG || values) {
		write_number(sink, event->peer);
		write_number(sink, event->bytes);
		if (event->tag == NO_TAG)
			sink_text(sink, ",null");
		else
			write_number(sink, event->tag);
	}
	for (size_t i = 0; i < values; i++)
		write_value(sink, event->values[i]);
	sink_text(sink, "],");
	fits(listing);
}

/* In a window, a further thread lives from its first line to its last. Definitions count as such, and those that a
 * window repeats lie at its start. */
static void list_definitions(struct event_listing *listing, const struct track *track)
{
	const struct slice *slice = listing->slice;
	int64_t latest = NONE, first_lasting = TIME_MAX;
	struct scan *scan = scan_open(slice->trace, (struct selection){.node = trace_node(slice->trace, track->node),
								       .kinds = KIND_BIT(KIND_DEF),
								       .until = slice->frame.until + 1,
								       .quiet = true,
								       .track = track});
	sink_text(slice->sink, "\"definitions\":[");
	for (const struct event *line; (line = scan_next(scan)) && fits(listing);) {
		if (line->time >= slice->frame.from && line->time != latest)
			sink_print(slice->sink, "%" PRId64 ",", latest = line->time);
		if (!event_defines(line, "access") && !event_defines(line, "exposure") && !event_defines(line, "end"))
			first_lasting = LESSER(first_lasting, line->time);
	}
	json_close(slice->sink, "],");
	json_number(slice->sink, "defined", first_lasting);
	listing->failed |= scan_close(scan) < 0;
}

static void end_track(struct event_listing *listing)
{
	if (listing->has_track)
		json_close(listing->slice->sink, "]},");
}

static void list_track(void *context, const struct track *track, int64_t start, int64_t end)
{
	struct event_listing *listing = context;
	const struct trace *trace = listing->slice->trace;
	struct sink *sink = listing->slice->sink;
	end_track(listing);
	nest_thread(&listing->nest);
	listing->has_track = true;
	listing->is_first_thread = track == trace->tracks || track[-1].node != track->node;
	listing->latest = start;
	sink_print(sink, "{\"lane\":%td,\"start\":%" PRId64 ",\"end\":%" PRId64 ",", track - trace->tracks, start, end);
	if (!listing->is_first_thread)
		list_definitions(listing, track);
	else if (track->end < end)
		json_number(sink, "last", track->end);
	sink_text(sink, "\"rows\":[");
	fits(listing);
}

static size_t shape_of_span(struct event_listing *listing, const struct span *span, const struct span *outer,
			    uint32_t flags)
{
	return shapes_number(&listing->shapes, &span->event,
			     (struct shape_setting){outer ? outer->event.name : NULL, (uint32_t)span->depth, flags});
}

static void list_call(void *context, struct span *span, const struct span *outer)
{
	struct event_listing *listing = context;
	nest_open(&listing->nest, span);
	if (!span->nested.region)
		write_event(listing, &span->event, span->event.dur, shape_of_span(listing, span, outer, 0));
}

static void list_region(void *context, const struct span *span, const struct span *outer)
{
	struct event_listing *listing = context;
	uint32_t flags = (nest_close(&listing->nest, span) ? SHAPE_RECURSIVE : 0) | (span->never_left ? SHAPE_OPEN : 0);
	if (span->nested.region)
		write_event(listing, &span->event, span->end - span->event.time,
			    shape_of_span(listing, span, outer, flags));
}

static void list_moment(void *context, const struct event *line)
{
	struct event_listing *listing = context;
	bool is_sample = line->kind == KIND_SAMPLE;
	struct shape_setting setting = {0};
	if ((is_sample && attrs_has(line, ATTR_CALL)) || is_memory_reading(line))
		setting.flags = SHAPE_HIDDEN;
	else if (is_sample && nest_counts_sample(&listing->nest, line))
		setting.flags = SHAPE_COUNTED;
	if (setting.flags != SHAPE_HIDDEN || !listing->is_first_thread)
		write_event(listing, line, is_sample ? sample_time(line) : line->dur,
			    shapes_number(&listing->shapes, line, setting));
}

static bool list_mark(const struct mark *mark, void *context)
{
	struct event_listing *listing = context;
	const struct frame *frame = &listing->slice->frame;
	if (frame_has_track(frame, mark->track) ||
	    (listing->type == MARK_MESSAGE && frame_has_track(frame, mark->other)))
		slice_mark(listing->slice, listing->type, mark);
	return fits(listing);
}

static int list_marks(struct event_listing *listing)
{
	static const struct {
		const char *key;
		const struct mark_store *(*marks)(struct trace *);
	} lists[] = {[MARK_MESSAGE] = {"messages", message_marks},
		     [MARK_WAIT] = {"waits", wait_marks},
		     [MARK_LEG] = {"legs", path_marks}};
	struct slice *slice = listing->slice;
	for (listing->type = 0; listing->type < COUNT(lists) && !listing->too_big; listing->type++) {
		const struct mark_store *marks = lists[listing->type].marks(slice->trace);
		sink_print(slice->sink, "\"%s\":[", lists[listing->type].key);
		slice->latest_mark = 0;
		if (!marks || mark_store_search(marks, slice->frame.from, slice->frame.until, list_mark, listing) < 0)
			return -1;
		json_close(slice->sink, "],");
	}
	return 0;
}

int slice_events(struct slice *slice)
{
	const struct paths *paths = paths_of(slice->trace);
	if (!paths)
		return -1;
	struct event_listing listing = {slice, shapes_empty(&slice->string_table, paths), .nest = nest_empty()};
	struct span_visitor visitor = {list_track, list_call, list_region, list_moment, &listing, &listing.too_big};
	sink_text(slice->sink, "\"threads\":[");
	int result = frame_walk(slice->trace, &slice->frame, &visitor);
	end_track(&listing);
	json_close(slice->sink, "],");
	if (result == 0)
		result = list_marks(&listing);
	shapes_write(&listing.shapes, slice->sink);
	json_number(slice->sink, "lacksProfile", listing.nest.is_uneven);
	shapes_free(&listing.shapes);
	nest_free(&listing.nest);
	return result < 0 || listing.failed ? -1 : listing.too_big ? SLICE_TOO_BIG : 0;
}

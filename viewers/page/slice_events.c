/* The slice that holds every event of its frame. */
#include <float.h>
#include <inttypes.h>

#include "monitor/base/decimal.h"
#include "monitor/trace/event/attrs.h"
#include "viewers/data/marks.h"
#include "viewers/data/state.h"
#include "viewers/page/slice.h"

enum { SHAPE_BYTES = 40 }; /* the most that one takes when written */

/* What many events have in common is written once. */
struct shape {
	struct {
		const struct word *name;
		const struct ident *comm;
		const struct word *site, *attrs;
		uint32_t depth;
		uint16_t kind, never_left;
	} key;
	size_t number;
	size_t words[EVENT_LABELS];
};

struct event_listing {
	struct slice *slice;
	struct map shapes;
	bool in_frame, too_big;
	int64_t latest;
	enum mark_type type;
};

static bool fits(struct event_listing *listing)
{
	const struct slice *slice = listing->slice;
	size_t bytes = slice->sink->held.length + slice->string_table.bytes + listing->shapes.count * SHAPE_BYTES;
	listing->too_big = bytes > SLICE_BYTES;
	return !listing->too_big;
}

static size_t shape_number(struct event_listing *listing, const struct event *event, size_t depth, bool never_left)
{
	struct string_table *string_table = &listing->slice->string_table;
	const struct word *attrs = attrs_pattern(event);
	size_t known = listing->shapes.count;
	struct shape *shape =
		map_get(&listing->shapes, &(typeof(shape->key)){event->name, event->comm, event->site, attrs,
								(uint32_t)depth, event->kind, never_left});
	if (listing->shapes.count > known) {
		shape->number = known;
		shape->words[0] = string_table_name(string_table, event->name);
		shape->words[1] = string_table_name(string_table, ident_word(event->comm));
		shape->words[2] = string_table_site(string_table, event->site);
		shape->words[3] = string_table_attrs(string_table, attrs);
	}
	return shape->number;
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
	if (event->peer != NONE || event->bytes != NONE || event->tag != NO_TAG || event->value_count) {
		write_number(sink, event->peer);
		write_number(sink, event->bytes);
		if (event->tag == NO_TAG)
			sink_text(sink, ",null");
		else
			write_number(sink, event->tag);
	}
	for (size_t i = 0; i < event->value_count; i++)
		write_value(sink, event->values[i]);
	sink_text(sink, "],");
	fits(listing);
}

static void end_track(struct event_listing *listing)
{
	if (listing->in_frame)
		slice_close_list(listing->slice, "]},");
}

static void list_track(void *context, const struct track *track, int64_t start, int64_t end)
{
	struct event_listing *listing = context;
	int64_t index = track - listing->slice->trace->tracks;
	end_track(listing);
	listing->in_frame = frame_has_track(&listing->slice->frame, index);
	listing->latest = start;
	if (listing->in_frame)
		sink_print(listing->slice->sink,
			   "{\"lane\":%" PRId64 ",\"start\":%" PRId64 ",\"end\":%" PRId64 ",\"rows\":[", index, start,
			   end);
	fits(listing);
}

static void list_call(void *context, struct span *span, const struct span *outer)
{
	(void)outer;
	struct event_listing *listing = context;
	if (listing->in_frame && span->event.kind != KIND_ENTER)
		write_event(listing, &span->event, span->event.dur,
			    shape_number(listing, &span->event, span->depth, false));
}

static void list_region(void *context, const struct span *span, const struct span *outer)
{
	(void)outer;
	struct event_listing *listing = context;
	if (listing->in_frame && span->event.kind == KIND_ENTER)
		write_event(listing, &span->event, span->end - span->event.time,
			    shape_number(listing, &span->event, span->depth, span->never_left));
}

static void list_moment(void *context, const struct event *event)
{
	struct event_listing *listing = context;
	/* Samples would bury the marks, and use up the room. */
	if (listing->in_frame && event->kind != KIND_SAMPLE)
		write_event(listing, event, event->dur, shape_number(listing, event, 0, false));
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
		slice_close_list(slice, "],");
	}
	return 0;
}

static void list_shapes(struct event_listing *listing)
{
	sink_text(listing->slice->sink, "\"shapes\":[");
	MAP_EACH (&listing->shapes, const struct shape, shape) {
		struct event sample = {.kind = shape->key.kind, .name = shape->key.name};
		sink_print(listing->slice->sink, "[\"%s\",%d,%u,%u,%zu,%zu,%zu,%zu],",
			   sample.kind == KIND_ENTER ? "region" : kind_names[sample.kind], event_state(&sample),
			   shape->key.depth, shape->key.never_left, shape->words[0], shape->words[1], shape->words[2],
			   shape->words[3]);
	}
	slice_close_list(listing->slice, "],");
}

int slice_events(struct slice *slice)
{
	struct event_listing listing = {.slice = slice, .shapes = MAP_OF(struct shape)};
	struct span_visitor visitor = {list_track, list_call, list_region, list_moment, &listing, &listing.too_big};
	sink_text(slice->sink, "\"threads\":[");
	int result = frame_walk(slice->trace, &slice->frame, &visitor);
	end_track(&listing);
	slice_close_list(slice, "],");
	if (result == 0)
		result = list_marks(&listing);
	list_shapes(&listing);
	map_free(&listing.shapes);
	return result < 0 ? -1 : listing.too_big;
}

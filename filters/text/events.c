#include "filters/text/events.h"

#include <stdlib.h>
#include <string.h>

#include "filters/text/formatter.h"
#include "filters/text/parallel_lines.h"
#include "monitor/base/jobs.h"
#include "monitor/trace/event/line.h"
#include "monitor/trace/locate.h"
#include "monitor/trace/scan.h"

enum {
	HEADER_BYTES = sizeof LINE_HEADER - 1,
	HISTORY_BYTES = 1 << 20, /* kept behind a reader, since the kernel's reads may come a little out of order */
	REWIND_BYTES_MAX = 32 << 20,
	LOST_TEXT_MAX = 256 << 20,
	SKIP_BYTES_A_THREAD = 1 << 20, /* a jump this short is quicker read through than looked up */
	PARALLEL_BYTES_MIN = 2 << 20,  /* less is made before other threads could help */
	STEP_BYTES = 128 << 10,
};

static int write_alone(struct trace *trace, const struct node *node, struct sink *sink)
{
	struct formatter *formatter = formatter_new();
	struct scan *scan = scan_open(trace, (struct selection){.node = node});
	for (const struct event *event; !sink->failed && (event = scan_next(scan));) {
		formatter_put(formatter, &sink->held, event);
		if (sink->held.length >= STEP_BYTES)
			sink_flush(sink);
	}
	free(formatter);
	return scan_close(scan);
}

static int write_in_parallel(struct parallel_lines *lines, uint64_t size, struct sink *sink)
{
	int more = 1;
	while (more > 0 && !sink->failed) {
		more = parallel_lines_read(lines, &sink->held, sink->held.length + STEP_BYTES);
		sink_flush(sink);
		progress_tell(sink->drained + sink->held.length, size);
	}
	parallel_lines_close(lines);
	return LESSER(more, 0);
}

int node_events_file(struct trace *trace, const struct node *node, struct sink *sink)
{
	uint64_t size = text_size(trace, node);
	struct parallel_lines *lines = NULL;
	sink_text(sink, LINE_HEADER);
	if (size >= PARALLEL_BYTES_MIN)
		lines = parallel_lines_open((struct parallel_request){trace, node, .workers = jobs_cores()});
	return lines ? write_in_parallel(lines, size, sink) : write_alone(trace, node, sink);
}

int events_file(struct trace *trace, struct sink *sink)
{
	return node_events_file(trace, NULL, sink);
}

static void put_row(struct table *table, const struct event *event, char *attrs)
{
	table_seconds(table, event->time);
	table_seconds(table, event->dur);
	table_integer(table, event->node);
	table_integer(table, event->thread);
	table_text(table, kind_names[event->kind]);
	table_word(table, event->name);
	table_optional(table, event->peer, NONE);
	table_optional(table, event->tag, NO_TAG);
	table_optional(table, event->bytes, NONE);
	table_ident(table, event->comm);
	table_word(table, event->site);
	*line_put_attrs(attrs, event) = 0;
	table_token(table, event->attrs || event->path ? attrs : NULL);
}

int node_events_table(struct trace *trace, const struct node *node, struct table *table)
{
	char *attrs = allocate(1, WORD_MAX + LINE_NUMBERS_ROOM);
	table_begin(table, TABLE_STREAM, LINE_COLUMNS);
	struct scan *scan = scan_open(trace, (struct selection){.node = node});
	for (const struct event *event; !table_failed(table) && (event = scan_next(scan));)
		put_row(table, event, attrs);
	free(attrs);
	return scan_close(scan);
}

int events_table(struct trace *trace, struct table *table)
{
	return node_events_table(trace, NULL, table);
}

int64_t events_size(struct trace *trace, const struct node *node)
{
	return HEADER_BYTES + (int64_t)text_size(trace, node);
}

struct events_reader {
	struct trace *trace;
	const struct node *node;
	uint64_t size;
	struct scan *scan;
	struct parallel_lines *lines; /* takes over from the scan, once the reader has gone straight on for a while */
	uint64_t parallel_from;	      /* the offset at which it may */
	bool has_met_damage;	      /* then it never does: only a scan knows where lost lines lay */
	struct formatter *formatter;
	struct buffer text; /* whole lines, up to where those stand */
	uint64_t start;	    /* the offset of `text` */
	uint64_t rewind;    /* how far before its offset the next backward read starts */
};

struct events_reader *events_open(struct trace *trace, const struct node *node)
{
	struct events_reader *reader = allocate(1, sizeof *reader);
	*reader = (struct events_reader){trace, node, .size = (uint64_t)events_size(trace, node),
					 .formatter = formatter_new()};
	return reader;
}

static int drop_scan(struct events_reader *reader)
{
	int result = reader->scan ? scan_close(reader->scan) : 0;
	parallel_lines_close(reader->lines);
	reader->scan = NULL;
	reader->lines = NULL;
	reader->text.length = 0;
	return result;
}

static int seek(struct events_reader *reader, uint64_t offset)
{
	struct text_place place;
	drop_scan(reader);
	if (text_locate(reader->trace, reader->node, offset - LESSER(offset, (uint64_t)HEADER_BYTES), &place) < 0)
		return -1;
	reader->scan =
		scan_open(reader->trace, (struct selection){.node = reader->node, .from = place.time, .quiet = true});
	reader->start = place.offset ? HEADER_BYTES + place.offset : 0;
	if (!place.offset)
		buffer_add(&reader->text, LINE_HEADER, HEADER_BYTES);
	return 0;
}

/* The size was told before this damage was met, so comments fill the room of the lines that are lost. */
static void fill_gap(struct buffer *text, uint64_t length)
{
	static const char comment[] = "#damaged\n";
	char *room = must_alloc(buffer_extend(text, length));
	for (uint64_t i = 0; i < length; i++)
		room[i] = comment[i % (sizeof comment - 1)];
	room[length - 1] = '\n';
}

/* Makes the text reach `end`. Lines that end by `wanted` are only measured. */
static int extend_alone(struct events_reader *reader, uint64_t wanted, uint64_t end)
{
	struct buffer *text = &reader->text;
	while (reader->start + text->length < end) {
		const struct event *event = scan_next(reader->scan);
		uint64_t lost = scan_lost_text(reader->scan);
		if (lost > LOST_TEXT_MAX || (!event && (!lost || scan_stopped(reader->scan))))
			return drop_scan(reader) < 0
				       ? -1
				       : fault("%s is damaged: `aimsfs check` says where", reader->trace->name);
		if (lost)
			fill_gap(text, lost);
		uint64_t reached = reader->start + text->length;
		if (event && reached < wanted && (reached += line_length(event)) <= wanted) {
			reader->start = reached;
			text->length = 0;
		} else if (event) {
			formatter_put(reader->formatter, text, event);
		}
	}
	return 0;
}

/* Likewise, but it gives 0 if the lines have ended early, and 1 if not. */
static int extend_in_parallel(struct events_reader *reader, uint64_t wanted, uint64_t end)
{
	struct buffer *text = &reader->text;
	int more = 1;
	while (more > 0 && reader->start + text->length < end) {
		if (reader->start + text->length <= wanted) {
			reader->start += text->length;
			text->length = 0;
		}
		more = parallel_lines_read(reader->lines, text, LESSER(end - reader->start, text->length + STEP_BYTES));
	}
	return more;
}

static void go_parallel(struct events_reader *reader)
{
	reader->parallel_from = UINT64_MAX;
	reader->lines = parallel_lines_open((struct parallel_request){
		reader->trace, reader->node, scan_tell(reader->scan), jobs_cores(), .ends_at_damage = true});
	if (reader->lines) {
		scan_close(reader->scan);
		reader->scan = NULL;
	}
}

static void forget_before(struct events_reader *reader, uint64_t offset)
{
	struct buffer *text = &reader->text;
	uint64_t behind = LESSER(offset - reader->start, text->length);
	if (behind < 4 * (uint64_t)HISTORY_BYTES || offset + HISTORY_BYTES < reader->start + text->length)
		return;
	size_t dropped = behind - HISTORY_BYTES / 2;
	memmove(text->data, text->data + dropped, text->length -= dropped);
	reader->start += dropped;
}

/* Goes to where the range can be read on to, and gives the first offset whose text is worth keeping. */
static int approach(struct events_reader *reader, uint64_t offset, uint64_t end, uint64_t *wanted)
{
	uint64_t threads = reader->node ? reader->node->track_count : reader->trace->track_count;
	uint64_t reached = reader->start + reader->text.length;
	bool has_place = reader->scan || reader->lines;
	if (has_place && offset >= reader->start && offset <= reached + threads * SKIP_BYTES_A_THREAD) {
		if (end > reached)
			forget_before(reader, offset);
		if (offset > reached + HISTORY_BYTES)
			reader->parallel_from = offset + PARALLEL_BYTES_MIN;
		*wanted = offset - LESSER(offset, (uint64_t)HISTORY_BYTES);
		return 0;
	}
	/* tac and tail walk backwards: each time they do, more is made ready. */
	bool backward = has_place && offset < reader->start && end + HISTORY_BYTES >= reader->start;
	reader->rewind = backward ? LESSER(4 * reader->rewind, (uint64_t)REWIND_BYTES_MAX) : HISTORY_BYTES / 16;
	reader->parallel_from = end + PARALLEL_BYTES_MIN;
	*wanted = offset - LESSER(offset, reader->rewind);
	if (seek(reader, *wanted) < 0)
		return -1;
	if (reader->start <= offset)
		return 0;
	drop_scan(reader);
	return fault("%s is damaged: `aimsfs check` says where", reader->trace->name);
}

static int make_ready(struct events_reader *reader, uint64_t offset, uint64_t end)
{
	uint64_t wanted;
	if (approach(reader, offset, end, &wanted) < 0)
		return -1;
	if (!reader->lines && !reader->has_met_damage && offset >= reader->parallel_from &&
	    reader->size - offset >= PARALLEL_BYTES_MIN)
		go_parallel(reader);
	if (!reader->lines)
		return extend_alone(reader, wanted, end);
	int reached = extend_in_parallel(reader, wanted, end);
	if (reached)
		return LESSER(reached, 0);
	reader->has_met_damage = true;
	drop_scan(reader);
	return approach(reader, offset, end, &wanted) < 0 ? -1 : extend_alone(reader, wanted, end);
}

ssize_t events_peek(struct events_reader *reader, const char **bytes, size_t length, uint64_t offset)
{
	*bytes = "";
	if (offset >= reader->size || !length)
		return 0;
	length = LESSER(length, reader->size - offset);
	if (make_ready(reader, offset, offset + length) < 0)
		return -1;
	*bytes = reader->text.data + (offset - reader->start);
	return (ssize_t)length;
}

ssize_t events_read(struct events_reader *reader, char *to, size_t length, uint64_t offset)
{
	const char *bytes;
	ssize_t got = events_peek(reader, &bytes, length, offset);
	if (got > 0)
		memcpy(to, bytes, (size_t)got);
	return got;
}

void events_close(struct events_reader *reader)
{
	if (!reader)
		return;
	drop_scan(reader);
	buffer_free(&reader->text);
	free(reader->formatter);
	free(reader);
}

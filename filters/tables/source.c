/* tally/source/: each source file that the trace holds, with the figures of its sites in the margin. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "filters/model/paths.h"
#include "filters/tables/inside.h"
#include "filters/tables/profile.h"
#include "monitor/trace/scan.h"

#define PREFIX "source/"

struct margin {
	int64_t key; /* the line */
	int64_t time, calls, sampled;
};

/* A name may be any path, so slashes, and dots that would lead out of the folder, are escaped. NULL for no source. */
static const struct word *entry_name(const struct attachment *attachment)
{
	if (!starts_with(word_text(attachment->name), PREFIX))
		return NULL;
	const char *name = attachment->name->text + strlen(PREFIX);
	bool only_dots = !name[strspn(name, ".")];
	struct buffer text = {0};
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		buffer_print(&text, only_dots || *c < ' ' || strchr("/%", *c) ? "%%%02X" : "%c", *c);
	const struct word *entry = word_intern(text.data, text.length);
	buffer_free(&text);
	return entry;
}

static const struct attachment *attachment_at(const struct place *place, const char *path)
{
	BUFFER_EACH (&place->trace->attachments, struct attachment, attachment) {
		const struct word *name = entry_name(attachment);
		if (name && strcmp(name->text, path) == 0)
			return attachment;
	}
	fault("the trace holds no such source file; build with -g, and record without --no-source");
	return NULL;
}

static int find(const struct place *place, const char *path)
{
	return attachment_at(place, path) ? ENTRY_FILE : ENTRY_ABSENT;
}

static int list(const struct place *place, const char *path, entry_visitor *visit, void *context)
{
	(void)path;
	BUFFER_EACH (&place->trace->attachments, struct attachment, attachment) {
		const struct word *name = entry_name(attachment);
		if (name)
			visit(context, name->text, ENTRY_FILE);
	}
	return 0;
}

static struct margin *margin_of(struct map *margins, const char *file, const struct word *site)
{
	size_t length = strlen(file);
	if (!site || strncmp(site->text, file, length) != 0 || site->text[length] != ':')
		return NULL;
	return map_get(margins, &(int64_t){strtoll(site->text + length + 1, NULL, 10)});
}

/* Time in a library counts for the user's line that called it. */
static const struct word *own_line(const struct paths *paths, const struct event *sample)
{
	const struct stack_frame *own = frame_without(path_of(paths, sample), FRAME_LIBRARY);
	return own && own->site ? own->site : sample->site;
}

static int fill_margins(struct trace *trace, const char *file, struct map *margins)
{
	const struct profile *sites = sites_of(trace);
	const struct paths *paths = sites ? paths_of(trace) : NULL;
	if (!paths)
		return -1;
	for (const struct profile_row *row = sites->rows; row < sites->rows + sites->count; row++) {
		struct margin *margin = margin_of(margins, file, row->site);
		if (margin) {
			margin->time += row->self;
			margin->calls += row->calls;
		}
	}
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SAMPLE), .by_thread = true});
	for (const struct event *event; (event = scan_next(scan));) {
		struct margin *margin =
			attrs_has(event, ATTR_CALL) ? NULL : margin_of(margins, file, own_line(paths, event));
		if (margin)
			margin->sampled = capped_sum(margin->sampled, sample_time(event));
	}
	return scan_close(scan);
}

static void put_seconds(struct sink *sink, int64_t time, bool present)
{
	if (present)
		sink_print(sink, "%5" PRId64 ".%06" PRId64, time / (int64_t)SECOND, time % (int64_t)SECOND / 1000);
	else
		sink_print(sink, "%12s", "-");
}

/* Control bytes could drive the reader's terminal. */
static void put_line(struct sink *sink, const struct margin *margin, char *text, size_t length)
{
	put_seconds(sink, margin->time, margin->calls);
	if (margin->calls)
		sink_print(sink, " %10" PRId64 " ", margin->calls);
	else
		sink_print(sink, " %10s ", "-");
	put_seconds(sink, margin->sampled, margin->sampled);
	sink_print(sink, " %6" PRId64 "  ", margin->key);
	length -= length && text[length - 1] == '\r';
	for (size_t i = 0; i < length; i++)
		if (((unsigned char)text[i] < ' ' && text[i] != '\t') || text[i] == 0x7f)
			text[i] = '?';
	sink_bytes(sink, text, length);
	sink_text(sink, "\n");
}

static void put_source(struct sink *sink, struct buffer *source, const struct map *margins)
{
	sink_print(sink, "#%11s %10s %12s %6s  text\n", "self", "calls", "sampled", "line");
	int64_t number = 1;
	for (size_t at = 0; at < source->length; number++) {
		char *start = source->data + at, *end = memchr(start, '\n', source->length - at);
		size_t length = end ? (size_t)(end - start) : source->length - at;
		const struct margin *margin = map_find(margins, &number);
		put_line(sink, margin ? margin : &(struct margin){.key = number}, start, length);
		at += length + 1;
	}
}

static int annotate(const struct place *place, const char *path, struct sink *sink)
{
	const struct attachment *attachment = attachment_at(place, path);
	struct map margins = MAP_OF(struct margin);
	struct buffer source = {0};
	int result = !attachment || trace_attachment(place->trace, attachment->name->text, &source) < 0
			     ? -1
			     : fill_margins(place->trace, attachment->name->text + strlen(PREFIX), &margins);
	if (result == 0)
		put_source(sink, &source, &margins);
	buffer_free(&source);
	map_free(&margins);
	return result;
}

const struct subtree source_subtree = {.find = find, .list = list, .file = annotate};

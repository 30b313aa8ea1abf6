#include "filters/text/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "filters/text/fields.h"

enum { BLOCK_BYTES = 1 << 17, INPUT_LINE_MAX = 1 << 20, TITLE_LINES_MAX = 20 };

struct packing {
	struct writer *writer;
	const char *name;
	uint64_t line;
	uint64_t bytes_read, file_bytes; /* the latter is 0 for a pipe */
	struct buffer text;		 /* read, and not yet taken */
	char line_end;
	struct field_cache cache;
	struct layout layout;
	enum row_type latest;	  /* of the events and headers; ROW_EMPTY before the first */
	const struct word *title; /* what is wrong with the first line of text, unless a header follows it */
};

void line_write(struct sink *sink, const struct event *event)
{
	sink_advance(sink, line_put(sink_room(sink, line_room(event)), event));
}

static int refuse_line(const struct packing *packing)
{
	return fault_wrap("%s: line %" PRIu64 ": %s", packing->name, packing->line, fault_text());
}

static bool has_digit(const char *at, const char *end)
{
	return at + strcspn(at, "0123456789\n") < end;
}

/* Text is passed over where tables have it: as a title above the first header, and as units right below one. */
static int take_other_row(struct packing *packing, enum row_type type, const char *at, const char *end)
{
	if (type == ROW_EMPTY)
		return 0;
	if (type == ROW_HEADER || (type == ROW_TEXT && packing->latest == ROW_HEADER && !has_digit(at, end))) {
		packing->title = NULL;
		packing->latest = type;
		return 0;
	}
	if (type == ROW_TEXT && packing->latest == ROW_EMPTY && packing->line <= TITLE_LINES_MAX) {
		refuse_line(packing);
		packing->title = packing->title ?: word_of(fault_text());
		return 0;
	}
	return refuse_line(packing);
}

static inline int take_row(struct packing *packing, const char *at, const char *end, struct event *event)
{
	packing->line++;
	enum row_type type = fields_read(&packing->cache, &packing->layout, at, end, event);
	if (type != ROW_EVENT)
		return take_other_row(packing, type, at, end);
	packing->latest = type;
	return packing->title || writer_add(packing->writer, event) < 0 ? refuse_line(packing) : 0;
}

/* A row of CSV goes on over the line ends that are within quotes. NULL if it has no end yet. */
static const char *csv_row_end(const struct packing *packing, const char *at, const char *limit, uint64_t *more_lines)
{
	bool quoted = false, comment = *at == '#';
	for (*more_lines = 0; at < limit; at++) {
		quoted ^= *at == '"' && !comment;
		if (*at == packing->line_end && !quoted)
			return at;
		*more_lines += *at == packing->line_end;
	}
	return NULL;
}

static int take_whole_rows(struct packing *packing)
{
	struct buffer *text = &packing->text;
	memset(must_alloc(buffer_room(text, FIELDS_SLACK)), 0, FIELDS_SLACK);
	const char *at = text->data, *limit = at + text->length;
	struct event event = {0};
	for (const char *end;; at = end + 1) {
		uint64_t more_lines = 0;
		end = layout_is_csv(&packing->layout) ? csv_row_end(packing, at, limit, &more_lines)
						      : memchr(at, packing->line_end, (size_t)(limit - at));
		if (!end || end - at > INPUT_LINE_MAX)
			break;
		if (take_row(packing, at, end, &event) < 0)
			return -1;
		packing->line += more_lines;
	}
	text->length = (size_t)(limit - at);
	memmove(text->data, at, text->length);
	return 0;
}

static int check_rest(struct packing *packing, bool more)
{
	const struct buffer *rest = &packing->text;
	if (more ? rest->length <= INPUT_LINE_MAX : !rest->length)
		return 0;
	packing->line++;
	if (layout_is_csv(&packing->layout) && memchr(rest->data, packing->line_end, rest->length))
		fault("it has a quote that is never closed");
	else
		fault("it is longer than the limit of %d MiB", INPUT_LINE_MAX >> 20);
	return refuse_line(packing);
}

/* 1 if there is more, 0 at the end. */
static int read_block(struct packing *packing, int fd)
{
	char *room = must_alloc(buffer_room(&packing->text, BLOCK_BYTES + FIELDS_SLACK));
	ssize_t got = fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(fd, room, BLOCK_BYTES));
	if (got < 0)
		return fault("cannot read %s: %m", packing->name);
	struct buffer *text = &packing->text;
	text->length += (size_t)got;
	if (packing->file_bytes)
		progress_tell(packing->bytes_read += (uint64_t)got, packing->file_bytes);
	/* Excel on a Mac ends lines with a carriage return alone. */
	if (!packing->line && text->length && !memchr(text->data, '\n', text->length) &&
	    memchr(text->data, '\r', text->length - 1))
		packing->line_end = '\r';
	if (got == 0)
		text->data[text->length++] = packing->line_end;
	return got > 0;
}

int lines_pack(int fd, const char *name, const struct buffer *start, struct writer *writer)
{
	struct packing *packing = allocate(1, sizeof *packing);
	packing->writer = writer;
	packing->name = name;
	packing->line_end = '\n';
	struct stat status;
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		packing->file_bytes = (uint64_t)status.st_size;
	if (start)
		buffer_add(&packing->text, start->data, start->length);
	int more = 1;
	while (more > 0)
		if ((more = read_block(packing, fd)) >= 0 &&
		    (take_whole_rows(packing) < 0 || check_rest(packing, more) < 0))
			more = -1;
	if (packing->title)
		more = fault("%s", packing->title->text);
	cells_free(&packing->layout.cells);
	buffer_free(&packing->text);
	free(packing);
	return more;
}

static int pack_text(struct writer *writer, void *text)
{
	return lines_pack(-1, "text", &(struct buffer){.data = text, .length = strlen(text)}, writer);
}

struct trace *lines_trace(const char *text)
{
	return trace_derive("text", pack_text, (void *)text);
}

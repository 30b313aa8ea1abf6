#include "filters/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "filters/fields.h"

enum { BLOCK_BYTES = 1 << 17, INPUT_LINE_MAX = 1 << 20 };

struct packing {
	struct writer *writer;
	const char *name;
	uint64_t line;
	struct buffer text; /* read, and not yet taken */
	struct field_cache cache;
};

void line_write(struct sink *sink, const struct event *event)
{
	sink_advance(sink, line_put(sink_room(sink, line_room(event)), event));
}

static int refuse_line(const struct packing *packing)
{
	return fault("%s: line %" PRIu64 ": %s", packing->name, packing->line, fault_text());
}

static int take_whole_lines(struct packing *packing)
{
	struct buffer *text = &packing->text;
	memset(need(buffer_room(text, FIELDS_SLACK)), 0, FIELDS_SLACK);
	const char *at = text->data, *limit = at + text->length;
	struct event event = {0};
	for (const char *end; (end = memchr(at, '\n', (size_t)(limit - at))) && end - at <= INPUT_LINE_MAX;
	     at = end + 1) {
		packing->line++;
		int found = fields_read(&packing->cache, at, end, &event);
		if (found < 0 || (found && writer_add(packing->writer, &event) < 0))
			return refuse_line(packing);
	}
	text->length = (size_t)(limit - at);
	memmove(text->data, at, text->length);
	if (text->length <= INPUT_LINE_MAX)
		return 0;
	packing->line++;
	fault("it is longer than the limit of %d MiB", INPUT_LINE_MAX >> 20);
	return refuse_line(packing);
}

/* 1 if there is more, 0 at the end. */
static int read_block(struct packing *packing, int fd)
{
	char *room = need(buffer_room(&packing->text, BLOCK_BYTES + FIELDS_SLACK));
	ssize_t got = fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(fd, room, BLOCK_BYTES));
	if (got < 0)
		return fault("cannot read %s: %m", packing->name);
	if (got == 0)
		*room = '\n';
	packing->text.length += got ? (size_t)got : 1;
	return got > 0;
}

int lines_pack(int fd, const char *name, const struct buffer *start, struct writer *writer)
{
	struct packing *packing = allocate(1, sizeof *packing);
	packing->writer = writer;
	packing->name = name;
	if (start)
		buffer_add(&packing->text, start->data, start->length);
	int more = 1;
	while (more > 0)
		if ((more = read_block(packing, fd)) >= 0 && take_whole_lines(packing) < 0)
			more = -1;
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

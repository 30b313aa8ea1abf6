#include "filters/commands/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert/importer.h"
#include "filters/model/summary.h"
#include "filters/text/lines.h"
#include "monitor/base/privacy.h"
#include "monitor/base/temporary.h"

struct input_source {
	const char *name;
	enum { SOURCE_LINES, SOURCE_TRACE, SOURCE_ARCHIVE } type;
	int fd;
	struct buffer start; /* what was read to tell the type */
};

/* Reads until `start` holds `wanted` bytes, or to the end. */
static int read_more(struct input_source *source, size_t wanted)
{
	struct buffer *start = &source->start;
	for (ssize_t got = 1; got && start->length < wanted; start->length += (size_t)got) {
		char *room = must_alloc(buffer_room(start, wanted));
		got = TEMP_FAILURE_RETRY(read(source->fd, room, wanted - start->length));
		if (got < 0)
			return fault("cannot read %s: %m", source->name);
	}
	return 0;
}

/* A trace is read out of order, so one that comes through a pipe goes to a file first. */
static int spool(struct input_source *source)
{
	int copy = scratch_file(), result = copy < 0 ? -1 : 0;
	while (result == 0 && source->start.length) {
		if (!write_fully(copy, source->start.data, source->start.length))
			result = fault("cannot keep %s under TMPDIR: %m", source->name);
		source->start.length = 0;
		result = result < 0 ? result : read_more(source, 1 << 16);
	}
	close(source->fd);
	source->fd = copy;
	return result;
}

static int identify(struct input_source *source, const char *path)
{
	bool standard = !path || strcmp(path, "-") == 0;
	*source = (struct input_source){.name = standard ? "standard input" : path};
	source->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (source->fd < 0 || fstat(source->fd, &status) < 0)
		return trace_open_fault(source->name);
	privacy_note(source->fd);
	if (!standard && (S_ISDIR(status.st_mode) || ends_with(path, ".otf2"))) {
		source->type = SOURCE_ARCHIVE;
		return 0;
	}
	if (read_more(source, TRACE_MARKS_BYTES) < 0)
		return -1;
	/* An emptied trace must not pass for no lines. */
	if (trace_marked(source->start.data, source->start.length) ||
	    (!source->start.length && ends_with(source->name, ".aims")))
		source->type = SOURCE_TRACE;
	return source->type == SOURCE_TRACE && !S_ISREG(status.st_mode) ? spool(source) : 0;
}

static void close_source(struct input_source *source)
{
	if (source->fd >= 0)
		close(source->fd);
	buffer_free(&source->start);
}

static struct trace *open_trace(struct input_source *source)
{
	int fd = source->fd;
	source->fd = -1;
	return trace_open_fd(fd, source->name);
}

/* The copy says `complete no` if some events were damaged. */
static int trace_copy(struct trace *trace, struct writer *writer)
{
	int result = writer_add_trace(writer, trace);
	summary_note_loss(writer, trace);
	return result;
}

static int pack_source(struct writer *writer, void *context)
{
	struct input_source *source = context;
	if (source->type == SOURCE_LINES)
		return lines_pack(source->fd, source->name, &source->start, writer);
	if (source->type == SOURCE_ARCHIVE)
		return archive_import(source->name, writer);
	struct trace *trace = open_trace(source);
	int result = trace ? trace_copy(trace, writer) : -1;
	for (size_t i = 0; result == 0 && trace_damage(trace, i); i++)
		say("%s: %s", trace->name, trace_damage(trace, i));
	trace_close(trace);
	return result;
}

int input_pack(const char *path, struct writer *writer)
{
	struct input_source source;
	int result = identify(&source, path) < 0 ? -1 : pack_source(writer, &source);
	close_source(&source);
	return result;
}

struct trace *input_open(const char *path)
{
	struct input_source source;
	struct trace *trace = NULL;
	if (identify(&source, path) == 0)
		trace = source.type == SOURCE_TRACE ? open_trace(&source)
						    : trace_derive(source.name, pack_source, &source);
	close_source(&source);
	return trace;
}

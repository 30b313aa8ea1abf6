#include "monitor/record/gather/streams.h"

#include <stdlib.h>
#include <unistd.h>

#include "monitor/base/io.h"

/* They are read before the earlier ones, in case the process still runs and moves them there meanwhile. */
static bool read_recent(const struct part *part, int stream, struct recent *recent)
{
	enum { HEADER_BYTES = offsetof(struct recent, bytes) };
	int fd = part_open(part, stream, "recent");
	if (fd < 0)
		return false;
	uint64_t before;
	bool sound = read_fully(fd, recent, HEADER_BYTES, 0) && recent->length <= RECENT_BYTES &&
		     read_fully(fd, recent->bytes, recent->length, HEADER_BYTES) &&
		     read_fully(fd, &before, sizeof before, offsetof(struct recent, before)) &&
		     before == recent->before;
	close(fd);
	return sound;
}

struct stream_reader *stream_reader_open(const struct part *part, int stream, uint64_t offset, uint64_t end)
{
	struct stream_reader *reader = allocate(1, sizeof *reader);
	struct recent *recent = &reader->recent;
	bool has_recent = read_recent(part, stream, recent);
	reader->fd = part_open(part, stream, "stream");
	uint64_t size = reader->fd < 0 ? 0 : (uint64_t)GREATER(lseek(reader->fd, 0, SEEK_END), 0);
	if (!has_recent || size < recent->before || size >= recent->before + recent->length) {
		recent->before = size;
		recent->length = 0;
	}
	reader->offset = offset;
	reader->end = LESSER(end, recent->before + recent->length);
	reader->input = (struct input){reader->window, reader->window, false};
	return reader;
}

/* No record lies partly in the file and partly among the recent ones. */
static void fill(struct stream_reader *reader)
{
	const struct recent *recent = &reader->recent;
	if (reader->offset >= recent->before) {
		reader->input = (struct input){recent->bytes + (reader->offset - recent->before),
					       recent->bytes + (reader->end - recent->before), false};
		return;
	}
	size_t length = LESSER(LESSER(reader->end, recent->before) - reader->offset, sizeof reader->window);
	length = read_fully(reader->fd, reader->window, length, reader->offset) ? length : 0;
	reader->input = (struct input){reader->window, reader->window + length, false};
}

bool stream_reader_next(struct stream_reader *reader, struct stream_record *record)
{
	if (reader->offset >= reader->end)
		return false;
	const uint8_t *start = reader->input.at;
	if (!record_get(&reader->input, record, &reader->time)) {
		fill(reader);
		start = reader->input.at;
		if (!record_get(&reader->input, record, &reader->time))
			return false;
	}
	reader->offset += (uint64_t)(reader->input.at - start);
	return true;
}

void stream_reader_close(struct stream_reader *reader)
{
	if (reader && reader->fd >= 0)
		close(reader->fd);
	free(reader);
}

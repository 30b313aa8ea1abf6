#include "convert/copy.h"

#include <fcntl.h>

#include "convert/formats.h"
#include "monitor/trace/trace.h"

int copy_range(int fd, const char *name, uint64_t offset, uint64_t length, struct sink *sink)
{
	for (uint64_t done = 0, step; done < length && !sink->failed; done += step) {
		step = LESSER(length - done, (uint64_t)1 << 16);
		if (interrupted())
			return -1;
		char *room = sink_room(sink, step);
		if (!read_fully(fd, room, step, offset + done))
			return fault("cannot read all of %s", name);
		sink_advance(sink, room + step);
	}
	return 0;
}

/* No checksum guards a plain copy against a file that is overwritten under it. */
static bool is_unchanged(const struct trace *trace)
{
	struct trace *again = trace_open_fd(fcntl(trace->fd, F_DUPFD_CLOEXEC, 0), trace->name);
	bool same = again && again->identity == trace->identity && again->file_bytes == trace->file_bytes;
	trace_close(again);
	return same;
}

int aims_file(struct trace *trace, struct sink *sink)
{
	if (copy_range(trace->fd, trace->name, 0, trace->file_bytes, sink) < 0)
		return -1;
	return is_unchanged(trace) ? 0 : fault("%s has been overwritten or cut since it was opened", trace->name);
}

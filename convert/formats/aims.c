/* The trace itself, as a file of the tree. */
#include <fcntl.h>

#include "convert/common/copy.h"
#include "convert/formats/formats.h"
#include "monitor/trace/writer.h"

/* No checksum guards a plain copy against a file that is overwritten under it. */
static bool is_unchanged(const struct trace *trace)
{
	struct trace *again = trace_open_fd(fcntl(trace->fd, F_DUPFD_CLOEXEC, 0), trace->name);
	bool same = again && again->identity == trace->identity && again->file_bytes == trace->file_bytes;
	trace_close(again);
	return same;
}

static int add_snapshot(struct writer *writer, void *snapshot)
{
	return writer_add_trace(writer, snapshot);
}

/* A snapshot shares its file with others, and has no index there. */
static int write_snapshot(struct trace *snapshot, struct sink *sink)
{
	struct trace *alone = trace_derive(snapshot->name, add_snapshot, snapshot);
	int result = alone ? copy_range(alone->fd, alone->name, 0, alone->file_bytes, sink) : -1;
	trace_close(alone);
	return result;
}

int aims_file(struct trace *trace, struct sink *sink)
{
	if (trace->lineage)
		return write_snapshot(trace, sink);
	if (copy_range(trace->fd, trace->name, 0, trace->file_bytes, sink) < 0)
		return -1;
	return is_unchanged(trace) ? 0 : fault("%s has been overwritten or cut since it was opened", trace->name);
}

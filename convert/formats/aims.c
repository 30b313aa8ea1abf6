/* The trace itself, as a file of the tree. */
#include <fcntl.h>

#include "convert/common/copy.h"
#include "convert/formats/formats.h"
#include "monitor/trace/trace.h"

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

#include "convert/common/copy.h"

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

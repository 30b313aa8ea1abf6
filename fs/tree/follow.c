#include "fs/tree/follow.h"

#include <stdlib.h>

#include "filters/text/events.h"
#include "fs/tree/sequel.h"
#include "fs/tree/series.h"
#include "fs/tree/spool.h"
#include "monitor/trace/event/line.h"

enum { HEADER_BYTES = sizeof LINE_HEADER - 1 };

struct follow {
	struct tree_series *series;
	int trace;
	pthread_mutex_t lock;
	struct trace_origin *first; /* NULL until it has begun */
	struct events_reader *head;
	uint64_t head_bytes;
	struct sequel sequel;
	struct spool *rest;
	uint64_t next_tree; /* the number of the first that it has not told */
	_Atomic bool is_whole;
	bool has_lost_lines;
};

struct follow *follow_new(struct tree_series *series, int trace)
{
	struct follow *follow = allocate(1, sizeof *follow);
	*follow =
		(struct follow){series, trace, PTHREAD_MUTEX_INITIALIZER, .sequel = sequel_new(), .rest = spool_new()};
	return follow;
}

void follow_free(struct follow *follow)
{
	events_close(follow->head);
	origin_release(follow->first);
	sequel_free(&follow->sequel);
	spool_free(follow->rest);
	free(follow);
}

static int begin(struct follow *follow, struct trace_origin *origin)
{
	int64_t bytes = sequel_head_bytes(origin->trace, origin->is_last);
	if (bytes < 0 || (!origin->is_last && sequel_skip_head(&follow->sequel, origin->trace, false) < 0)) {
		sequel_free(&follow->sequel);
		return -1;
	}
	follow->first = origin_share(origin);
	follow->head = events_open(origin->trace, NULL);
	follow->head_bytes = HEADER_BYTES + (uint64_t)bytes;
	follow->is_whole = origin->is_last;
	return 0;
}

static int extend(struct follow *follow, const struct name_space *space)
{
	const struct trace_origin *origin = space->origins[follow->trace];
	if (follow->has_lost_lines)
		return fault_as(FAULT_SYSTEM, "its lines did not fit under TMPDIR; mount the trace again");
	if (follow->is_whole || space->number < follow->next_tree)
		return 0;
	struct sink sink = {.drain = spool_add, .context = follow->rest};
	int result = sequel_write(&follow->sequel, origin->trace, origin->is_last, &sink);
	follow->has_lost_lines = sink_close(&sink) < 0;
	if (result < 0 || follow->has_lost_lines)
		return -1;
	follow->next_tree = space->number + 1;
	follow->is_whole = origin->is_last;
	return 0;
}

static int64_t size_in(struct follow *follow, const struct name_space *space, bool begins)
{
	struct trace_origin *origin = space->origins[follow->trace];
	if (!follow->first && !begins) {
		int64_t bytes = sequel_head_bytes(origin->trace, origin->is_last);
		return bytes < 0 ? -1 : HEADER_BYTES + bytes;
	}
	if ((!follow->first && begin(follow, origin) < 0) || extend(follow, space) < 0)
		return -1;
	return (int64_t)(follow->head_bytes + spool_size(follow->rest));
}

static int64_t size_now(struct follow *follow, bool begins)
{
	struct name_space *space = series_fresh(follow->series);
	if (!space)
		return -1;
	pthread_mutex_lock(&follow->lock);
	int64_t size = size_in(follow, space, begins);
	pthread_mutex_unlock(&follow->lock);
	series_release(space);
	return size;
}

int follow_begin(struct follow *follow)
{
	return size_now(follow, true) < 0 ? -1 : 0;
}

int64_t follow_size(struct follow *follow)
{
	return size_now(follow, false);
}

static ssize_t read_so_far(struct follow *follow, char *to, size_t length, uint64_t offset)
{
	pthread_mutex_lock(&follow->lock);
	uint64_t size = follow->head_bytes + spool_size(follow->rest);
	length = offset < size ? LESSER(length, size - offset) : 0;
	size_t in_head = offset < follow->head_bytes ? LESSER(length, follow->head_bytes - offset) : 0;
	bool failed =
		(in_head && events_read(follow->head, to, in_head, offset) < 0) ||
		spool_read(follow->rest, to + in_head, length - in_head, offset + in_head - follow->head_bytes) < 0;
	pthread_mutex_unlock(&follow->lock);
	return failed ? -1 : (ssize_t)length;
}

ssize_t follow_read(struct follow *follow, char *to, size_t length, uint64_t offset, bool grows)
{
	ssize_t got = read_so_far(follow, to, length, offset);
	if (got || !grows)
		return got;
	return follow_size(follow) < 0 ? -1 : read_so_far(follow, to, length, offset);
}

bool follow_is_whole(struct follow *follow)
{
	return follow->is_whole;
}

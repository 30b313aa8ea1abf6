/* Reading a trace's past from its checkpoints, and from the chunks of events that follow the last of them. */
#include "monitor/trace/checkpoint.h"
#include "monitor/trace/format/columns.h"

#define COUNTED_KINDS (SEQUENCE_KINDS | KIND_BIT(KIND_POST) | KIND_BIT(KIND_DONE))

/* Some chunks of a thread, and the checkpoint that stands for them, if any. */
struct checkpoint_piece {
	const struct chunk *first, *end, *checkpoint;
};

struct checkpoint_reading {
	struct trace *trace;
	int64_t time;
	void (*visit)(const struct event *, void *);
	void *context;
	struct decoder decoder;
};

static int by_place(const void *left, const void *right)
{
	const struct chunk *a = left, *b = right;
	return ORDER(a->node, b->node) ?: ORDER(a->thread, b->thread) ?: ORDER(a->ordinal, b->ordinal);
}

void checkpoints_arrange(struct trace *trace)
{
	BUFFER_SORT(&trace->checkpoints, struct chunk, by_place);
}

/* `next` walks through the trace's checkpoints, which are in the order of the tracks. */
static void plan_track(const struct checkpoint_reading *reading, const struct track *track, size_t *next,
		       struct buffer *pieces)
{
	const struct chunk *all = BUFFER_ITEMS(&reading->trace->checkpoints, struct chunk);
	const struct chunk *end = track->chunks + track->chunk_count, *covered = track->chunks;
	const struct chunk last = {.node = covered->node, .thread = covered->thread, .ordinal = UINT64_MAX};
	struct checkpoint_piece open = {covered, covered, NULL};
	for (; *next < BUFFER_COUNT(&reading->trace->checkpoints, struct chunk) && by_place(&all[*next], &last) < 0;
	     ++*next) {
		const struct chunk *checkpoint = &all[*next];
		while (covered < end && covered->last < reading->time && by_place(covered, checkpoint) < 0)
			covered++;
		if (covered == open.end || covered[-1].ordinal + covered[-1].rows != checkpoint->ordinal)
			continue;
		open = (struct checkpoint_piece){open.first, covered, checkpoint};
		if (checkpoint->depth) {
			*BUFFER_PUSH(pieces, struct checkpoint_piece) = open;
			open = (struct checkpoint_piece){covered, covered, NULL};
		}
	}
	if (open.checkpoint)
		*BUFFER_PUSH(pieces, struct checkpoint_piece) = open;
	for (const struct chunk *chunk = open.end; chunk < end && chunk->first < reading->time; chunk++)
		if (chunk->kinds & COUNTED_KINDS)
			*BUFFER_PUSH(pieces, struct checkpoint_piece) =
				(struct checkpoint_piece){chunk, chunk + 1, NULL};
}

static int by_time(const void *left, const void *right)
{
	const struct chunk *a = ((const struct checkpoint_piece *)left)->first,
			   *b = ((const struct checkpoint_piece *)right)->first;
	return ORDER(a->first, b->first) ?: by_place(a, b);
}

static bool read_chunk(struct checkpoint_reading *reading, const struct chunk *chunk)
{
	bool opened = decoder_open(&reading->decoder, reading->trace->fd, chunk);
	for (const struct event *event; (event = decoder_next(&reading->decoder)) && event->time < reading->time;)
		reading->visit(event, reading->context);
	if (!opened || reading->decoder.failed)
		trace_report_chunk(reading->trace, chunk);
	return opened;
}

/* A damaged checkpoint costs only time. */
static int read_piece(struct checkpoint_reading *reading, const struct checkpoint_piece *piece)
{
	if (piece->checkpoint && read_chunk(reading, piece->checkpoint))
		return interrupted() ? -1 : 0;
	for (const struct chunk *chunk = piece->first; chunk < piece->end; chunk++) {
		if (interrupted())
			return -1;
		read_chunk(reading, chunk);
	}
	return 0;
}

int checkpoints_scan(struct trace *trace, int64_t time, void (*visit)(const struct event *, void *), void *context)
{
	struct checkpoint_reading reading = {trace, time, visit, .context = context};
	struct buffer pieces = {0};
	for (size_t i = 0, next = 0; i < trace->track_count; i++)
		plan_track(&reading, &trace->tracks[i], &next, &pieces);
	BUFFER_SORT(&pieces, struct checkpoint_piece, by_time);
	int result = 0;
	for (size_t i = 0, count = BUFFER_COUNT(&pieces, struct checkpoint_piece); result == 0 && i < count; i++) {
		progress_tell(i, count);
		result = read_piece(&reading, &BUFFER_ITEMS(&pieces, struct checkpoint_piece)[i]);
	}
	decoder_free(&reading.decoder);
	buffer_free(&pieces);
	return result;
}

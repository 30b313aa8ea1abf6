#include "monitor/trace/scan.h"

#include <stdlib.h>

#include "monitor/trace/columns.h"
#include "monitor/trace/overflow.h"

/* One thread's place. Until its time comes, a lane stands on a chunk's header and holds no memory. */
struct lane {
	const struct chunk *chunk, *end;
	struct decoder *decoder;
	const struct event *head; /* NULL while `chunk` is unread */
	int64_t from;
	uint64_t from_ordinal;
};

struct turn {
	int64_t time;
	size_t lane;
};

struct scan {
	struct trace *trace;
	struct selection selection;
	struct lane *lanes;
	size_t lane_count;
	struct turn *heap; /* the lanes that have more, soonest first */
	size_t waiting;
	uint64_t rows_read, lost_text;
	bool delivered; /* the first lane's head is already the caller's */
	bool stopped;
};

/* Without a branch, as no processor can guess which thread is next. */
static inline bool sooner(struct turn a, struct turn b)
{
	return (uint64_t)a.time < (uint64_t)b.time + (a.lane < b.lane);
}

static void sift_down(struct scan *scan, size_t at)
{
	struct turn *heap = scan->heap, moving = heap[at];
	for (size_t child; (child = 2 * at + 1) < scan->waiting; at = child) {
		child += child + 1 < scan->waiting && sooner(heap[child + 1], heap[child]);
		if (!sooner(heap[child], moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static uint64_t head_ordinal(const struct lane *lane)
{
	return lane->chunk->ordinal + lane->chunk->rows - lane->decoder->rows_left - 1;
}

/* Moves on to a chunk that may hold something wanted. False if there is none. */
static bool find_chunk(const struct scan *scan, struct lane *lane)
{
	for (; lane->chunk < lane->end && lane->chunk->first < scan->selection.until; lane->chunk++)
		if (lane->chunk->kinds & scan->selection.kinds)
			return true;
	return false;
}

static void drop_decoder(struct lane *lane)
{
	if (lane->decoder)
		decoder_free(lane->decoder);
	free(lane->decoder);
	lane->decoder = NULL;
}

static __attribute__((noinline)) void open_chunk(struct scan *scan, struct lane *lane)
{
	if (!lane->decoder)
		lane->decoder = allocate(1, sizeof *lane->decoder);
	scan->stopped = interrupted();
	if (!scan->selection.quiet)
		progress_tell(scan->rows_read,
			      scan->selection.node ? scan->selection.node->events : scan->trace->events);
	scan->rows_read += lane->chunk->rows;
	if (decoder_open(lane->decoder, scan->trace->fd, lane->chunk))
		return;
	lane->decoder->failed = true;
	scan->lost_text += lane->chunk->first >= lane->from ? lane->chunk->text_bytes : 0;
}

/* Moves the lane to its next wanted event, or to the next chunk's header. False when it has no more. */
static bool advance(struct scan *scan, struct lane *lane)
{
	if (!lane->head)
		open_chunk(scan, lane);
	while ((lane->head = decoder_next(lane->decoder))) {
		if (lane->head->time >= scan->selection.until)
			return false;
		if ((scan->selection.kinds & KIND_BIT(lane->head->kind)) && lane->head->time >= lane->from &&
		    (!lane->from_ordinal || head_ordinal(lane) >= lane->from_ordinal))
			return true;
	}
	if (lane->decoder->failed)
		trace_report_chunk(scan->trace, lane->chunk);
	lane->chunk++;
	return find_chunk(scan, lane);
}

static int64_t lane_time(const struct scan *scan, const struct lane *lane)
{
	if (scan->selection.by_thread)
		return 0;
	return lane->head ? lane->head->time : lane->chunk->first;
}

const struct event *scan_next(struct scan *scan)
{
	while (scan->waiting && !scan->stopped) {
		struct turn *first = scan->heap;
		struct lane *lane = &scan->lanes[first->lane];
		if (scan->delivered || !lane->head) {
			int64_t before = first->time;
			scan->delivered = false;
			if (!advance(scan, lane)) {
				drop_decoder(lane);
				*first = scan->heap[--scan->waiting];
				sift_down(scan, 0);
			} else if ((first->time = lane_time(scan, lane)) != before) {
				sift_down(scan, 0);
			}
			lane = &scan->lanes[first->lane];
		}
		if (scan->waiting && !scan->stopped && lane->head) {
			scan->delivered = true;
			return lane->head;
		}
	}
	return NULL;
}

static void skip_earlier_chunks(struct lane *lane)
{
	for (const struct chunk *high = lane->end; lane->chunk < high;) {
		const struct chunk *middle = lane->chunk + (high - lane->chunk) / 2;
		if (middle->last < lane->from || middle->ordinal + middle->rows <= lane->from_ordinal)
			lane->chunk = middle + 1;
		else
			high = middle;
	}
}

struct scan *scan_resume(struct trace *trace, struct selection selection, struct position position)
{
	const struct strand *strands = selection.node ? selection.node->strands : trace->strands;
	struct scan *scan = allocate(1, sizeof *scan);
	selection.kinds = selection.kinds ? selection.kinds : ~0u;
	selection.until = selection.until ? selection.until : TIME_MAX;
	scan->trace = trace;
	scan->selection = selection;
	scan->lane_count = selection.node ? selection.node->strand_count : trace->strand_count;
	scan->lanes = allocate(scan->lane_count, sizeof *scan->lanes);
	scan->heap = allocate(scan->lane_count, sizeof *scan->heap);
	for (size_t i = 0; i < scan->lane_count; i++) {
		struct lane *lane = &scan->lanes[i];
		lane->chunk = strands[i].chunks;
		lane->end = lane->chunk + strands[i].chunk_count;
		lane->from = GREATER(selection.from, position.time + (i < position.strand));
		lane->from_ordinal = i == position.strand ? position.ordinal : 0;
		skip_earlier_chunks(lane);
		if (find_chunk(scan, lane))
			scan->heap[scan->waiting++] = (struct turn){lane_time(scan, lane), i};
	}
	for (size_t i = scan->waiting / 2; i-- > 0;)
		sift_down(scan, i);
	return scan;
}

struct scan *scan_open(struct trace *trace, struct selection selection)
{
	return scan_resume(trace, selection, (struct position){0});
}

struct position scan_tell(const struct scan *scan)
{
	if (!scan->delivered)
		return (struct position){.time = scan->waiting ? 0 : TIME_MAX};
	const struct lane *lane = &scan->lanes[scan->heap[0].lane];
	return (struct position){lane->head->time, scan->heap[0].lane, head_ordinal(lane) + 1};
}

bool scan_stopped(const struct scan *scan)
{
	return scan->stopped;
}

uint64_t scan_lost_text(struct scan *scan)
{
	uint64_t lost = scan->lost_text;
	scan->lost_text = 0;
	return lost;
}

int scan_close(struct scan *scan)
{
	int result = scan->stopped ? fault("interrupted") : overflow_status();
	for (size_t i = 0; i < scan->lane_count; i++)
		drop_decoder(&scan->lanes[i]);
	free(scan->lanes);
	free(scan->heap);
	free(scan);
	return result;
}

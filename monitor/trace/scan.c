#include "monitor/trace/scan.h"

#include <stdlib.h>

#include "monitor/base/fetch.h"
#include "monitor/base/heap.h"
#include "monitor/trace/event/overflow.h"
#include "monitor/trace/format/columns.h"

/* With so many, the open chunks are most of a reader's memory. */
enum { TRACKS_WORTH_TRIMMING = 1024 };
/* With so many, all that a reader has is out of the processor's cache when its turn comes. */
enum { TRACKS_WORTH_FETCHING = 64 };

/* One thread's place. Until its time comes, a reader stands on a chunk's header and holds no memory. */
struct track_reader {
	const struct chunk *chunk, *end;
	struct decoder *decoder;
	const struct event *head; /* NULL while `chunk` is unread */
	const void *next_form;	  /* only to be fetched */
	int64_t from;
	uint64_t from_ordinal;
	bool awaits_trim;
};

struct scan {
	struct trace *trace;
	struct selection selection;
	struct track_reader *readers;
	size_t reader_count, share, shares;
	struct buffer waiting; /* a heap of the readers that have more, ranked by their place */
	uint64_t rows_read, lost_text;
	struct track_reader *leader; /* the first reader, once its head is the caller's */
	int64_t leads_until;	     /* it stays first until then, so the heap can be left alone */
	bool stopped;
};

static uint64_t head_ordinal(const struct track_reader *reader)
{
	return reader->chunk->ordinal + reader->chunk->rows - reader->decoder->rows_left - 1;
}

/* Chunks are dealt out in turn along each track, and across the tracks. */
static bool is_in_share(const struct scan *scan, const struct track_reader *reader)
{
	return ((size_t)(reader->end - reader->chunk) + (size_t)(reader - scan->readers)) % scan->shares == scan->share;
}

/* Moves on to a chunk that may hold something wanted. False if there is none. */
static bool find_chunk(const struct scan *scan, struct track_reader *reader)
{
	for (; reader->chunk < reader->end && reader->chunk->first < scan->selection.until; reader->chunk++)
		if (reader->chunk->kinds & scan->selection.kinds && is_in_share(scan, reader))
			return true;
	return false;
}

static void drop_decoder(struct track_reader *reader)
{
	if (reader->decoder)
		decoder_free(reader->decoder);
	free(reader->decoder);
	reader->decoder = NULL;
}

static __attribute__((noinline)) void open_chunk(struct scan *scan, struct track_reader *reader)
{
	if (!reader->decoder)
		reader->decoder = allocate(1, sizeof *reader->decoder);
	scan->stopped = interrupted();
	if (!scan->selection.quiet)
		progress_tell(scan->rows_read,
			      scan->selection.node ? scan->selection.node->events : scan->trace->events);
	scan->rows_read += reader->chunk->rows;
	reader->awaits_trim = scan->trace->track_count >= TRACKS_WORTH_TRIMMING && !scan->selection.by_thread &&
			      reader->chunk->kinds & KIND_BIT(KIND_DEF);
	reader->decoder->unlabelled = ~scan->selection.kinds;
	if (decoder_open(reader->decoder, scan->trace->fd, reader->chunk)) {
		decoder_choose(reader->decoder, scan->selection.kinds, scan->selection.wants);
		if (scan->selection.timeless)
			decoder_drop_times(reader->decoder);
		return;
	}
	reader->decoder->failed = true;
	scan->lost_text += reader->chunk->first >= reader->from ? reader->chunk->text_bytes : 0;
}

/* Moves the reader on from the row that it has just decoded, if it has, to a wanted event or to the next chunk's
 * header. False when it has no more. */
static bool advance(struct scan *scan, struct track_reader *reader, bool decoded)
{
	if (!decoded) {
		open_chunk(scan, reader);
		reader->head = decoder_next(reader->decoder);
	}
	for (; reader->head; reader->head = decoder_next(reader->decoder)) {
		if (reader->head->time >= scan->selection.until)
			return false;
		if (reader->head->time >= reader->from &&
		    (!reader->from_ordinal || head_ordinal(reader) >= reader->from_ordinal))
			return true;
	}
	if (reader->decoder->failed)
		trace_report_chunk(scan->trace, reader->chunk);
	if (scan->shares > 1)
		drop_decoder(reader); /* the track is another share's for a while */
	reader->chunk++;
	return find_chunk(scan, reader);
}

static int64_t reader_time(const struct scan *scan, const struct track_reader *reader)
{
	if (scan->selection.by_thread)
		return 0;
	return reader->head ? reader->head->time : reader->chunk->first;
}

/* A decoder is fetched one turn ahead, and so tells in its own turn where its columns are. */
ALWAYS_INLINE void fetch_ahead(const struct track_reader *leader, const struct track_reader *next)
{
	decoder_fetch(leader->decoder);
	if (!next->head)
		return;
	fetch(next->head, sizeof *next->head);
	fetch(next->decoder, sizeof *next->decoder);
	fetch(next->next_form, sizeof(struct form));
}

static const struct event *deliver(struct scan *scan, struct track_reader *reader)
{
	scan->leader = reader;
	scan->leads_until = scan->selection.until;
	if (scan->selection.by_thread)
		return reader->head;
	struct heap_item next = heap_second(&scan->waiting);
	scan->leads_until = LESSER(scan->leads_until, next.time);
	if (BUFFER_COUNT(&scan->waiting, struct heap_item) >= TRACKS_WORTH_FETCHING)
		fetch_ahead(reader, &scan->readers[next.rank]);
	return reader->head;
}

/* Definitions lie at a track's first moment. */
static inline void trim(struct track_reader *reader)
{
	if (!reader->awaits_trim || !reader->head)
		return;
	reader->awaits_trim = false;
	reader->head = decoder_trim(reader->decoder, reader->head);
}

/* With `decoded`, the first reader has moved on by a row. */
static __attribute__((noinline)) const struct event *merge_next(struct scan *scan, bool decoded)
{
	scan->leader = NULL;
	while (scan->waiting.length && !scan->stopped) {
		const struct heap_item *first = BUFFER_ITEMS(&scan->waiting, struct heap_item);
		struct track_reader *reader = &scan->readers[first->rank];
		if (!decoded && reader->head)
			return deliver(scan, reader);
		if (!advance(scan, reader, decoded)) {
			drop_decoder(reader);
			heap_pop(&scan->waiting);
		} else if (reader_time(scan, reader) != first->time) {
			trim(reader);
			reader->next_form = reader->head ? decoder_next_form(reader->decoder) : NULL;
			heap_replace_first(&scan->waiting, (struct heap_item){reader_time(scan, reader), first->rank});
		}
		decoded = false;
	}
	return NULL;
}

const struct event *scan_next(struct scan *scan)
{
	struct track_reader *leader = scan->leader;
	if (leader && (leader->head = decoder_next(leader->decoder)) && leader->head->time < scan->leads_until)
		return leader->head;
	return merge_next(scan, leader);
}

static void skip_earlier_chunks(struct track_reader *reader)
{
	for (const struct chunk *high = reader->end; reader->chunk < high;) {
		const struct chunk *middle = reader->chunk + (high - reader->chunk) / 2;
		if (middle->last < reader->from || middle->ordinal + middle->rows <= reader->from_ordinal)
			reader->chunk = middle + 1;
		else
			high = middle;
	}
}

struct scan *scan_share(struct trace *trace, struct selection selection, struct position position, size_t share,
			size_t shares)
{
	const struct track *tracks = selection.track ?: selection.node ? selection.node->tracks : trace->tracks;
	struct scan *scan = allocate(1, sizeof *scan);
	selection.kinds = selection.kinds ? selection.kinds : ~0u;
	selection.until = selection.until ? selection.until : TIME_MAX;
	scan->trace = trace;
	scan->share = share;
	scan->shares = shares;
	scan->selection = selection;
	scan->reader_count = selection.track ? 1 : selection.node ? selection.node->track_count : trace->track_count;
	scan->readers = allocate(scan->reader_count, sizeof *scan->readers);
	for (size_t i = 0; i < scan->reader_count; i++) {
		struct track_reader *reader = &scan->readers[i];
		reader->chunk = tracks[i].chunks;
		reader->end = reader->chunk + tracks[i].chunk_count;
		reader->from = GREATER(selection.from, position.time + (i < position.track));
		reader->from_ordinal = i == position.track ? position.ordinal : 0;
		skip_earlier_chunks(reader);
		if (find_chunk(scan, reader))
			heap_push(&scan->waiting, (struct heap_item){reader_time(scan, reader), i});
	}
	scan->selection.timeless &= BUFFER_COUNT(&scan->waiting, struct heap_item) == 1;
	return scan;
}

struct scan *scan_resume(struct trace *trace, struct selection selection, struct position position)
{
	return scan_share(trace, selection, position, 0, 1);
}

struct scan *scan_open(struct trace *trace, struct selection selection)
{
	return scan_resume(trace, selection, (struct position){0});
}

struct position scan_tell(const struct scan *scan)
{
	if (!scan->leader)
		return (struct position){.time = scan->waiting.length ? 0 : TIME_MAX};
	size_t place = heap_first(&scan->waiting).rank;
	const struct track_reader *reader = &scan->readers[place];
	return (struct position){reader->head->time, place, head_ordinal(reader) + 1};
}

void scan_rest(struct scan *scan)
{
	for (struct track_reader *reader = scan->readers; reader < scan->readers + scan->reader_count; reader++) {
		if (reader->decoder && reader->head)
			reader->from_ordinal = head_ordinal(reader) + (reader == scan->leader);
		reader->head = NULL;
		drop_decoder(reader);
	}
	scan->leader = NULL;
}

const struct chunk *scan_chunk(const struct scan *scan)
{
	return scan->readers[heap_first(&scan->waiting).rank].chunk;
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
	int result = scan->stopped ? fault_as(FAULT_INTERRUPTED, "interrupted") : overflow_status();
	for (size_t i = 0; i < scan->reader_count; i++)
		drop_decoder(&scan->readers[i]);
	free(scan->readers);
	buffer_free(&scan->waiting);
	free(scan);
	return result;
}

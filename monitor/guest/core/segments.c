#include "monitor/guest/core/segments.h"

#include <pthread.h>
#include <unistd.h>

#include "monitor/guest/core/amends.h"
#include "monitor/guest/core/files.h"
#include "monitor/guest/core/room.h"
#include "monitor/guest/core/track.h"
#include "monitor/guest/core/windows.h"
#include "monitor/part/segment.h"

enum {
	SEGMENTS_A_TRACK = 48,
	FIRST_SEGMENTS_A_SHARE = 16,
	CHUNKS_A_FLUSH = 4,	  /* that are folded */
	SMALL_GAP = 4096,	  /* in totals. A larger one is joined only by a gap of at least as many lines, */
	LARGEST_JOINED = 1 << 18, /* and one this large never: a program may make files or communicators without end */
};

struct own_segment {
	struct run_of_events run;
	uint64_t first, end;
	size_t size;	     /* of a gap */
	struct gap *unsaved; /* one for whose file there was no room */
};

/* The segment that is on its way into a gap. */
struct folding {
	uint64_t first, offset;
	struct amending lines;
	struct gap gap;
	struct batch batch;
};

static struct own_segment *segment_at(const struct live_track *track, size_t place)
{
	return &BUFFER_ITEMS(&track->segments.all, struct own_segment)[place];
}

static size_t segment_count(const struct live_track *track)
{
	return BUFFER_COUNT(&track->segments.all, struct own_segment);
}

static struct file_name name_of(const struct live_track *track, const struct own_segment *segment)
{
	struct segment_name name = {segment->first, segment->run.is_gap ? segment->end : 0};
	return file_named(track->thread, segment_suffix(name).text);
}

static void resize(struct live_track *track, struct own_segment *segment, int64_t more)
{
	segment->run.bytes += more;
	track->segments.bytes += segment->run.is_gap ? 0 : more;
	room_take(more);
}

static void forget_gap(struct gap **gap)
{
	if (*gap)
		gap_free(*gap);
	free(*gap);
	*gap = NULL;
}

static void remove_files(struct live_track *track, struct own_segment *first, const struct own_segment *end)
{
	for (struct own_segment *segment = first; segment < end; segment++)
		if (segment->run.bytes) {
			file_remove(name_of(track, segment));
			resize(track, segment, -segment->run.bytes);
		}
}

/* Those that it covers go only once it is written, unless their room is needed for that. */
static bool save(struct live_track *track, struct own_segment *gap, struct own_segment *covered,
		 const struct own_segment *end)
{
	struct buffer file = {0};
	enum written written = NOT_WRITTEN;
	if (gap_save(gap->unsaved, &file))
		written = file_append_if_room(name_of(track, gap), file.data, file.length);
	if (written == NO_ROOM) {
		remove_files(track, covered, end);
		files_free_spare();
		written = file_append_if_room(name_of(track, gap), file.data, file.length);
	}
	if (written == WRITTEN) {
		remove_files(track, covered, end);
		resize(track, gap, (int64_t)file.length);
		forget_gap(&gap->unsaved);
	}
	buffer_free(&file);
	return written != NOT_WRITTEN;
}

static bool add_segment(const struct live_track *track, struct gap *gap, struct own_segment *segment)
{
	if (segment->unsaved) {
		gap_add_gap(gap, segment->unsaved);
		forget_gap(&segment->unsaved);
		return !gap->failed;
	}
	int fd = file_read_own(name_of(track, segment));
	bool added = fd >= 0 && gap_add_file(gap, fd);
	if (fd >= 0)
		close(fd);
	return added;
}

static bool may_join(const struct own_segment *neighbour, uint64_t lines)
{
	return neighbour->run.is_gap && neighbour->size <= LESSER(GREATER(lines, SMALL_GAP), LARGEST_JOINED);
}

/* Puts one gap in place of a segment, whose lines are in its `unsaved`, and of the gaps beside it. */
static bool close_up(struct live_track *track, struct own_segment *first)
{
	struct own_segment *last = first, *end = segment_at(track, segment_count(track));
	while (first > segment_at(track, 0) && may_join(first - 1, last->end - first->first))
		first--;
	while (last + 1 < end && may_join(last + 1, last->end - first->first))
		last++;
	struct own_segment gap = {
		{first->run.from, last->run.until, .is_gap = true}, .first = first->first, .end = last->end};
	if (!(gap.unsaved = malloc(sizeof *gap.unsaved)))
		return false;
	*gap.unsaved = gap_new();
	bool sound = true;
	for (struct own_segment *segment = first; sound && segment <= last; segment++)
		sound = add_segment(track, gap.unsaved, segment);
	count_known_bytes(false, gap.unsaved->bytes_read);
	gap.size = gap_size(gap.unsaved);
	if (!sound || !save(track, &gap, first, last + 1)) {
		forget_gap(&gap.unsaved);
		return false;
	}
	*first = gap;
	memmove(first + 1, last + 1, (size_t)(end - last - 1) * sizeof *first);
	track->segments.all.length -= (size_t)(last - first) * sizeof *first;
	return true;
}

static int fold_line(const struct line *line, void *gap)
{
	gap_add(gap, line);
	return 0;
}

static void end_folding(struct segments *segments)
{
	struct folding *folding = segments->folding;
	if (!folding)
		return;
	gap_free(&folding->gap);
	buffer_free(&folding->lines.amends);
	batch_free(&folding->batch);
	free(folding);
	segments->folding = NULL;
}

/* The line of a call that is still open will be amended. */
static bool has_open_call(const struct live_track *track, const struct own_segment *segment)
{
	for (const struct call *call = track->calls; call < track->calls + track->depth; call++)
		if (!call->silent && call->ordinal >= segment->first && call->ordinal < segment->end)
			return true;
	return false;
}

static void begin_folding(struct live_track *track)
{
	struct segments *segments = &track->segments;
	BUFFER_EACH (&segments->all, struct own_segment, segment)
		segment->run.is_pinned = has_open_call(track, segment) ||
					 (!room_is_out() && segment == segment_at(track, segment_count(track) - 1));
	ptrdiff_t place = windows_least_wanted(segments->all.data, segment_count(track), sizeof(struct own_segment));
	struct folding *folding = segments->folding = place < 0 ? NULL : calloc(1, sizeof *folding);
	if (!folding)
		return;
	segments->packing.is_tight = true;
	folding->first = segment_at(track, (size_t)place)->first;
	folding->gap = gap_new();
	folding->lines = (struct amending){fold_line, &folding->gap, .ordinal = folding->first};
	amends_read(&folding->lines, track->thread);
}

static bool fold_chunk(const struct live_track *track, const struct own_segment *segment, struct folding *folding)
{
	struct chunk chunk = {.offset = folding->offset};
	int fd = file_read_own(name_of(track, segment));
	if (fd < 0)
		return false;
	bool sound = chunk_read_header(fd, &chunk) && batch_open(&folding->batch, fd, &chunk);
	close(fd);
	count_known_bytes(false, (int64_t)(chunk_end(&chunk) - chunk.offset) + CHUNK_HEADER_BYTES);
	for (size_t row = 0; sound && row < folding->batch.count; row++)
		amending_pass_on(&folding->lines, batch_line(&folding->batch, row));
	folding->offset = chunk_end(&chunk);
	return sound;
}

static bool give_gap(struct own_segment *segment, struct gap *gap)
{
	if (!(segment->unsaved = malloc(sizeof *gap)))
		return false;
	*segment->unsaved = *gap;
	*gap = gap_new();
	return true;
}

static bool fold_further(struct live_track *track)
{
	struct folding *folding = track->segments.folding;
	struct own_segment *segment = segment_at(track, 0);
	while (segment->first != folding->first)
		segment++;
	if (!fold_chunk(track, segment, folding))
		return false;
	if (folding->lines.ordinal < segment->end)
		return true;
	uint64_t end = segment->end;
	bool closed = give_gap(segment, &folding->gap) && close_up(track, segment);
	if (closed && folding->lines.amends.length)
		amends_drop(track->thread, folding->first, end);
	end_folding(&track->segments);
	return closed;
}

static bool thin(struct live_track *track)
{
	struct segments *segments = &track->segments;
	for (int chunks = 0; chunks < CHUNKS_A_FLUSH && !files_are_being_copied(); chunks++) {
		if (!segments->folding && room_is_short(segments->bytes))
			begin_folding(track);
		if (!segments->folding)
			break;
		if (!fold_further(track))
			return false;
	}
	return true;
}

static bool takes_more(const struct live_track *track, const struct own_segment *segment)
{
	int64_t most = track->segments.bytes / SEGMENTS_A_TRACK;
	if (!segment->first)
		most = room_share() / FIRST_SEGMENTS_A_SHARE / GREATER(tracks_made(), 1);
	return !segment->run.is_gap && segment->run.bytes < most &&
	       !(track->segments.folding && track->segments.folding->first == segment->first);
}

/* It has no lines yet. */
static struct own_segment *new_segment(struct live_track *track)
{
	struct own_segment *segment = buffer_extend(&track->segments.all, sizeof *segment);
	if (segment)
		*segment =
			(struct own_segment){{.from = track->live->latest.wall}, track->ordinal, .end = track->ordinal};
	return segment;
}

static void extend(const struct live_track *track, struct own_segment *segment)
{
	segment->end += track->count;
	segment->run.until = clock_read().wall;
}

static enum written append(struct live_track *track)
{
	struct own_segment *segment = segment_count(track) ? segment_at(track, segment_count(track) - 1) : NULL;
	if ((!segment || !takes_more(track, segment)) && !(segment = new_segment(track)))
		return NOT_WRITTEN;
	struct buffer chunk = {0};
	enum written written = NOT_WRITTEN;
	if (batch_pack(&track->segments.packing, track->live->lines, track->count, &chunk))
		written = file_append_if_room(name_of(track, segment), chunk.data, chunk.length);
	if (written == WRITTEN) {
		extend(track, segment);
		resize(track, segment, (int64_t)chunk.length);
	} else if (segment->end == segment->first) {
		track->segments.all.length -= sizeof *segment;
	}
	buffer_free(&chunk);
	return written;
}

static bool store_totals(struct live_track *track)
{
	struct gap gap = gap_new();
	for (const struct line *line = track->live->lines; line < track->live->lines + track->count; line++)
		if (line->name)
			gap_add(&gap, line);
	struct own_segment *segment = new_segment(track);
	if (segment)
		extend(track, segment);
	bool stored = segment && give_gap(segment, &gap) && close_up(track, segment);
	gap_free(&gap);
	room_take(0);
	return stored;
}

/* The lines of --summary lie inside one another, and are few. */
bool segments_store(struct live_track *track)
{
	if (!track->count)
		return true;
	int state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	bool folds = !(probe.mode & MODE_SUMMARY);
	enum written written = folds && room_is_out() ? NO_ROOM : append(track);
	bool stored = written == WRITTEN || (written == NO_ROOM && folds && store_totals(track));
	stored = stored && (!folds || thin(track));
	if (!stored)
		files_give_up();
	pthread_setcancelstate(state, NULL);
	return stored;
}

void segments_settle(struct live_track *track)
{
	BUFFER_EACH (&track->segments.all, struct own_segment, segment)
		if (segment->unsaved && !track->stopped)
			save(track, segment, segment, segment);
}

void segments_free(struct segments *segments)
{
	end_folding(segments);
	BUFFER_EACH (&segments->all, struct own_segment, segment)
		forget_gap(&segment->unsaved);
	buffer_free(&segments->all);
	buffer_free(&segments->packing.bytes);
}

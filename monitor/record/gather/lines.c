#include "monitor/record/gather/lines.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/jobs.h"
#include "monitor/part/batch.h"
#include "monitor/record/gather/marks.h"
#include "monitor/record/gather/segments.h"

/* Only as long as it must be, and without the alignment, whose blocks malloc does not use again. */
struct live_copy {
	uint64_t ordinal, count;
	struct clock_reading latest;
	struct line blocked, lines[];
};

_Static_assert(offsetof(struct live_copy, blocked) == offsetof(struct live, blocked), "their heads are alike");

/* A page that never reached the disk reads as zeros. A line that was taken back loses only its name. */
static bool is_blank(const struct line *line)
{
	return !line->name && (!line->time || (!line->site && !line->peer && !line->tag));
}

/* The line before a blank one may have lost its end. */
static bool drop_blank_lines(struct live_copy *live)
{
	for (uint64_t i = 0; i < live->count; i++)
		if (is_blank(&live->lines[i])) {
			live->count = i ? i - 1 : 0;
			return true;
		}
	return false;
}

/* It is read before the chunks, in case the process still runs and flushes meanwhile. NULL if there is none.
 * `torn` is set if the file is there but has lost some of its bytes. */
static struct live_copy *read_live(const struct part *part, int thread, bool *torn)
{
	int fd = part_open(part, thread, "live");
	if (fd < 0)
		return NULL;
	struct live_copy head = {0};
	uint64_t ordinal;
	bool sound = read_fully(fd, &head, sizeof head, 0) && head.latest.wall && head.count <= LIVE_LINES;
	struct live_copy *live = must_alloc(malloc(sizeof head + (sound ? head.count : 0) * sizeof(struct line)));
	*live = head;
	sound = sound && read_fully(fd, live->lines, live->count * sizeof *live->lines, offsetof(struct live, lines)) &&
		read_fully(fd, &ordinal, sizeof ordinal, offsetof(struct live, ordinal));
	close(fd);
	*torn = !sound || drop_blank_lines(live);
	if (sound && ordinal == live->ordinal)
		return live;
	free(live);
	return NULL;
}

/* What the notes say of the node's end does not hold for the lines that are left. */
static void cut_short(struct run *run, struct part *part)
{
	run_trouble(run, "the last events of some nodes never reached the disk under TMPDIR, and are lost");
	part->ended = part->finished_usage = false;
	part->closed = 0;
	part->torn = true;
}

/* Gives the number of their lines. */
static uint64_t survey_segments(struct part *part, int thread, int64_t *first, int64_t *last)
{
	struct buffer segments = {0};
	const struct line_mark *from = part->mark ? &track_mark_of(part->mark, thread)->lines : &(struct line_mark){0};
	uint64_t rows = from->ordinal;
	segments_open(part, thread, from, &segments);
	BUFFER_EACH (&segments, struct open_segment, segment) {
		const struct gap_head *head = &segment->head;
		rows = segment->name.end ?: rows;
		if (head->lines) {
			*BUFFER_PUSH(&part->gaps, struct period) = (struct period){head->from, head->until};
			*first = LESSER(*first, head->from);
			*last = GREATER(*last, head->until);
		}
		for (struct chunk chunk = {.offset = segment->offset}; segment_next_chunk(segment, &chunk);
		     rows += chunk.rows) {
			*first = LESSER(*first, chunk.first);
			*last = GREATER(*last, chunk.reach);
		}
	}
	segments_close(&segments);
	return rows;
}

static void survey_thread(struct run *run, struct part *part, int thread, int64_t *first)
{
	bool torn = false;
	struct live_copy *live = read_live(part, thread, &torn);
	int64_t last = part->first_ticks;
	uint64_t rows = survey_segments(part, thread, first, &last);
	const struct line_count *noted = map_find(&part->line_counts, &(uint64_t){(uint64_t)thread});
	torn |= noted && noted->lines > GREATER(rows, live ? live->ordinal + live->count : 0);
	if (torn && part->presence == PRESENCE_GONE)
		cut_short(run, part);
	run_lock();
	if (live)
		clock_add_reading(run, part->clock, live->latest);
	run_unlock();
	if (live && live->ordinal > rows) {
		part->left_out += live->ordinal + live->count - rows;
		part->stop_ticks = LESSER(part->stop_ticks, last);
	} else if (live) {
		for (const struct line *line = live->lines; line < live->lines + live->count; line++) {
			*first = LESSER(*first, line->time);
			last = GREATER(last, line->time + line->dur);
		}
	}
	part->last_ticks = GREATER(part->last_ticks, last);
	free(live);
}

static int survey_lines(size_t number, void *context)
{
	struct run *run = context;
	struct part *part = &BUFFER_ITEMS(&run->parts.items, struct part)[number];
	int64_t first = INT64_MAX;
	MAP_EACH (&part->line_counts, struct line_count, noted)
		if (noted->key < THREADS_MAX)
			part->threads = GREATER(part->threads, (int)noted->key + 1);
	for (int thread = 0; thread < part->threads; thread++)
		survey_thread(run, part, thread, &first);
	if (first != INT64_MAX && !(part->mark && part->mark->has_begun))
		part->first_ticks = first;
	return 0;
}

void lines_survey(struct run *run)
{
	jobs_run(run->parts.count, survey_lines, run);
}

static void move_to(struct line_mark *at, const struct open_segment *segment, uint64_t offset, uint64_t ordinal)
{
	*at = (struct line_mark){segment->name.first, offset, ordinal, .amends = at->amends};
}

static int read_batch(struct batch *batch, offer_visitor *visit, struct amending *reading)
{
	struct line_offer offer = {.batch = batch};
	int result = 0;
	for (size_t row = 0; result == 0 && row < batch->count;) {
		if (row < offer.declined || !amending_untouched(reading)) {
			result = amending_pass_on(reading, batch_line(batch, row++));
			continue;
		}
		offer.taken = offer.from = row;
		offer.until = row + LESSER(amending_untouched(reading), batch->count - row);
		offer.declined = offer.until;
		result = visit(&offer, reading->context);
		reading->ordinal += offer.taken - row;
		row = offer.taken;
	}
	return result;
}

static int read_chunks(struct run *run, const struct part *part, struct open_segment *segment, offer_visitor *visit,
		       struct amending *reading, struct line_mark *at)
{
	int fd = segment->fd;
	move_to(at, segment, segment->offset, segment->ordinal);
	struct batch batch = {0};
	int result = 0;
	for (struct chunk chunk = {.offset = segment->offset}; result == 0 && segment_next_chunk(segment, &chunk);) {
		if (interrupted()) {
			result = -1;
			break;
		}
		uint64_t end = reading->ordinal + chunk.rows;
		if (batch_open(&batch, fd, &chunk))
			result = read_batch(&batch, visit, reading);
		else
			run_trouble(run, "the part of node %d is damaged, and some of its events are lost", part->node);
		while (result == 0 && reading->ordinal < end)
			amending_pass_on(reading, &(struct line){0});
		if (result == 0)
			move_to(at, segment, chunk_end(&chunk), end);
	}
	batch_free(&batch);
	return result;
}

/* A throttled region counts its entries in a line for as long as only such lines follow. With --fold, a fruitless poll
 * joins the one before it, also across a sleep. */
static void hold_back(const struct run *run, struct live_copy *live, struct line_course *course)
{
	enum { POLL_LINES = 3 };
	uint64_t count = run->folds_polls ? live->count - LESSER(live->count, POLL_LINES) : live->count;
	while (count && (!live->lines[count - 1].name || live->lines[count - 1].pairs.keys[0] == KEY_SKIPPED) &&
	       live->lines[count - 1].kind == KIND_COUNT)
		count--;
	course->held_from = count < live->count ? live->lines[count].time : INT64_MAX;
	live->count = count;
}

static uint64_t amends_before(const struct amending *reading, uint64_t ordinal)
{
	uint64_t count = 0;
	BUFFER_EACH (&reading->amends, struct amend, amend)
		count += amend->ordinal < ordinal;
	return count;
}

/* A gap that ends at the mark has replaced only what was read before. */
static int read_segments(struct run *run, const struct part *part, int thread, struct line_mark *at,
			 struct line_visitors visit, struct amending *reading)
{
	struct buffer segments = {0};
	int result = 0;
	segments_open(part, thread, at, &segments);
	BUFFER_EACH (&segments, struct open_segment, segment) {
		uint64_t end = segment->name.end;
		if (result != 0 || (end && end <= at->ordinal))
			continue;
		reading->ordinal = end ?: segment->ordinal;
		result = end ? visit.gap(segment->fd, &segment->head, reading->context)
			     : read_chunks(run, part, segment, visit.offer, reading, at);
		if (end && result == 0)
			*at = (struct line_mark){end, 0, end, .amends = at->amends};
	}
	segments_close(&segments);
	return result;
}

int lines_along(struct run *run, const struct part *part, int thread, struct line_course *course,
		struct line_visitors visit)
{
	struct amending reading = {.visit = visit.line, .context = visit.context, .ordinal = course->at->ordinal};
	struct live_copy *live = read_live(part, thread, &(bool){0});
	int amends = part_open(part, -1, "amends");
	amending_read(&reading, amends, thread);
	if (amends >= 0)
		close(amends);
	course->is_stale = amends_before(&reading, reading.ordinal) > course->at->amends;
	int result = read_segments(run, part, thread, course->at, visit, &reading);
	course->has_live = result == 0 && live && live->ordinal == reading.ordinal;
	course->is_stale |= result == 0 && live && live->ordinal > reading.ordinal;
	if (course->has_live && course->settles)
		hold_back(run, live, course);
	while (result == 0 && live && reading.ordinal - live->ordinal < live->count)
		result = amending_pass_on(&reading, &live->lines[reading.ordinal - live->ordinal]);
	bool tells_blocked = live && !course->settles && !part->ended;
	if (result == 0 && tells_blocked && live->blocked.name && live->blocked.kind == KIND_DEF)
		result = visit.line(&live->blocked, visit.context);
	course->at->amends = amends_before(&reading, course->at->ordinal);
	free(live);
	buffer_free(&reading.amends);
	return result;
}

int lines_each(struct run *run, const struct part *part, int thread, struct line_visitors visit)
{
	return lines_along(run, part, thread, &(struct line_course){.at = &(struct line_mark){0}}, visit);
}

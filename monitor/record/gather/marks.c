#include "monitor/record/gather/marks.h"

#include <stdlib.h>

enum { STOP = 1 };

struct marked_reading {
	struct line_mark from, at;
	struct line_course course;
	struct line_visitors visit;
	int64_t until, latest; /* in ticks */
	bool is_past_mark, has_stopped, is_stale;
};

struct node_mark *node_mark_new(void)
{
	struct node_mark *mark = allocate(1, sizeof *mark);
	mark->paths = SET_OF(uint64_t);
	return mark;
}

void node_mark_free(struct node_mark *mark)
{
	BUFFER_EACH (&mark->tracks, struct track_mark, track)
		nesting_free(&track->state.regions);
	part_stacks_close(&mark->stacks);
	map_free(&mark->paths);
	buffer_free(&mark->tracks);
	free(mark);
}

struct track_mark *track_mark_of(struct node_mark *mark, int thread)
{
	while (BUFFER_COUNT(&mark->tracks, struct track_mark) <= (size_t)thread)
		BUFFER_PUSH(&mark->tracks, struct track_mark);
	return &BUFFER_ITEMS(&mark->tracks, struct track_mark)[thread];
}

/* Of what a process changes in a line that it has published. Packing keeps all of this. */
static void count_line(struct line_mark *at, const struct line *line)
{
	uint64_t first_value = line->pairs.keys[0] ? (uint64_t)line->pairs.values[0] : 0;
	at->digest = at->digest * 31 + line->name + (uint64_t)line->dur + (uint64_t)line->bytes + first_value;
	at->visits++;
}

static int pass_old_line(struct marked_reading *reading, const struct line *line)
{
	count_line(&reading->at, line);
	reading->is_past_mark = reading->at.visits == reading->from.visits;
	reading->is_stale = reading->at.ordinal != reading->from.ordinal ||
			    (reading->is_past_mark && reading->at.digest != reading->from.digest);
	reading->has_stopped = reading->is_stale;
	return reading->is_stale ? STOP : 0;
}

static int stop_at(struct marked_reading *reading, int64_t ticks)
{
	reading->until = LESSER(reading->until, ticks);
	reading->has_stopped = true;
	return STOP;
}

static int visit_if_new(const struct line *line, void *context)
{
	struct marked_reading *reading = context;
	if (reading->has_stopped)
		return STOP;
	if (!reading->is_past_mark)
		return pass_old_line(reading, line);
	if (reading->course.settles && (line->dur == LINE_OPEN || line->time + line->dur >= reading->until))
		return stop_at(reading, line->time);
	count_line(&reading->at, line);
	reading->latest = line->time;
	return reading->visit.line(line, reading->visit.context);
}

static bool has_open_line(const struct batch *batch)
{
	for (size_t form = 0; form < batch->form_count; form++)
		if (batch->forms[form].line.dur == LINE_OPEN)
			return true;
	return false;
}

/* Lines that are taken at once are not counted, so the mark must be sure to move past their chunk. */
static int offer_if_new(struct line_offer *offer, void *context)
{
	struct marked_reading *reading = context;
	const struct batch *batch = offer->batch;
	if (reading->has_stopped || !reading->is_past_mark ||
	    (reading->course.settles && (offer->until < batch->count || batch->reach >= reading->until ||
					 (!offer->is_known && has_open_line(batch)))))
		return 0;
	int result = reading->visit.offer(offer, reading->visit.context);
	reading->latest = offer->taken > offer->from ? batch->times[offer->taken - 1] : reading->latest;
	return result;
}

/* Only a first reading may meet totals: the other threads have not been folded for a later gap. */
static int visit_gap_if_first(int fd, const struct gap_head *head, void *context)
{
	struct marked_reading *reading = context;
	bool has_begun = reading->from.ordinal || reading->from.visits;
	reading->is_stale = !reading->is_past_mark || (has_begun && reading->course.settles);
	if (reading->is_stale || (reading->course.settles && head->until >= reading->until))
		return stop_at(reading, head->from);
	return reading->visit.gap(fd, head, reading->visit.context);
}

static int read_from_mark(struct run *run, const struct part *part, int thread, struct marked_reading *reading)
{
	reading->from = reading->at = track_mark_of(part->mark, thread)->lines;
	reading->at.visits = reading->at.digest = 0;
	reading->is_past_mark = !reading->from.visits;
	reading->course.at = &reading->at;
	int result = lines_along(run, part, thread, &reading->course,
				 (struct line_visitors){visit_if_new, offer_if_new, visit_gap_if_first, reading});
	part->mark->is_stale |=
		reading->is_stale || reading->course.is_stale || (!reading->is_past_mark && reading->course.has_live);
	return result < 0 ? -1 : 0;
}

int lines_since_mark(struct run *run, const struct part *part, int thread, struct line_visitors visit)
{
	return read_from_mark(run, part, thread, &(struct marked_reading){.visit = visit});
}

/* Without the live file, which was being flushed, nothing is known past the last line. */
int lines_settle(struct run *run, const struct part *part, int thread, struct line_visitors visit, int64_t *until)
{
	struct marked_reading reading = {
		.course = {.settles = true, .held_from = INT64_MAX}, .visit = visit, .until = part->mark->horizon};
	int result = read_from_mark(run, part, thread, &reading);
	if (reading.is_past_mark)
		track_mark_of(part->mark, thread)->lines = reading.at;
	*until = LESSER(reading.until, reading.course.held_from);
	if (!reading.has_stopped && !reading.course.has_live && thread < part->threads)
		*until = LESSER(*until, reading.latest);
	return result;
}

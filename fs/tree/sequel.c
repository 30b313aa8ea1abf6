#include "fs/tree/sequel.h"

#include <stdlib.h>

#include "filters/model/cut.h"
#include "filters/model/gaps.h"
#include "filters/text/lines.h"
#include "monitor/base/heap.h"
#include "monitor/record/live/recording.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

/* The other threads wait this long for a call, so that its lines come in their place. */
static const int64_t SHORT_CALL = SECOND;

struct told_thread {
	struct told_thread_key {
		int32_t node, thread; /* those without a track count down from -1: a new track renumbers them */
	} key;
	uint64_t lines;	  /* but for `def path` */
	uint64_t ordinal; /* of the next, in the latest trace */
	int64_t time;	  /* of the latest */
};

struct told_path {
	struct {
		int64_t parent, inlined;
		const struct word *routine, *site, *code;
	} key;
	int64_t number;
};

struct renumbering {
	int64_t key, number;
};

struct telling {
	struct sequel *sequel;
	struct trace *trace;
	bool last;
	struct sink *sink; /* NULL: the lines count as told */
	int64_t until;
};

/* One track's part in a merge. */
struct teller {
	const struct track *track;
	struct told_thread *told;
	struct scan *scan;
	const struct event *next;
	uint64_t ordinal; /* of `next` */
};

struct sequel sequel_new(void)
{
	return (struct sequel){.threads = MAP_OF(struct told_thread),
			       .paths = MAP_OF(struct told_path),
			       .numbers = MAP_OF(struct renumbering),
			       .defined = SET_OF(int64_t[2]),
			       .taken = SET_OF(int64_t)};
}

void sequel_free(struct sequel *sequel)
{
	struct map *maps[] = {&sequel->threads, &sequel->paths, &sequel->numbers, &sequel->defined, &sequel->taken};
	for (size_t i = 0; i < COUNT(maps); i++)
		map_free(maps[i]);
}

static uint64_t rows_of(const struct track *track)
{
	const struct chunk *last = &track->chunks[track->chunk_count - 1];
	return last->ordinal + last->rows;
}

static struct scan *scan_from(struct trace *trace, const struct track *track, struct position position)
{
	return scan_resume(trace, (struct selection){.track = track, .quiet = true}, position);
}

static uint64_t latest_ordinal(const struct scan *scan)
{
	return scan_tell(scan).ordinal - 1;
}

static uint64_t settled_rows(const struct track *track)
{
	return rows_of(track) - track->unsettled;
}

/* The time of the first line that is not settled, among those from `since` on; or -1. */
static int64_t settled_until(struct trace *trace, int64_t since, bool last)
{
	int64_t end = last ? TIME_MAX : GREATER(trace->end - SETTLING_NANOSECONDS, 0);
	for (const struct track *track = trace->tracks; !last && track < trace->tracks + trace->track_count; track++) {
		struct scan *scan = scan_from(trace, track, (struct position){.ordinal = settled_rows(track)});
		const struct event *event = scan_next(scan);
		end = event && event->time >= since ? LESSER(end, event->time) : end;
		if (scan_close(scan) < 0)
			return -1;
	}
	return end;
}

/* Gives the bytes of the track's lines before `end`, or -1, and puts their count and latest time into `told`. */
static int64_t measure_head(struct trace *trace, const struct track *track, int64_t end, struct told_thread *told)
{
	const struct chunk *chunk = &track->chunks[track->chunk_count];
	while (chunk > track->chunks && chunk[-1].last >= end)
		chunk--;
	const struct chunk *before = chunk > track->chunks ? chunk - 1 : &(struct chunk){0};
	uint64_t bytes = before->text_so_far;
	told->ordinal = before->ordinal + before->rows;
	told->time = before->last;
	struct scan *scan = scan_from(trace, track, (struct position){.ordinal = told->ordinal});
	for (const struct event *event; (event = scan_next(scan)) && event->time < end; told->ordinal++) {
		bytes += line_length(event);
		told->time = event->time;
	}
	return scan_close(scan) < 0 ? -1 : (int64_t)bytes;
}

int64_t sequel_head_bytes(struct trace *trace, bool last)
{
	int64_t end = settled_until(trace, 0, last), sum = end < 0 ? -1 : 0;
	for (size_t i = 0; sum >= 0 && i < trace->track_count; i++) {
		int64_t bytes = measure_head(trace, &trace->tracks[i], end, &(struct told_thread){0});
		sum = bytes < 0 ? -1 : sum + bytes;
	}
	return sum;
}

static bool has_only_samples(const struct track *track)
{
	for (size_t i = 0; i < track->chunk_count; i++)
		if (track->chunks[i].kinds & ~(KIND_BIT(KIND_SAMPLE) | KIND_BIT(KIND_COUNT)))
			return false;
	return true;
}

/* Good until the next. */
static struct told_thread *told_of(const struct telling *telling, const struct track *track)
{
	struct told_thread_key key = {track->node, track->thread};
	if (has_only_samples(track)) {
		key.thread = -1;
		for (; track > telling->trace->tracks && track[-1].node == key.node && has_only_samples(track - 1);
		     track--)
			key.thread--;
	}
	return map_get(&telling->sequel->threads, &key);
}

static int64_t told_number(const struct sequel *sequel, int64_t number)
{
	const struct renumbering *known = number ? map_find(&sequel->numbers, &number) : NULL;
	return known ? known->number : 0;
}

/* Whether the node has yet to hear of the path. */
static bool learn_path(struct sequel *sequel, struct event *line)
{
	int64_t parent = told_number(sequel, attrs_number(line, ATTR_PARENT, 0));
	struct told_path sought = {.key = {parent, attrs_has(line, ATTR_INLINED), attrs_word(line, ATTR_ROUTINE),
					   line->site, attrs_word(line, ATTR_CODE)}};
	struct told_path *path = map_get(&sequel->paths, &sought);
	if (!path->number) {
		path->number = map_find(&sequel->taken, &line->path) ? sequel->highest + 1 : line->path;
		sequel->highest = GREATER(sequel->highest, path->number);
		map_get(&sequel->taken, &path->number);
	}
	((struct renumbering *)map_get(&sequel->numbers, &line->path))->number = path->number;
	if (parent)
		attrs_set_number(line, ATTR_PARENT, parent);
	size_t known = sequel->defined.count;
	map_get(&sequel->defined, (int64_t[]){line->node, path->number});
	return sequel->defined.count > known;
}

static bool defines_path(const struct event *event)
{
	return event->path && event_defines(event, "path");
}

static void tell(const struct telling *telling, struct told_thread *told, struct event line)
{
	bool is_path = defines_path(&line);
	told->lines += !is_path;
	if ((is_path && !learn_path(telling->sequel, &line)) || !telling->sink)
		return;
	line.path = told_number(telling->sequel, line.path);
	line.time = told->time = GREATER(line.time, told->time);
	line_write(telling->sink, &line);
}

int sequel_skip_head(struct sequel *sequel, struct trace *trace, bool last)
{
	struct telling telling = {sequel, trace, last, NULL, 0};
	int64_t end = settled_until(trace, 0, last);
	int result = end < 0 ? -1 : 0;
	sequel->lineage = trace->lineage;
	for (const struct track *track = trace->tracks; !result && track < trace->tracks + trace->track_count;
	     track++) {
		struct told_thread *told = told_of(&telling, track);
		result = measure_head(trace, track, end, told) < 0 ? -1 : 0;
		told->lines = told->ordinal;
		struct scan *scan = scan_open(trace, (struct selection){.track = track, .kinds = KIND_BIT(KIND_DEF)});
		for (const struct event *event; (event = scan_next(scan)) && event->time < end;)
			if (defines_path(event)) {
				tell(&telling, told, *event);
				told->lines--;
			}
		result |= scan_close(scan);
	}
	return result;
}

/* Where totals have taken the place of lines, a count means nothing, and the thread goes on by time. */
static int find_place_by_time(const struct telling *telling, const struct track *track, struct told_thread *told)
{
	struct scan *scan = scan_from(telling->trace, track, (struct position){.time = told->time + 1});
	told->ordinal = scan_next(scan) ? latest_ordinal(scan) : rows_of(track);
	return scan_close(scan);
}

/* Also tells the new paths that this trace defines before that place. */
static int find_place(const struct telling *telling, const struct track *track)
{
	struct told_thread *told = told_of(telling, track);
	bool by_time = told->lines && has_gaps(telling->trace);
	told->ordinal = told->lines;
	int result = by_time ? find_place_by_time(telling, track, told) : 0;
	struct scan *scan = scan_open(telling->trace, (struct selection){.track = track, .kinds = KIND_BIT(KIND_DEF)});
	for (const struct event *event; (event = scan_next(scan)) && latest_ordinal(scan) < told->ordinal;)
		if (defines_path(event)) {
			tell(telling, told, *event);
			told->ordinal += !by_time;
		}
	return scan_close(scan) | result;
}

static int find_places(const struct telling *telling)
{
	struct sequel *sequel = telling->sequel;
	const struct trace *trace = telling->trace;
	if (trace->lineage && trace->lineage == sequel->lineage)
		return 0;
	sequel->lineage = 0;
	map_free(&sequel->numbers);
	for (size_t i = 0; i < trace->track_count; i++)
		if (find_place(telling, &trace->tracks[i]) < 0)
			return -1;
	sequel->lineage = trace->lineage;
	return 0;
}

/* False if nothing more is due. */
static bool step(const struct telling *telling, struct teller *teller)
{
	teller->next = scan_next(teller->scan);
	teller->ordinal = teller->next ? latest_ordinal(teller->scan) : 0;
	return teller->next && teller->next->time < telling->until &&
	       (telling->last || teller->ordinal < settled_rows(teller->track));
}

static void merge(const struct telling *telling, struct teller *tellers, struct buffer *waiting)
{
	while (waiting->length && !telling->sink->failed) {
		uint64_t place = heap_first(waiting).rank;
		struct teller *teller = &tellers[place];
		tell(telling, teller->told, *teller->next);
		teller->told->ordinal = teller->ordinal + 1;
		if (step(telling, teller))
			heap_replace_first(waiting, (struct heap_item){teller->next->time, place});
		else if (scan_stopped(teller->scan))
			return;
		else
			heap_pop(waiting);
	}
}

int sequel_write(struct sequel *sequel, struct trace *trace, bool last, struct sink *sink)
{
	struct telling telling = {sequel, trace, last, sink,
				  settled_until(trace, trace->end - SETTLING_NANOSECONDS - SHORT_CALL, last)};
	if (telling.until < 0 || find_places(&telling) < 0)
		return -1;
	for (size_t i = 0; i < trace->track_count; i++)
		told_of(&telling, &trace->tracks[i]);
	struct teller *tellers = allocate(trace->track_count + 1, sizeof *tellers);
	struct buffer waiting = {0};
	bool stopped = false;
	for (size_t i = 0; i < trace->track_count; i++) {
		struct teller *teller = &tellers[i];
		*teller = (struct teller){&trace->tracks[i], .told = told_of(&telling, &trace->tracks[i])};
		teller->scan = scan_from(trace, teller->track, (struct position){.ordinal = teller->told->ordinal});
		if (step(&telling, teller))
			heap_push(&waiting, (struct heap_item){teller->next->time, i});
		stopped |= scan_stopped(teller->scan);
	}
	if (!stopped)
		merge(&telling, tellers, &waiting);
	int result = 0;
	for (size_t i = 0; i < trace->track_count; i++)
		result |= scan_close(tellers[i].scan);
	buffer_free(&waiting);
	free(tellers);
	return result;
}

#include "monitor/record/gather/lines.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/part/batch.h"

struct lines_reading {
	int (*visit)(const struct line *, void *);
	void *context;
	struct buffer amends; /* this thread's, in order */
	size_t next_amend;
	uint64_t ordinal;
};

/* A page that never reached the disk reads as zeros. A line that was taken back loses only its name. */
static bool is_blank(const struct line *line)
{
	return !line->name && (!line->time || (!line->site && !line->peer && !line->tag));
}

/* The line before a blank one may have lost its end. */
static bool drop_blank_lines(struct live *live)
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
static struct live *read_live(const struct part *part, int thread, bool *torn)
{
	int fd = part_open(part, thread, "live");
	if (fd < 0)
		return NULL;
	struct live *live = must_alloc(aligned_alloc(_Alignof(struct live), sizeof *live));
	uint64_t ordinal;
	bool sound = read_fully(fd, live, offsetof(struct live, lines), 0) && live->latest.wall &&
		     live->count <= LIVE_LINES &&
		     read_fully(fd, live->lines, live->count * sizeof *live->lines, offsetof(struct live, lines)) &&
		     read_fully(fd, &ordinal, sizeof ordinal, offsetof(struct live, ordinal));
	close(fd);
	*torn = !sound || drop_blank_lines(live);
	if (sound && ordinal == live->ordinal)
		return live;
	free(live);
	return NULL;
}

/* A chunk that the end of the file cuts short was being written, and its lines are still in the live file. */
static bool next_chunk(int fd, struct chunk *chunk)
{
	chunk->offset = chunk->rows ? chunk_end(chunk) : 0;
	return fd >= 0 && chunk_read_header(fd, chunk) && chunk->type == CHUNK_LINES && chunk->rows &&
	       chunk_end(chunk) <= (uint64_t)lseek(fd, 0, SEEK_END);
}

/* What the notes say of the node's end does not hold for the lines that are left. */
static void cut_short(struct run *run, struct part *part)
{
	run_trouble(run, "the last events of some nodes never reached the disk under TMPDIR, and are lost");
	part->ended = part->finished_usage = false;
	part->closed = 0;
	part->torn = true;
}

static void survey_thread(struct run *run, struct part *part, int thread, int64_t *first)
{
	bool torn = false;
	struct live *live = read_live(part, thread, &torn);
	int fd = part_open(part, thread, "chunks");
	uint64_t rows = 0;
	int64_t last = part->first_ticks;
	for (struct chunk chunk = {0}; next_chunk(fd, &chunk); rows += chunk.rows) {
		*first = LESSER(*first, chunk.first);
		last = GREATER(last, chunk.reach);
	}
	const struct line_count *noted = map_find(&part->line_counts, &(uint64_t){(uint64_t)thread});
	torn |= noted && noted->lines > GREATER(rows, live ? live->ordinal + live->count : 0);
	if (torn && part->presence == PRESENCE_GONE)
		cut_short(run, part);
	if (live)
		clock_add_reading(run, part->clock, live->latest);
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
	if (fd >= 0)
		close(fd);
}

void lines_survey(struct run *run, struct part *part)
{
	int64_t first = INT64_MAX;
	MAP_EACH (&part->line_counts, struct line_count, noted)
		if (noted->key < THREADS_MAX)
			part->threads = GREATER(part->threads, (int)noted->key + 1);
	for (int thread = 0; thread < part->threads; thread++)
		survey_thread(run, part, thread, &first);
	if (first != INT64_MAX)
		part->first_ticks = first;
}

/* Of two for one line, the one that takes it back or lasts longer is the later. */
static int by_ordinal(const void *a, const void *b)
{
	const struct amend *x = a, *y = b;
	if (x->ordinal != y->ordinal)
		return ORDER(x->ordinal, y->ordinal);
	if (x->how != y->how || x->depth != y->depth)
		return ORDER(x->how, y->how) ?: ORDER(x->depth, y->depth);
	return x->line.name != y->line.name ? ORDER(y->line.name, x->line.name) : ORDER(x->line.dur, y->line.dur);
}

static void read_amends(struct buffer *amends, const struct part *part, int thread)
{
	int fd = part_open(part, -1, "amends");
	if (fd < 0)
		return;
	struct amend amend;
	for (uint64_t offset = 0; read_fully(fd, &amend, sizeof amend, offset); offset += sizeof amend)
		if (amend.thread == (uint64_t)thread)
			*BUFFER_PUSH(amends, struct amend) = amend;
	close(fd);
	BUFFER_SORT(amends, struct amend, by_ordinal);
}

static const struct amend *next_amend(const struct lines_reading *reading)
{
	if (reading->next_amend == BUFFER_COUNT(&reading->amends, struct amend))
		return NULL;
	const struct amend *amend = &BUFFER_ITEMS(&reading->amends, struct amend)[reading->next_amend];
	return amend->ordinal == reading->ordinal ? amend : NULL;
}

static inline int visit_line(struct lines_reading *reading, const struct line *line)
{
	return line->name && line->kind < KINDS ? reading->visit(line, reading->context) : 0;
}

static __attribute__((noinline)) int pass_on_amended(struct lines_reading *reading, struct line line)
{
	int result = 0;
	for (const struct amend *amend; (amend = next_amend(reading)); reading->next_amend++)
		if (amend->how == AMEND_INSERT) {
			struct line inserted = amend->line;
			inserted.time = line.name ? LESSER(inserted.time, line.time) : inserted.time;
			result |= visit_line(reading, &inserted);
		} else if (amend->how == AMEND_UNCOUNT) {
			line_uncount(&line);
		} else {
			line = amend->line;
		}
	return result | visit_line(reading, &line);
}

static inline int pass_on(struct lines_reading *reading, const struct line *line)
{
	int result = next_amend(reading) ? pass_on_amended(reading, *line) : visit_line(reading, line);
	reading->ordinal++;
	return result;
}

static int read_chunks(struct run *run, const struct part *part, int fd, struct lines_reading *reading)
{
	struct batch *batch = allocate(1, sizeof *batch);
	int result = 0;
	for (struct chunk chunk = {0}; result == 0 && next_chunk(fd, &chunk);) {
		if (interrupted()) {
			result = -1;
			break;
		}
		uint64_t end = reading->ordinal + chunk.rows;
		bool sound = batch_open(batch, fd, &chunk);
		for (const struct line *line; sound && result == 0 && (line = batch_next(batch));)
			result = pass_on(reading, line);
		if (result == 0 && reading->ordinal < end)
			run_trouble(run, "the part of node %d is damaged, and some of its events are lost", part->node);
		while (result == 0 && reading->ordinal < end)
			pass_on(reading, &(struct line){0});
	}
	buffer_free(&batch->bytes);
	free(batch);
	return result;
}

int lines_each(struct run *run, const struct part *part, int thread, int (*visit)(const struct line *, void *),
	       void *context)
{
	struct lines_reading reading = {.visit = visit, .context = context};
	struct live *live = read_live(part, thread, &(bool){0});
	read_amends(&reading.amends, part, thread);
	int fd = part_open(part, thread, "chunks");
	int result = read_chunks(run, part, fd, &reading);
	while (result == 0 && live && reading.ordinal - live->ordinal < live->count)
		result = pass_on(&reading, &live->lines[reading.ordinal - live->ordinal]);
	if (fd >= 0)
		close(fd);
	free(live);
	buffer_free(&reading.amends);
	return result;
}

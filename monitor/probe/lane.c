#include "monitor/probe/lane.h"

#include <pthread.h>
#include <sys/mman.h>

#include "monitor/probe/call.h"
#include "monitor/probe/files.h"
#include "monitor/probe/modules.h"
#include "monitor/probe/notes.h"

PER_THREAD struct lane *this_lane;

static int lane_count;
static int64_t bytes_written;
static uint32_t flush_label;
static pthread_key_t thread_exit;
static bool have_thread_exit;

int lanes_made(void)
{
	return __atomic_load_n(&lane_count, __ATOMIC_RELAXED);
}

static void lane_close(void *context)
{
	struct lane *lane = context;
	if (lane != this_lane) /* the parent's, in a forked child */
		return;
	KEEP_ERRNO;
	if (lane->closing)
		lane->closing(lane);
	if (&sensor_hooks)
		sensor_hooks.stop(lane);
	this_lane = NULL;
	note_lines(lane->thread, lane->live);
	munmap(lane->live, sizeof *lane->live);
	file_shorten(file_named(lane->thread, "live"),
		     offsetof(struct live, lines) + lane->count * sizeof(struct line));
	buffer_free(&lane->batch.bytes);
	buffer_free(&lane->unkept);
	map_free(&lane->totals);
	free(lane);
}

static void watch_thread_exits(void)
{
	have_thread_exit = pthread_key_create(&thread_exit, lane_close) == 0;
}

static struct live *private_live(void)
{
	void *memory = mmap(NULL, sizeof(struct live), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

static struct lane *lane_make(void)
{
	struct lane *lane = calloc(1, sizeof *lane);
	if (!lane)
		return NULL;
	lane->thread = __atomic_fetch_add(&lane_count, 1, __ATOMIC_RELAXED);
	lane->live = file_map(file_named(lane->thread, "live"), sizeof *lane->live);
	if (!lane->live) {
		lane->stopped = true;
		lane->live = private_live();
	}
	if (!lane->live) {
		free(lane);
		return NULL;
	}
	lane->live->latest = clock_read();
	return lane;
}

struct lane *lane_get(void)
{
	if (this_lane || !probe_start())
		return this_lane;
	KEEP_ERRNO;
	struct lane *lane = this_lane = lane_make();
	if (!lane)
		return NULL;
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, watch_thread_exits);
	if (have_thread_exit)
		pthread_setspecific(thread_exit, lane);
	flush_label = label_of("flush");
	if (&sensor_hooks && (SETTING("COUNTERS") || SETTING("SAMPLE")))
		sensor_hooks.start(lane);
	if (lane->thread == 0) {
		/* Most of the first-touch faults of most runs, taken before anything is timed. */
		memset(lane->live->lines, 0, sizeof lane->live->lines);
		calls_weigh(lane);
	}
	return lane;
}

/* A wrapper that called fork, as in a callback, may return into its lane: that must not be the parent's file. */
void lanes_forget(void)
{
	if (this_lane) {
		(void)mmap(this_lane->live, sizeof(struct live), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		this_lane->stopped = true;
	}
	this_lane = NULL;
	lane_count = 0;
	bytes_written = 0;
}

void lane_learn_site(struct lane *lane, uintptr_t site)
{
	uintptr_t page = site >> PAGE_SHIFT;
	module_note(site);
	lane->pages[page % LANE_PAGES] = page;
}

static bool write_chunk(struct lane *lane)
{
	if (__atomic_load_n(&bytes_written, __ATOMIC_RELAXED) >= probe.room)
		return false;
	struct buffer frame = {0};
	bool written = batch_pack(&lane->batch, lane->live->lines, lane->count, &frame) &&
		       file_append(file_named(lane->thread, "chunks"), frame.data, frame.length);
	__atomic_add_fetch(&bytes_written, (int64_t)frame.length, __ATOMIC_RELAXED);
	buffer_free(&frame);
	return written;
}

static void keep_open_calls(struct lane *lane)
{
	for (struct call *call = lane->calls; call < lane->calls + lane->depth; call++)
		if (call->line != &call->spare) {
			call->spare = *call->line;
			call->line = &call->spare;
		}
}

/* The order of the stores lets the gatherer count each line once, wherever the process dies. */
void lane_flush(struct lane *lane)
{
	KEEP_ERRNO;
	int64_t start = clock_ticks();
	lane->stopped = lane->stopped || !write_chunk(lane);
	keep_open_calls(lane);
	lane->ordinal += lane->count;
	lane->count = 0;
	lane->last_poll = NULL;
	map_free(&lane->totals);
	__atomic_store_n(&lane->live->count, 0, __ATOMIC_RELEASE);
	__atomic_store_n(&lane->live->ordinal, lane->ordinal, __ATOMIC_RELEASE);
	lane->live->latest = clock_read();
	if (!lane->stopped)
		lane_paused(lane, start);
}

void lane_paused(struct lane *lane, int64_t start)
{
	if (!lane->pause_ticks)
		lane->pause_start = start;
	lane->pause_ticks += clock_ticks() - start;
}

void lane_show_pause(struct lane *lane)
{
	struct line *line = lane_line(lane, KIND_FLUSH, lane->pause_start, flush_label, 0);
	line->dur = lane->pause_ticks;
	lane->pause_ticks = 0;
}

void amend_add(const struct amend *amend)
{
	file_append(file_named(WHOLE_PROCESS, "amends"), amend, sizeof *amend);
}

void line_amend(int thread, uint64_t ordinal, const struct line *line)
{
	amend_add(&(struct amend){(uint64_t)thread, ordinal, AMEND_REPLACE, .line = *line});
}

void line_retract(int thread, uint64_t ordinal)
{
	struct lane *lane = this_lane;
	if (lane && lane->thread == thread && ordinal >= lane->ordinal)
		lane->live->lines[ordinal - lane->ordinal].name = 0;
	else
		line_amend(thread, ordinal, &(struct line){0});
}

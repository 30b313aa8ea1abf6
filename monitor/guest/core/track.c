#include "monitor/guest/core/track.h"

#include <pthread.h>
#include <sys/mman.h>

#include "monitor/guest/core/amends.h"
#include "monitor/guest/core/call.h"
#include "monitor/guest/core/files.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"

PER_THREAD struct live_track *this_track;
PER_THREAD volatile int own_samples;

static int track_count;
static uint32_t flush_label;
static pthread_key_t thread_exit;
static bool have_thread_exit;

int tracks_made(void)
{
	return __atomic_load_n(&track_count, __ATOMIC_RELAXED);
}

static void track_close(struct live_track *track)
{
	TELL_SOURCES(track_close, track);
	note_lines(track->thread, track->live);
	munmap(track->live, sizeof *track->live);
	file_shorten(file_named(track->thread, "live"),
		     offsetof(struct live, lines) + track->count * sizeof(struct line));
	segments_settle(track);
	segments_free(&track->segments);
	buffer_free(&track->unkept);
	map_free(&track->totals);
	free(track);
}

/* It waits for the second round of destructors. The program's own may make calls, and would need a track anew. */
static void track_leave(void *context)
{
	static PER_THREAD bool has_waited;
	struct live_track *track = context;
	if (track != this_track) /* the parent's, in a forked child */
		return;
	KEEP_ERRNO;
	bool waits = !has_waited && pthread_setspecific(thread_exit, track) == 0;
	has_waited = true;
	if (waits)
		return;
	AT_OWN_WORK;
	TELL_SOURCES(track_end, track);
	this_track = NULL;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!vacancy_leave(track))
		track_close(track);
	this_role.function = NULL; /* a later destructor may still call MPI */
}

static void watch_thread_exits(void)
{
	have_thread_exit = pthread_key_create(&thread_exit, track_leave) == 0;
}

static struct live *private_live(void)
{
	void *memory = mmap(NULL, sizeof(struct live), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

static struct live_track *track_make(void)
{
	struct live_track *track = calloc(1, sizeof *track);
	if (!track)
		return NULL;
	track->thread = __atomic_fetch_add(&track_count, 1, __ATOMIC_RELAXED);
	track->live = file_map(file_named(track->thread, "live"), sizeof *track->live);
	if (!track->live) {
		track->stopped = true;
		track->live = private_live();
	}
	if (!track->live) {
		free(track);
		return NULL;
	}
	track->live->latest = clock_read();
	track->shortcut_until = clock_is_quick() ? LIVE_LINES - TRACK_SLACK + 1 : 0;
	for (int depth = 0; depth < CALL_DEPTH; depth++)
		track->calls[depth] = (struct call){.track = track, .depth = (uint8_t)depth};
	return track;
}

/* Makes it this thread's. It may be NULL. */
static struct live_track *track_enter(struct live_track *track)
{
	if (!track)
		return NULL;
	KEEP_ERRNO;
	track->long_interval = INT64_MAX;
	track->boundary = track->outside = 0;
	track->last_poll = NULL;
	track->next_buffers = (struct buffer_names){0};
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	this_track = track;
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, watch_thread_exits);
	if (have_thread_exit)
		pthread_setspecific(thread_exit, track);
	flush_label = label_of("flush");
	TELL_SOURCES(track_start, track);
	track->succession.ended = 0;
	if (track->thread == 0) {
		/* Most of the first-touch faults of most runs, taken before anything is timed. */
		memset(track->live->lines, 0, sizeof track->live->lines);
		calls_weigh(track);
	}
	return track;
}

struct live_track *track_if_any(void)
{
	return this_track ?: track_enter(vacancy_take());
}

struct live_track *track_get(void)
{
	if (this_track || !probe_start())
		return this_track;
	KEEP_ERRNO;
	return track_enter(vacancy_take() ?: track_make());
}

static void track_settle(struct live_track *track)
{
	segments_settle(track);
	note_lines(track->thread, track->live);
}

void tracks_settle(void)
{
	if (this_track)
		track_settle(this_track);
	vacancies_each(track_settle);
}

/* A wrapper that called fork, as in a callback, may return into its track: that must not be the parent's file. */
void tracks_forget(void)
{
	if (this_track) {
		(void)mmap(this_track->live, sizeof(struct live), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		this_track->stopped = true;
	}
	this_track = NULL;
	track_count = 0;
	vacancies_forget();
}

void track_tell_boundary(struct live_track *track)
{
	TELL_SOURCES(boundary, track);
}

void track_learn_site(struct live_track *track, uintptr_t site)
{
	uintptr_t page = site >> PAGE_SHIFT;
	module_note(site);
	track->pages[page % TRACK_PAGES] = page;
}

static void keep_open_calls(struct live_track *track)
{
	for (struct call *call = track->calls; call < track->calls + track->depth; call++)
		if (call->line != &call->spare) {
			call->spare = *call->line;
			call->line = &call->spare;
		}
}

/* The order of the stores lets the gatherer count each line once, wherever the process dies. */
void track_flush(struct live_track *track)
{
	KEEP_ERRNO;
	AT_OWN_WORK;
	int64_t start = clock_ticks();
	track->stopped = track->stopped || !segments_store(track);
	keep_open_calls(track);
	track->ordinal += track->count;
	track->count = 0;
	track->last_poll = NULL;
	map_free(&track->totals);
	__atomic_store_n(&track->live->count, 0, __ATOMIC_RELEASE);
	__atomic_store_n(&track->live->ordinal, track->ordinal, __ATOMIC_RELEASE);
	track->live->latest = clock_read();
	if (!track->stopped)
		track_paused(track, start);
}

void track_paused(struct live_track *track, int64_t start)
{
	if (!track->pause_ticks)
		track->pause_start = start;
	track->pause_ticks += clock_ticks() - start;
}

void track_show_pause(struct live_track *track)
{
	struct line *line = track_line(track, KIND_FLUSH, track->pause_start, flush_label, 0);
	line->dur = track->pause_ticks;
	track->pause_ticks = 0;
}

void line_amend(int thread, uint64_t ordinal, const struct line *line)
{
	amend_add(&(struct amend){(uint64_t)thread, ordinal, AMEND_REPLACE, .line = *line});
}

void line_retract(int thread, uint64_t ordinal)
{
	struct live_track *track = this_track;
	if (track && track->thread == thread && ordinal >= track->ordinal)
		track->live->lines[ordinal - track->ordinal].name = 0;
	else
		line_amend(thread, ordinal, &(struct line){0});
}

/* The life of a thread's regions, and the work that a probe seldom has. */
#include <sys/mman.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/regions/regions.h"
#include "monitor/guest/stacks/sampler.h"

enum { FIRST_FRAMES = 1024, FRAMES_MAX = 1 << 26 };

/* Mapped memory can grow even in a signal handler. */
bool regions_grow(struct regions *regions)
{
	KEEP_ERRNO;
	size_t size = regions->capacity * sizeof(struct probe_frame),
	       larger = size ? 2 * size : FIRST_FRAMES * sizeof(struct probe_frame);
	void *frames = regions->capacity >= FRAMES_MAX ? MAP_FAILED
		       : size			       ? mremap(regions->frames, size, larger, MREMAP_MAYMOVE)
			      : mmap(NULL, larger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (frames == MAP_FAILED)
		return false;
	regions->frames = frames;
	regions->capacity = (int)(larger / sizeof(struct probe_frame));
	return true;
}

bool regions_make_room(struct regions *regions)
{
	struct live_track *track = regions->track;
	int64_t start = clock_ticks();
	if (in_signal_handler())
		return track->count < LIVE_LINES - HANDLER_SLACK;
	HOLD_SIGNALS;
	track_paused(track, start);
	track_flush(track);
	regions_weigh(regions);
	return true;
}

uintptr_t site_known(struct regions *regions, uintptr_t address)
{
	uintptr_t page = address >> PAGE_SHIFT;
	if (regions->track->pages[page % TRACK_PAGES] != page && in_signal_handler())
		return 0;
	track_know_site(regions->track, address);
	return address;
}

static void regions_end(struct live_track *track)
{
	struct regions *regions = track->regions;
	if (!regions)
		return;
	regions->busy = true;
	regions_leave_to(regions, 0);
	track->regions = NULL;
	if (regions->has_heartbeat)
		heartbeat_leave();
	for (struct probe_region *region = regions->all, *next; region; region = next) {
		next = region->next;
		free(region);
	}
	munmap(regions->frames, regions->capacity * sizeof(struct probe_frame));
	map_free(&regions->known);
	free(regions);
}

/* A probe that is at work may be moving the frames. */
static bool is_in_region(const struct live_track *track)
{
	const struct regions *regions = track->regions;
	for (int depth = 0; regions && depth < regions->depth; depth++)
		if (regions->busy || regions->frames[depth].shown)
			return true;
	return false;
}

static struct regions *regions_make(struct live_track *track)
{
	int64_t start = clock_ticks();
	struct regions *regions = calloc(1, sizeof *regions);
	if (!regions)
		return NULL;
	regions->track = track;
	regions_grow(regions);
	regions->stretch = 1;
	regions->hidden.treatment = HIDDEN;
	regions->unnamed = (struct probe_region){.name = label_of("(unnamed)"), .treatment = COUNTED};
	regions->known = regions_known_none();
	regions->throttles = !SETTING("NO_THROTTLE");
	regions->birth = clock_read();
	track->regions = regions;
	track->is_in_region = is_in_region;
	track_make_room(track);
	track_paused(track, start);
	regions_weigh(regions);
	return regions;
}

/* The program's own malloc may have probes. */
static PER_THREAD bool starting;

/* Were the signal of samples held too, the sampler would take the program for one that blocks it. */
static struct live_track *track_get_undisturbed(void)
{
	sigset_t held, before;
	sigfillset(&held);
	sigdelset(&held, SAMPLE_SIGNAL);
	pthread_sigmask(SIG_BLOCK, &held, &before);
	starting = true;
	struct live_track *track = track_get();
	starting = false;
	signals_release(&before);
	return track;
}

/* A forked child is not recorded, and must learn that cheaply. */
struct regions *regions_start(void)
{
	if (starting || probe_is_silent() || in_signal_handler())
		return NULL;
	KEEP_ERRNO;
	struct live_track *track = track_get_undisturbed();
	if (!track)
		return NULL;
	HOLD_SIGNALS;
	starting = true;
	struct regions *regions = track->regions ?: regions_make(track);
	starting = false;
	return regions;
}

const struct source regions_source = {"regions", .track_end = regions_end, .forked = heartbeat_forget};

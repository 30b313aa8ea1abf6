/* The life of a thread's regions, and the work that a probe seldom has. */
#include <sys/mman.h>

#include "monitor/probe/notes.h"
#include "monitor/regions/regions.h"

enum { FIRST_FRAMES = 1024, FRAMES_MAX = 1 << 26 };

/* Mapped memory can grow even in a signal handler. */
bool regions_grow(struct regions *regions)
{
	KEEP_ERRNO;
	size_t size = regions->capacity * sizeof(struct frame),
	       larger = size ? 2 * size : FIRST_FRAMES * sizeof(struct frame);
	void *frames = regions->capacity >= FRAMES_MAX ? MAP_FAILED
		       : size			       ? mremap(regions->frames, size, larger, MREMAP_MAYMOVE)
			      : mmap(NULL, larger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (frames == MAP_FAILED)
		return false;
	regions->frames = frames;
	regions->capacity = (int)(larger / sizeof(struct frame));
	return true;
}

bool regions_make_room(struct regions *regions)
{
	struct lane *lane = regions->lane;
	int64_t start = clock_ticks();
	if (in_signal_handler())
		return lane->count < LIVE_LINES - HANDLER_SLACK;
	HOLD_SIGNALS;
	lane_paused(lane, start);
	lane_flush(lane);
	regions_weigh(regions);
	return true;
}

uintptr_t site_known(struct regions *regions, uintptr_t address)
{
	uintptr_t page = address >> PAGE_SHIFT;
	if (regions->lane->pages[page % LANE_PAGES] != page && in_signal_handler())
		return 0;
	lane_know_site(regions->lane, address);
	return address;
}

static void regions_end(struct lane *lane)
{
	struct regions *regions = lane->regions;
	regions->busy = true;
	regions_leave_to(regions, 0);
	lane->regions = NULL;
	if (regions->has_heartbeat)
		heartbeat_leave();
	for (struct region *region = regions->all, *next; region; region = next) {
		next = region->next;
		free(region);
	}
	munmap(regions->frames, regions->capacity * sizeof(struct frame));
	map_free(&regions->known);
	free(regions);
}

static struct regions *regions_make(struct lane *lane)
{
	int64_t start = clock_ticks();
	struct regions *regions = calloc(1, sizeof *regions);
	if (!regions)
		return NULL;
	regions->lane = lane;
	regions_grow(regions);
	regions->stretch = 1;
	regions->hidden.treatment = HIDDEN;
	regions->unnamed = (struct region){.name = label_of("(unnamed)"), .treatment = COUNTED};
	regions->known = regions_known_none();
	regions->throttles = !SETTING("NO_THROTTLE");
	regions->birth = clock_read();
	lane->regions = regions;
	lane->closing = regions_end;
	lane_make_room(lane);
	lane_paused(lane, start);
	regions_weigh(regions);
	return regions;
}

/* The program's own malloc may have probes. A forked child is not recorded, and must learn that cheaply. */
struct regions *regions_start(void)
{
	static PER_THREAD bool starting;
	if (starting || probe_is_silent() || in_signal_handler())
		return NULL;
	KEEP_ERRNO;
	HOLD_SIGNALS;
	starting = true;
	struct lane *lane = lane_get();
	struct regions *regions = lane ? regions_make(lane) : NULL;
	starting = false;
	return regions;
}

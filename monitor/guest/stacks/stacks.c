/* What paths, samples and the readings of memory all need. This source must come before theirs. */
#include "monitor/guest/stacks/images.h"
#include "monitor/guest/stacks/lookout.h"
#include "monitor/guest/stacks/resident.h"

struct interpreter python;
_Atomic bool lookout_counts_strangers, lookout_tells_standstill;

static bool is_wanted, reads_memory;

static void start(void)
{
	is_wanted = !(probe.mode & MODE_SUMMARY) && !(recording_without("paths") && recording_without("samples"));
	reads_memory = resident_start();
	walkers_start();
}

static void loaded(void)
{
	if (is_wanted)
		images_refresh();
}

static void start_track(struct live_track *track)
{
	loaded();
	struct stack_walker *walker = is_wanted || reads_memory ? walker_get() : NULL;
	if (!walker || !walker_enter(walker))
		return;
	stream_set_track(&walker->stream, track->thread);
	resident_watch(track);
	walker_leave(walker);
}

static void forked(void)
{
	is_wanted = reads_memory = false;
	walkers_forget();
}

const struct source stacks_source = {"stacks", .start = start, .track_start = start_track, .loaded = loaded,
				     .forked = forked};

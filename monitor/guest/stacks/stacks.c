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
	if (track->own_walker)
		walker_inherit(track->own_walker);
	struct stack_walker *walker = is_wanted || reads_memory ? walker_get() : NULL;
	if (!walker || !walker_enter(walker))
		return;
	if (!track->own_walker) {
		stream_set_track(&walker->stream, track->thread);
		walker_tie(track->own_walker = walker, true);
	}
	resident_watch(track);
	walker_leave(walker);
}

/* Its own destructor may come later, when another thread has the track. */
static void end_track(struct live_track *track)
{
	(void)track;
	walker_give_up();
}

static void close_track(struct live_track *track)
{
	if (track->own_walker)
		walker_tie(track->own_walker, false);
}

static void forked(void)
{
	is_wanted = reads_memory = false;
	walkers_forget();
}

const struct source stacks_source = {"stacks",
				     .start = start,
				     .track_start = start_track,
				     .track_end = end_track,
				     .track_close = close_track,
				     .loaded = loaded,
				     .forked = forked};

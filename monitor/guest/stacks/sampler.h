/* Samples each thread as it uses CPU time. */
#pragma once

#include <signal.h>

#include "monitor/guest/hooks/hooks.h"
#include "monitor/guest/stacks/walker.h"

/* It does no harm should the program reset its handlers, or exec. */
enum { SAMPLE_SIGNAL = SIGURG };

/* Whether this process is being sampled. */
bool sampler_is_on(void);

/* Stops for good, gives the signal back, and says why in `info`. */
void sampler_step_aside(int signal);

/* The calling thread is about to block the signal, or has let it through. */
void sampler_pause(void);
void sampler_resume(void);

/* Resumes if the signal is not blocked, as after a jump that restored the mask. */
void sampler_check_mask(void);

/* sample.c: the signal's handler. */
void sample_take(int signal, siginfo_t *, void *context);

/* idle.c: records the time off the processor since the last reading, as falling between `since` and `now`. */
void idle_read(struct stack_walker *, const struct live_track *, int64_t since, int64_t now);
void idle_watch(struct live_track *);

/* pace.c: how fast the cores run while the program computes. */
void pace_read(void);
void pace_note(const char *when);

/* signals.c: takes the signal, unless the program handles it or has a profiler. Gives the signal in the way, or 0. */
int signals_take(void);
void signals_give_back(void);
extern const struct hook_set signal_hooks;

/* Just before a sample. Once that is in a sum, its time no longer tells whether a region has counted it. */
static inline void walker_note_region(struct stack_walker *walker, const struct live_track *track)
{
	if (track && track->is_in_region && track->is_in_region(track))
		STREAM_PUT(&walker->stream, RECORD_IN_REGION, 0);
}

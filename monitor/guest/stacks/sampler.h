/* Samples each thread as it uses CPU time. */
#pragma once

#include <signal.h>

#include "monitor/guest/hooks/hooks.h"
#include "monitor/guest/stacks/walker.h"

/* It does no harm should the program reset its handlers, or exec. */
enum { SAMPLE_SIGNAL = SIGURG };

/* More than this has piled up behind a mask that we did not see, and is not the running code's. */
enum { OVERRUN_NANOSECONDS_MAX = 200 * 1000 * 1000 };

/* Whether this process is being sampled. */
bool sampler_is_on(void);

/* False in a child of vfork, which shares this memory, but has no timers, and handlers of its own. */
bool sampler_is_here(void);

/* Stops for good, for the sake of a signal that the program handles. A handler may call it. */
void sampler_stop(int signal);

/* Says why in `info`, if it has stopped and not yet said so. */
void sampler_tell_stop(void);

/* The calling thread is about to block the signal, or has let it through. */
void sampler_pause(void);
void sampler_resume(void);

/* Resumes if the signal is not blocked, as after a jump that restored the mask. */
void sampler_check_mask(void);

/* A thread starts at any time within a period, so that short ones get their share of samples. */
int64_t sampler_phase(const struct stack_walker *);

/* Sets the timer to be due after so much CPU time, or at the next tick. A handler may call it. */
void sampler_aim(struct thread_timer *, int64_t nanoseconds);

/* arrears.c: the periods that the thread's sample stands for, given its signal's overrun. */
uint64_t arrears_pay(struct stack_walker *, int overrun);

/* sample.c: the signal's handler. */
void sample_take(int signal, siginfo_t *, void *context);

/* idle.c: records the time off the processor since the last reading, as falling between `since` and `now`. */
void idle_read(struct stack_walker *, const struct live_track *, int64_t since, int64_t now);
void idle_watch(struct live_track *);

/* pace.c: how fast the cores run while the program computes. */
void pace_read(void);
void pace_note(const char *when);

/* signals.c: takes the signal, unless a handler of the program's is in the way. Gives the signal in the way, or 0. */
int signals_take(void);
void signals_give_back(void);
void signals_pass_on(siginfo_t *, const ucontext_t *); /* in our handler, one that no timer of ours has raised */
extern const struct hook_set signal_hooks;

/* Just before a sample. Once that is in a sum, its time no longer tells whether a region has counted it. */
static inline void walker_note_region(struct stack_walker *walker, const struct live_track *track)
{
	if (track && track->is_in_region && track->is_in_region(track))
		STREAM_PUT(&walker->stream, RECORD_IN_REGION, 0);
}

/* A timer on a thread's CPU time never fires while the thread sleeps, and the kernel delivers it on the way back to the
 * program, so no system call is interrupted. SIGURG is harmless should the program reset its handlers, or exec. */
#include "monitor/guest/sensors/sampler.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/track.h"

enum { HANDLER_FRAMES = 2 }; /* on_tick, and the kernel's way back from it */

static int (*backtrace_of)(void **, int);
static int64_t period;

/* The track may be half way through a line, so samples have a file of their own. */
static void on_tick(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	const struct live_track *track = this_track;
	if (info->si_code != SI_TIMER || !track || track->stopped || probe.mode & MODE_PAUSED)
		return;
	KEEP_ERRNO;
	struct sample sample = {.time = clock_ticks(), .period = period * (1 + info->si_overrun)};
	int depth = backtrace_of((void **)sample.frames, SAMPLE_FRAMES) - HANDLER_FRAMES;
	if (depth <= 0)
		return;
	sample.depth = (uint64_t)depth;
	memmove(sample.frames, sample.frames + HANDLER_FRAMES, sample.depth * sizeof *sample.frames);
	file_append(file_named(track->thread, "samples"), &sample, sample_size(&sample));
}

static const char *prepare(void)
{
	struct sigaction action;
	sigaction(SIGURG, NULL, &action);
	if (action.sa_sigaction == on_tick)
		return NULL;
	if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
		return "the program handles SIGURG";
	void *library = dlopen(UNWIND_FOLDER "/libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
	backtrace_of = library ? (typeof(backtrace_of))dlsym(library, "unw_backtrace") : NULL;
	if (!backtrace_of)
		return dlerror();
	action = (struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
	sigaction(SIGURG, &action, NULL);
	return NULL;
}

const char *sampler_start(struct sampler *sampler, long rate)
{
	const char *failure = prepare();
	if (failure)
		return failure;
	void *frames[HANDLER_FRAMES];
	backtrace_of(frames, HANDLER_FRAMES); /* its first use on a thread allocates, which a handler must not */
	period = SECOND / GREATER(rate, 1);
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
	event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
	struct timespec step = {period / SECOND, period % SECOND};
	sampler->running = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) == 0;
	if (!sampler->running || timer_settime(sampler->timer, 0, &(struct itimerspec){step, step}, NULL) < 0)
		return strerror(errno);
	return NULL;
}

void sampler_stop(struct sampler *sampler)
{
	if (sampler->running)
		timer_delete(sampler->timer);
}

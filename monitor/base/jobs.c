#include "monitor/base/jobs.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "monitor/base/fault.h"
#include "monitor/base/word.h"

enum { WORKERS_MAX = 32 }; /* login nodes are shared, and one file takes no more */

struct jobs {
	size_t count;
	int (*job)(size_t, void *);
	void *context;
	atomic_size_t next;
	atomic_bool failed;
	const struct word *cause;
	enum fault_code code;
	_Atomic uint64_t done, total; /* the latest progress on another thread */
};

static void fail(struct jobs *jobs)
{
	if (atomic_exchange(&jobs->failed, true))
		return;
	jobs->cause = word_of(fault_text());
	jobs->code = fault_code();
}

static void work(struct jobs *jobs)
{
	for (size_t number; !jobs->failed && (number = jobs->next++) < jobs->count;)
		if (jobs->job(number, jobs->context) < 0)
			fail(jobs);
}

static bool has_failed(void *jobs)
{
	return ((struct jobs *)jobs)->failed;
}

static void note_progress(void *context, uint64_t done, uint64_t total)
{
	struct jobs *jobs = context;
	jobs->done = done;
	jobs->total = total;
}

static void *help(void *jobs)
{
	interrupt_watch(has_failed, jobs);
	progress_watch(note_progress, jobs);
	work(jobs);
	return NULL;
}

static void await(struct jobs *jobs, pthread_t helper)
{
	for (;;) {
		struct timespec until = interrupt_next_look();
		if (pthread_timedjoin_np(helper, NULL, &until) != ETIMEDOUT)
			return;
		if (interrupted())
			fail(jobs);
		if (jobs->total)
			progress_tell(jobs->done, jobs->total);
	}
}

size_t jobs_cores(void)
{
	cpu_set_t allowed;
	size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : WORKERS_MAX;
	return LESSER(cores, WORKERS_MAX);
}

int jobs_run_on(size_t threads, size_t count, int (*job)(size_t, void *), void *context)
{
	struct jobs jobs = {count, job, .context = context};
	pthread_t helpers[WORKERS_MAX - 1];
	size_t started = 0;
	while (started + 1 < LESSER(threads, count) && started < COUNT(helpers) &&
	       pthread_create(&helpers[started], NULL, help, &jobs) == 0)
		started++;
	work(&jobs);
	while (started)
		await(&jobs, helpers[--started]);
	return jobs.failed ? fault_as(jobs.code, "%s", word_text(jobs.cause)) : 0;
}

int jobs_run(size_t count, int (*job)(size_t, void *), void *context)
{
	return jobs_run_on(jobs_cores(), count, job, context);
}

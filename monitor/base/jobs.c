#include "monitor/base/jobs.h"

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
};

static void *work(void *context)
{
	struct jobs *jobs = context;
	for (size_t number; !jobs->failed && (number = jobs->next++) < jobs->count;)
		if (jobs->job(number, jobs->context) < 0 && !atomic_exchange(&jobs->failed, true))
			jobs->cause = word_of(fault_text());
	return NULL;
}

int jobs_run(size_t count, int (*job)(size_t, void *), void *context)
{
	struct jobs jobs = {count, job, context, 0, false, NULL};
	cpu_set_t allowed;
	size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : WORKERS_MAX;
	pthread_t others[WORKERS_MAX - 1];
	size_t started = 0;
	while (started + 1 < LESSER(cores, count) && started < COUNT(others) &&
	       pthread_create(&others[started], NULL, work, &jobs) == 0)
		started++;
	work(&jobs);
	while (started)
		pthread_join(others[--started], NULL);
	return jobs.failed ? fault("%s", word_text(jobs.cause)) : 0;
}

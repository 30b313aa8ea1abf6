#include "monitor/guest/threads/queueing.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/threads/thread.h"

struct queueing {
	int64_t threads, nanoseconds;
	unsigned long cores[CPU_SETSIZE / (8 * sizeof(unsigned long))];
};

static struct queueing ended;

static void add_cores(struct queueing *sum, pid_t tid)
{
	struct queueing own = {0};
	sched_getaffinity(tid, sizeof own.cores, (cpu_set_t *)own.cores);
	for (size_t i = 0; i < COUNT(own.cores); i++)
		__atomic_fetch_or(&sum->cores[i], own.cores[i], __ATOMIC_RELAXED);
}

static void add_thread(struct queueing *sum, pid_t tid)
{
	add_cores(sum, tid);
	__atomic_fetch_add(&sum->nanoseconds, thread_queueing(tid), __ATOMIC_RELAXED);
	__atomic_fetch_add(&sum->threads, 1, __ATOMIC_RELAXED);
}

void queueing_add_own(void)
{
	if (!this_thread || !this_thread->in_team)
		add_thread(&ended, (pid_t)syscall(SYS_gettid));
}

void queueing_note(void)
{
	struct queueing sum = {0};
	for (const struct live_thread *each = __atomic_load_n(&all_threads, __ATOMIC_ACQUIRE); each; each = each->next)
		if (__atomic_load_n(&each->is_unsummed, __ATOMIC_RELAXED))
			add_thread(&sum, __atomic_load_n(&each->tid, __ATOMIC_RELAXED));
	if (!sum.threads && !__atomic_load_n(&ended.threads, __ATOMIC_RELAXED))
		return;
	add_cores(&sum, getpid());
	int cores = 0;
	for (size_t i = 0; i < COUNT(sum.cores); i++)
		cores += __builtin_popcountl(sum.cores[i] | __atomic_load_n(&ended.cores[i], __ATOMIC_RELAXED));
	note("queueing %d %" PRId64, cores, sum.nanoseconds + __atomic_load_n(&ended.nanoseconds, __ATOMIC_RELAXED));
}

void queueing_forget(void)
{
	ended = (struct queueing){0};
}

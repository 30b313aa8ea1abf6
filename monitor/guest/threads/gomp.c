/* GCC's libgomp has no interface for tools, so its entry points are wrapped. */
#include <limits.h>

#include "monitor/guest/threads/team.h"
#include "monitor/guest/threads/waits.h"

typedef void outlined(void *);

/* Every entry point takes only integers and pointers. Each is passed as many as the longest of its kind has. */
typedef uintptr_t parallel_entry(outlined *, void *, unsigned, long, long, long, long, long);
typedef uintptr_t task_entry(outlined *, long, long, long, long, long, long, long, long, long, long);
typedef uintptr_t plain_entry(void *);

/* clang-format off */
#define PARALLELS(X) \
	X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections) X(GOMP_parallel_loop_static) \
	X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided) X(GOMP_parallel_loop_runtime) \
	X(GOMP_parallel_loop_nonmonotonic_dynamic) X(GOMP_parallel_loop_nonmonotonic_guided) \
	X(GOMP_parallel_loop_nonmonotonic_runtime) X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
#define BARRIERS(X) \
	X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_loop_end) X(GOMP_loop_end_cancel) X(GOMP_sections_end) \
	X(GOMP_sections_end_cancel) X(GOMP_single_copy_end)
#define TASKS(X) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)
#define TASKWAITS(X) X(GOMP_taskwait) X(GOMP_taskwait_depend) X(GOMP_taskgroup_end)
#define LOCKS(X) X(lock) X(lock_) X(nest_lock) X(nest_lock_)
#define OTHERS(X) \
	X(GOMP_single_copy_start) X(GOMP_critical_start) X(GOMP_critical_end) X(GOMP_critical_name_start) \
	X(GOMP_critical_name_end) X(GOMP_atomic_start) X(GOMP_atomic_end) X(GOMP_ordered_start) X(GOMP_ordered_end)

#define REAL(name) static void *real_##name;
#define REAL_LOCK(kind) static void *real_omp_set_##kind, *real_omp_unset_##kind, *real_omp_test_##kind;
PARALLELS(REAL) BARRIERS(REAL) TASKS(REAL) TASKWAITS(REAL) OTHERS(REAL) LOCKS(REAL_LOCK)
static void *real_omp_get_level, *real_omp_get_num_threads, *real_omp_get_max_threads;
static void *real_omp_get_dynamic, *real_omp_get_thread_limit;
/* clang-format on */

#define CALL(name, argument) ((plain_entry *)real_##name)(argument)
#define ASK(name) ((int (*)(void))real_##name)()

/* The size of a team that has more than its leader, where the standard fixes it, or else 0. Asking from inside the
 * region would cost each thread of the pool a miss. */
static int size_for_sure(unsigned wanted)
{
	return ASK(omp_get_thread_limit) == INT_MAX && !ASK(omp_get_dynamic) ? (int)wanted : 0;
}

static void run_share(void *ticket)
{
	const struct poster *poster = poster_of((uintptr_t)ticket);
	uintptr_t level = (uintptr_t)ASK(omp_get_level);
	int size = poster->leader == this_thread ? 0 : poster->directive.size;
	team_begin((uintptr_t)ticket, size ?: ASK(omp_get_num_threads), level);
	poster->directive.body(poster->directive.data);
	team_arrive(level);
}

/* GOMP_parallel_reductions looks into the data. */
struct reducing {
	uintptr_t reductions;
	void *ticket;
};

static void run_reducing_share(void *reducing)
{
	run_share(((struct reducing *)reducing)->ticket);
}

#define PARALLEL(name) \
	static uintptr_t wrap_##name(outlined *body, void *data, unsigned threads, long a, long b, long c, long d, \
				     long e) \
	{ \
		parallel_entry *real = real_##name; \
		unsigned wanted = threads ?: (unsigned)ASK(omp_get_max_threads); \
		struct live_thread *thread = wanted == 1 ? NULL : thread_ready(); \
		struct team team; \
		if (!thread || \
		    !team_fork(thread, &team, &(struct team_directive){CALLER(), body, data, size_for_sure(wanted)})) \
			return real(body, data, threads, a, b, c, d, e); \
		void *ticket = (void *)(uintptr_t)team.ticket; \
		uintptr_t result = &real_##name == &real_GOMP_parallel_reductions \
					   ? real(run_reducing_share, &(struct reducing){*(uintptr_t *)data, ticket}, \
						  threads, a, b, c, d, e) \
					   : real(run_share, ticket, threads, a, b, c, d, e); \
		team_join(&team); \
		return result; \
	}
PARALLELS(PARALLEL)

static struct live_thread *barrier_begin(uintptr_t site)
{
	return this_thread ? team_barrier((uintptr_t)ASK(omp_get_level), site) : NULL;
}

static uintptr_t in_barrier(plain_entry *real, void *argument, uintptr_t site)
{
	struct live_thread *thread = barrier_begin(site);
	uintptr_t result = real(argument);
	wait_end(thread);
	return result;
}

#define BARRIER(name) \
	static uintptr_t wrap_##name(void *argument) \
	{ \
		return in_barrier(real_##name, argument, CALLER()); \
	}
BARRIERS(BARRIER)

/* The thread that gets NULL has not waited. It meets the others in GOMP_single_copy_end. */
static uintptr_t wrap_GOMP_single_copy_start(void)
{
	struct live_thread *thread = barrier_begin(CALLER());
	uintptr_t data = CALL(GOMP_single_copy_start, NULL);
	if (thread && thread->call && !data) {
		thread->call->line->pairs.keys[0] = 0;
		thread->members[thread->depth - 1].round--;
	}
	wait_end(thread);
	return data;
}

/* Whether this thread may have to wait for another. */
static struct live_thread *teammate(void)
{
	return this_thread && this_thread->in_team ? thread_ready() : NULL;
}

static uintptr_t await(plain_entry *real, void *argument, const void *object, enum thread_name name, uintptr_t site)
{
	struct live_thread *thread = wait_begin(teammate(), name, site, object_pairs((uintptr_t)object));
	crowd_add(object, 1);
	uintptr_t result = real(argument);
	crowd_add(object, -1);
	wait_end(thread);
	return result;
}

static void release(plain_entry *real, void *argument, const void *object, uintptr_t site)
{
	int64_t time = clock_ticks();
	real(argument);
	release_line(teammate(), NAME_omp_release, site, (uintptr_t)object, time);
}

#define TASKWAIT(name) \
	static uintptr_t wrap_##name(void *argument) \
	{ \
		if (!this_thread || ASK(omp_get_num_threads) == 1) \
			return CALL(name, argument); \
		return await(real_##name, argument, &any_task, NAME_omp_taskwait, CALLER()); \
	}
TASKWAITS(TASKWAIT)

/* A task's data has no room for ours. So each of the program's task functions gets a stub of its own. */
enum { TASK_STUBS = 256 };
static outlined *task_bodies[TASK_STUBS];

static __attribute__((noinline)) void run_task(void *data, int stub)
{
	struct live_thread *thread = this_thread;
	struct thread_wait wait;
	bool interrupts = thread && task_interrupts(thread, &wait);
	task_bodies[stub](data);
	if (!interrupts)
		return;
	if (is_awaited(&any_task) && wait.name != NAME_omp_taskwait)
		release_line(thread_ready(), NAME_omp_release, wait.site, (uintptr_t)&any_task, clock_ticks());
	task_returns(thread, &wait);
}

/* clang-format off */
#define SIXTEEN(X, high) \
	X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
	X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define STUBS(X) \
	SIXTEEN(X, 0) SIXTEEN(X, 1) SIXTEEN(X, 2) SIXTEEN(X, 3) SIXTEEN(X, 4) SIXTEEN(X, 5) SIXTEEN(X, 6) SIXTEEN(X, 7) \
	SIXTEEN(X, 8) SIXTEEN(X, 9) SIXTEEN(X, a) SIXTEEN(X, b) SIXTEEN(X, c) SIXTEEN(X, d) SIXTEEN(X, e) SIXTEEN(X, f)
#define STUB(number) static void task_##number(void *data) { run_task(data, 0x##number); }
#define STUB_ENTRY(number) task_##number,
STUBS(STUB)
static outlined *const task_stubs[TASK_STUBS] = {STUBS(STUB_ENTRY)};
/* clang-format on */

/* Once all are taken, a further function runs as it is, and counts as waiting if it runs in a barrier. */
static outlined *stub_for(outlined *body)
{
	for (uint64_t i = 0, first = hash_with(0, (uintptr_t)body); this_thread && i < TASK_STUBS; i++) {
		outlined **slot = &task_bodies[(first + i) % TASK_STUBS],
			 *known = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
		if ((!known &&
		     __atomic_compare_exchange_n(slot, &known, body, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) ||
		    known == body)
			return task_stubs[slot - task_bodies];
	}
	return body;
}

#define TASK(name) \
	static uintptr_t wrap_##name(outlined *body, long a, long b, long c, long d, long e, long f, long g, long h, \
				     long i, long j) \
	{ \
		return ((task_entry *)real_##name)(stub_for(body), a, b, c, d, e, f, g, h, i, j); \
	}
TASKS(TASK)

/* A critical section cannot be tried, so its holder counts among the crowd. */
static PER_THREAD int sections_held;

static void enter_section(plain_entry *real, void *argument, const void *object, enum thread_name name, uintptr_t site)
{
	struct live_thread *thread = NULL;
	if (this_thread) {
		sections_held++;
		if (crowd_add(object, 1) > 0)
			thread = wait_begin(teammate(), name, site, object_pairs((uintptr_t)object));
	}
	real(argument);
	wait_end(thread);
}

static void leave_section(plain_entry *real, void *argument, const void *object, uintptr_t site)
{
	bool counted = sections_held > 0;
	sections_held -= counted;
	if (counted && crowd_add(object, -1) > 1)
		release(real, argument, object, site);
	else
		real(argument);
}

#define SECTION(kind, object, name) \
	static void wrap_GOMP_##kind##_start(void *argument) \
	{ \
		enter_section(real_GOMP_##kind##_start, argument, object, name, CALLER()); \
	} \
	static void wrap_GOMP_##kind##_end(void *argument) \
	{ \
		leave_section(real_GOMP_##kind##_end, argument, object, CALLER()); \
	}
SECTION(critical, &real_GOMP_critical_start, NAME_omp_critical)
SECTION(critical_name, argument, NAME_omp_critical)
SECTION(atomic, &real_GOMP_atomic_start, NAME_omp_atomic)

static void wrap_GOMP_ordered_start(void)
{
	await(real_GOMP_ordered_start, NULL, &real_GOMP_ordered_start, NAME_omp_ordered, CALLER());
}

static void release_if_awaited(plain_entry *real, void *argument, const void *object, uintptr_t site)
{
	if (UNLIKELY(is_awaited(object)))
		release(real, argument, object, site);
	else
		real(argument);
}

static void wrap_GOMP_ordered_end(void)
{
	release_if_awaited(real_GOMP_ordered_end, NULL, &real_GOMP_ordered_start, CALLER());
}

#define LOCK(kind) \
	static void wrap_omp_set_##kind(void *lock) \
	{ \
		if (!((int (*)(void *))real_omp_test_##kind)(lock)) \
			await(real_omp_set_##kind, lock, lock, NAME_omp_set_lock, CALLER()); \
	} \
	static void wrap_omp_unset_##kind(void *lock) \
	{ \
		release_if_awaited(real_omp_unset_##kind, lock, lock, CALLER()); \
	}
LOCKS(LOCK)

#define HOOK(name) {#name, wrap_##name, &real_##name},
#define FIND(name) {#name, NULL, &real_##name},
#define HOOK_LOCK(kind) FIND(omp_test_##kind) HOOK(omp_set_##kind) HOOK(omp_unset_##kind)

/* clang-format off */
static const struct hook hooks[] = {
	FIND(omp_get_level) FIND(omp_get_num_threads) FIND(omp_get_max_threads)
	FIND(omp_get_dynamic) FIND(omp_get_thread_limit)
	LOCKS(HOOK_LOCK) OTHERS(HOOK) BARRIERS(HOOK) TASKWAITS(HOOK) TASKS(HOOK) PARALLELS(HOOK)
};
/* clang-format on */

/* libomp has libgomp's entry points too, but not this one. */
static const char *const marks[] = {"GOMP_PLUGIN_malloc", NULL};

const struct hook_set gomp_hooks = {HOOK_EXPORTS_LATE, marks, hooks, COUNT(hooks)};

/* LLVM's and Intel's libomp tell a tool what happens, through OMPT. The numbers and types here are those of the OpenMP
 * 5.1 specification. The runtime asks its own ompt_start_tool for a tool, and that is hooked. */
#include "monitor/guest/threads/team.h"
#include "monitor/guest/threads/waits.h"

enum ompt_event {
	ON_PARALLEL_BEGIN = 3,
	ON_PARALLEL_END = 4,
	ON_TASK_SCHEDULE = 6,
	ON_IMPLICIT_TASK = 7,
	ON_SYNC_REGION_WAIT = 16,
	ON_MUTEX_RELEASED = 17,
	ON_MUTEX_ACQUIRE = 26,
	ON_MUTEX_ACQUIRED = 27
};
enum { SCOPE_BEGIN = 1, TASK_INITIAL = 1, PARALLEL_LEAGUE = 0x40000000, TASKS_DEEP = 64 };
enum { SYNC_IMPLICIT = 2, SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, SYNC_IMPLICIT_PARALLEL = 9 };
enum { MUTEX_TEST_LOCK = 2, MUTEX_TEST_NEST_LOCK = 4, MUTEX_CRITICAL = 5, MUTEX_ATOMIC = 6, MUTEX_ORDERED = 7 };

union ompt_data {
	uint64_t value;
	void *pointer;
};

typedef void *ompt_lookup(const char *name);

struct ompt_tool {
	int (*initialize)(ompt_lookup *, int device, union ompt_data *);
	void (*finalize)(union ompt_data *);
	union ompt_data data;
};

struct ompt_thread {
	_Alignas(APART) struct team regions[TEAM_DEPTH];
	struct suspended_task {
		const union ompt_data *task;
		struct thread_wait wait;
	} suspended[TASKS_DEEP];
	int region_count, suspended_count;
	const void *wanted;   /* the lock that it has asked for, and not yet got */
	int64_t wanted_since; /* 0 if that was free */
	int held;
	int64_t held_since;
};

static PER_THREAD struct ompt_thread *own;

/* NULL unless the thread is recorded. Like its other record, this is never freed. */
static struct ompt_thread *own_state(void)
{
	if (UNLIKELY(!own) && this_thread) {
		KEEP_ERRNO;
		if ((own = aligned_alloc(APART, sizeof *own)))
			memset(own, 0, sizeof *own);
	}
	return this_thread ? own : NULL;
}

static void parallel_begin(union ompt_data *task, const void *frame, union ompt_data *parallel, unsigned threads,
			   int flags, const void *address)
{
	(void)task, (void)frame;
	parallel->value = 0;
	struct live_thread *thread = threads == 1 || flags & PARALLEL_LEAGUE ? NULL : thread_ready();
	if (!thread || !own_state() || own->region_count == TEAM_DEPTH)
		return;
	struct team *team = &own->regions[own->region_count];
	if (team_fork(thread, team, &(struct team_directive){.address = (uintptr_t)address})) {
		parallel->value = team->ticket;
		own->region_count++;
	}
}

static void parallel_end(union ompt_data *parallel, union ompt_data *task, int flags, const void *address)
{
	(void)task, (void)flags, (void)address;
	if (!own || !own->region_count || parallel->value != own->regions[own->region_count - 1].ticket)
		return;
	team_join(&own->regions[--own->region_count]);
}

static void implicit_task(int endpoint, union ompt_data *parallel, union ompt_data *task, unsigned size, unsigned index,
			  int flags)
{
	(void)task, (void)index;
	if (endpoint == SCOPE_BEGIN && parallel && !(flags & TASK_INITIAL) && parallel->value)
		team_begin(parallel->value, (int)size, parallel->value);
}

/* Older runtimes have one kind for all implicit barriers. The closing one has the region's address, or none. */
static bool is_closing(int kind, team_ticket region, uintptr_t address)
{
	return kind == SYNC_IMPLICIT_PARALLEL ||
	       (kind == SYNC_IMPLICIT && (!address || address == poster_of(region)->directive.address));
}

static void sync_region_wait(int kind, int endpoint, union ompt_data *parallel, union ompt_data *task,
			     const void *address)
{
	(void)task;
	struct live_thread *thread = this_thread;
	team_ticket region = parallel && endpoint == SCOPE_BEGIN ? parallel->value : 0;
	bool for_tasks = kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP;
	if (!thread)
		return;
	if (endpoint != SCOPE_BEGIN) {
		if (thread->call && thread->wait.name == (for_tasks ? NAME_omp_taskwait : NAME_omp_barrier))
			wait_end(thread);
	} else if (region && for_tasks) {
		wait_begin(thread_ready(), NAME_omp_taskwait, (uintptr_t)address, object_pairs((uintptr_t)&any_task));
	} else if (region && is_closing(kind, region, (uintptr_t)address)) {
		team_arrive(region);
	} else if (region) {
		team_barrier(region, (uintptr_t)address);
	}
}

static void task_schedule(union ompt_data *prior, int status, union ompt_data *next)
{
	(void)status;
	if (!next || !own_state())
		return;
	struct suspended_task *top = own->suspended + own->suspended_count;
	if (own->suspended_count && top[-1].task == next) {
		own->suspended_count--;
		if (top[-1].wait.name != NAME_omp_taskwait)
			release_line(thread_ready(), NAME_omp_release, top[-1].wait.site, (uintptr_t)&any_task,
				     clock_ticks());
		task_returns(this_thread, &top[-1].wait);
	} else if (own->suspended_count == TASKS_DEEP) {
		task_interrupts(this_thread, &(struct thread_wait){.parks = false});
	} else if (task_interrupts(this_thread, &top->wait)) {
		top->task = prior;
		own->suspended_count++;
	}
}

/* A failed test, and a nested lock that is set again, ask and never get. So a wait is written only afterwards. */
static void forget_wanted(void)
{
	if (own->wanted)
		crowd_add(own->wanted, -1);
	own->wanted = NULL;
}

static void mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock, const void *address)
{
	(void)hint, (void)implementation, (void)address;
	if (!own_state())
		return;
	forget_wanted();
	own->wanted = (const void *)(uintptr_t)lock;
	bool may_wait = crowd_add(own->wanted, 1) > 0 || kind == MUTEX_ORDERED;
	own->wanted_since = may_wait && kind != MUTEX_TEST_LOCK && kind != MUTEX_TEST_NEST_LOCK ? clock_ticks() : 0;
}

static void mutex_acquired(int kind, uint64_t lock, const void *address)
{
	if (!own_state() || (uintptr_t)own->wanted != lock)
		return;
	struct live_thread *thread = own->wanted_since ? thread_ready() : NULL;
	enum thread_name name = kind == MUTEX_CRITICAL	? NAME_omp_critical
				: kind == MUTEX_ATOMIC	? NAME_omp_atomic
				: kind == MUTEX_ORDERED ? NAME_omp_ordered
							: NAME_omp_set_lock;
	own->held_since = thread ? clock_ticks() : __atomic_load_n(&crowd_of(own->wanted)->acquired, __ATOMIC_RELAXED);
	if (thread) {
		__atomic_store_n(&crowd_of(own->wanted)->acquired, own->held_since, __ATOMIC_RELAXED);
		wait_past(thread, name, (uintptr_t)address, lock, own->wanted_since);
	}
	own->wanted = NULL;
	own->held++;
}

/* We hear of it afterwards, and the next holder may have the lock by now. */
static void mutex_released(int kind, uint64_t lock, const void *address)
{
	(void)kind;
	const void *object = (const void *)(uintptr_t)lock;
	if (!own_state() || !own->held)
		return;
	forget_wanted();
	own->held--;
	if (crowd_add(object, -1) <= 1)
		return;
	int64_t now = clock_ticks(), taken = __atomic_load_n(&crowd_of(object)->acquired, __ATOMIC_RELAXED);
	bool is_taken = taken > own->held_since && now - taken < tiny_ticks;
	release_line(thread_ready(), NAME_omp_release, (uintptr_t)address, lock, is_taken ? LESSER(now, taken) : now);
}

static int initialize(ompt_lookup *lookup, int device, union ompt_data *data)
{
	static const struct {
		enum ompt_event event;
		void *function;
	} callbacks[] = {
		{ON_PARALLEL_BEGIN, parallel_begin}, {ON_PARALLEL_END, parallel_end},
		{ON_IMPLICIT_TASK, implicit_task},   {ON_SYNC_REGION_WAIT, sync_region_wait},
		{ON_TASK_SCHEDULE, task_schedule},   {ON_MUTEX_ACQUIRE, mutex_acquire},
		{ON_MUTEX_ACQUIRED, mutex_acquired}, {ON_MUTEX_RELEASED, mutex_released},
	};
	(void)device, (void)data;
	int (*set_callback)(int, void *) = lookup("ompt_set_callback");
	for (size_t i = 0; set_callback && i < COUNT(callbacks); i++)
		set_callback(callbacks[i].event, callbacks[i].function);
	return set_callback != NULL;
}

static void finalize(union ompt_data *data)
{
	(void)data;
}

static void *real_start_tool;

/* A runtime takes one tool, and the user's own goes first. */
static struct ompt_tool *start_tool(unsigned version, const char *runtime)
{
	static struct ompt_tool tool = {initialize, finalize, {0}};
	struct ompt_tool *theirs = ((typeof(start_tool) *)real_start_tool)(version, runtime);
	runtime_code = module_extent((uintptr_t)real_start_tool);
	return theirs || getenv("OMP_TOOL_LIBRARIES") || !SETTING("FOLDER") ? theirs : &tool;
}

static const struct hook hooks[] = {{"ompt_start_tool", start_tool, &real_start_tool}};
static const char *const marks[] = {"__kmpc_fork_call", NULL};

const struct hook_set ompt_hooks = {HOOK_EXPORTS, marks, hooks, COUNT(hooks)};

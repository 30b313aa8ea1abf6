/* Each thread has a timer on its own CPU time. That never fires while the thread sleeps, and the kernel raises its
 * signal only on the way back to the program, so no system call is cut short. It is disarmed while the program blocks
 * the signal, which would else wait for a ppoll, a sigsuspend or a sigwait to let it in. */
#include "monitor/guest/stacks/sampler.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "monitor/guest/core/notes.h"

enum { STATUS_BYTES = 4096 };

static pid_t sampled_process;
static bool is_on, has_begun;
static int untold_stop; /* the signal that was its cause */
static pthread_mutex_t beginning = PTHREAD_MUTEX_INITIALIZER;

bool sampler_is_on(void)
{
	return __atomic_load_n(&is_on, __ATOMIC_RELAXED);
}

bool sampler_is_here(void)
{
	return getpid() == sampled_process;
}

static struct timespec timespec_of(int64_t nanoseconds)
{
	return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

/* Another thread may be stepping aside meanwhile, and may have passed this timer already. */
static void arm(struct thread_timer *timer)
{
	struct itimerspec setting = {timespec_of(sample_period), timer->left};
	if (!timer->left.tv_sec && !timer->left.tv_nsec)
		setting.it_value = setting.it_interval;
	timer->is_armed = timer_settime(timer->id, 0, &setting, NULL) == 0;
	if (!__atomic_load_n(&is_on, __ATOMIC_SEQ_CST))
		timer_settime(timer->id, 0, &(struct itimerspec){0}, NULL);
}

void sampler_aim(struct thread_timer *timer, int64_t nanoseconds)
{
	timer->left = timespec_of(GREATER(nanoseconds, 1));
	arm(timer);
}

int64_t sampler_phase(const struct stack_walker *walker)
{
	return (int64_t)(hash_with(probe.part, (uint64_t)walker->tid) % (uint64_t)sample_period);
}

/* The kernel looks at a timer only at its ticks, which a brief thread may never meet. So the way to the next sample is
 * carried from thread to thread of a track. */
static void plan_first_sample(struct stack_walker *walker)
{
	struct thread_timer *timer = &walker->timer;
	int64_t way = timer->is_carried ? GREATER(timer->due, -OVERRUN_NANOSECONDS_MAX) : 1 + sampler_phase(walker);
	timer->left = timespec_of(GREATER(way, 1));
	timer->arrears = way > 0 ? 0 : 1 - way / sample_period;
	timer->paid = timer->is_carried ? timer->paid : 0;
	timer->due = way;
	timer->is_carried = timer->has_paused = false;
}

static bool make_timer(struct stack_walker *walker)
{
	struct thread_timer *timer = &walker->timer;
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL, .sigev_value.sival_ptr = walker};
	event._sigev_un._tid = walker->tid;
	clockid_t clock = thread_clock(walker->tid);
	timer->is_armed = false;
	plan_first_sample(walker);
	__atomic_store_n(&timer->exists, timer_create(clock, &event, &timer->id) == 0, __ATOMIC_SEQ_CST);
	return timer->exists;
}

static void delete_timer(struct thread_timer *timer)
{
	if (__atomic_exchange_n(&timer->exists, false, __ATOMIC_SEQ_CST))
		timer_delete(timer->id);
	timer->is_armed = false;
}

void sampler_pause(void)
{
	struct thread_timer *timer = walker_if_any() ? &this_walker->timer : NULL;
	if (!timer || !timer->is_armed || !sampler_is_here())
		return;
	KEEP_ERRNO;
	struct itimerspec before = {0};
	timer->is_armed = false;
	timer->has_paused = true;
	timer->arrears = 0;
	timer_settime(timer->id, 0, &(struct itimerspec){0}, &before);
	timer->left = before.it_value;
}

void sampler_resume(void)
{
	struct thread_timer *timer = this_walker ? &this_walker->timer : NULL;
	KEEP_ERRNO;
	if (timer && timer->exists && !timer->is_armed && sampler_is_on() && sampler_is_here())
		arm(timer);
}

void sampler_check_mask(void)
{
	sigset_t blocked;
	if (pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SAMPLE_SIGNAL))
		sampler_resume();
}

static void stop_timers(void)
{
	for (struct stack_walker *walker = __atomic_load_n(&walkers, __ATOMIC_ACQUIRE); walker; walker = walker->next)
		if (__atomic_load_n(&walker->timer.exists, __ATOMIC_SEQ_CST))
			timer_settime(walker->timer.id, 0, &(struct itimerspec){0}, NULL);
}

static void say_handled(const char *since, int signal)
{
	note("fact samples %s: the program handles %s", since,
	     signal == SIGPROF	   ? "SIGPROF"
	     : signal == SIGVTALRM ? "SIGVTALRM"
				   : "SIGURG");
}

void sampler_stop(int signal)
{
	KEEP_ERRNO;
	if (!sampler_is_here() || !__atomic_exchange_n(&is_on, false, __ATOMIC_SEQ_CST))
		return;
	stop_timers();
	__atomic_store_n(&untold_stop, signal, __ATOMIC_RELAXED);
}

void sampler_tell_stop(void)
{
	KEEP_ERRNO;
	int signal = __atomic_exchange_n(&untold_stop, 0, __ATOMIC_RELAXED);
	if (signal)
		say_handled("stopped", signal);
}

static void release_thread(struct stack_walker *walker)
{
	stack_t stack;
	struct thread_timer *timer = &walker->timer;
	timer->is_carried = timer->is_armed && !timer->has_paused;
	timer->due -= thread_cpu_time(walker->tid);
	delete_timer(timer);
	if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp == walker->side_stack)
		sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

/* A stack of our own spares that of a coroutine, which may have no room for the kernel's frame. */
static void sample_this_thread(void)
{
	struct stack_walker *walker = sampler_is_on() ? walker_get() : NULL;
	if (!walker || (walker->releasing && walker->timer.exists))
		return;
	stack_t stack;
	if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){.ss_sp = walker->side_stack, .ss_size = SIDE_STACK_BYTES}, NULL);
	walker->releasing = release_thread;
	delete_timer(&walker->timer);
	if (!make_timer(walker))
		note("fact samples not of every thread: there is no timer to be had: %m");
	walker->timer.due += thread_cpu_time(walker->tid);
	sampler_check_mask();
	if (!walker->timer.is_armed)
		walker->timer.arrears = 0;
}

/* Until a new thread has first run, glibc blocks all its signals, even the one that no program can. On busy cores that
 * may take a while, and only then does its own mask show. */
static bool blocks_signal(pid_t tid)
{
	enum { GLIBC_SIGNAL = 32, MILLISECONDS_MAX = 100 };
	char path[64];
	snprintf(path, sizeof path, "/proc/self/task/%d/status", tid);
	for (int waited = 0;; waited++) {
		char status[STATUS_BYTES] = "";
		const char *line = read_start(path, status, sizeof status) ? strstr(status, "\nSigBlk:") : NULL;
		uint64_t mask = line ? strtoull(line + strlen("\nSigBlk:"), NULL, 16) : UINT64_MAX;
		bool is_busy = strstr(status, "\nState:\tR") || strstr(status, "\nState:\tD");
		if (!is_busy || !(mask >> (GLIBC_SIGNAL - 1) & 1) || waited == MILLISECONDS_MAX)
			return mask >> (SAMPLE_SIGNAL - 1) & 1;
		syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = SECOND / 1000}, NULL);
	}
}

static void adopt_threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	for (const struct dirent *task; tasks && (task = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
		struct stack_walker *walker = tid > 0 && !blocks_signal(tid) ? walker_adopt(tid) : NULL;
		if (walker && make_timer(walker))
			arm(&walker->timer);
	}
	if (tasks)
		closedir(tasks);
}

/* An older kernel raises the signal in its timer interrupt, also within a system call that is about to sleep. */
static bool kernel_spares_system_calls(void)
{
#ifdef __x86_64__
	enum { FIRST_RELEASE = 511 };
#elif defined __aarch64__
	enum { FIRST_RELEASE = 516 };
#else
	enum { FIRST_RELEASE = INT32_MAX };
#endif
	struct utsname host = {0};
	uname(&host);
	char *minor;
	long major = strtol(host.release, &minor, 10);
	return *minor && major * 100 + strtol(minor + 1, NULL, 10) >= FIRST_RELEASE;
}

static void begin_sampling(void)
{
	if (!SETTING("SAMPLE") && !kernel_spares_system_calls()) {
		note("fact samples none: this kernel may cut a sleep short for one; --sample %d takes that risk",
		     DEFAULT_SAMPLE_RATE);
		return;
	}
	sampled_process = getpid();
	int in_the_way = signals_take();
	if (in_the_way) {
		say_handled("none", in_the_way);
		return;
	}
	__atomic_store_n(&is_on, true, __ATOMIC_SEQ_CST);
	adopt_threads();
}

static void start(void)
{
	const char *rate = SETTING("SAMPLE");
	if (rate)
		sample_period = SECOND / LESSER(GREATER(strtol(rate, NULL, 10), 1), SECOND);
}

static void start_track(struct live_track *track)
{
	if (!this_walker || probe.mode & MODE_SUMMARY)
		return;
	pthread_mutex_lock(&beginning);
	if (!has_begun)
		begin_sampling();
	has_begun = true;
	pthread_mutex_unlock(&beginning);
	sample_this_thread();
	idle_watch(track);
}

/* A library's own threads, such as MPI's for progress, do none of the program's work. */
static void start_thread(const struct thread_birth *birth)
{
	if (!birth->is_inner)
		sample_this_thread();
}

static void read_last_idle(void)
{
	struct stack_walker *walker = this_walker;
	const struct live_track *track = this_track;
	if (sampler_is_on() && walker && track && !track->depth && walker_enter(walker)) {
		idle_read(walker, track, track->boundary, clock_ticks());
		walker_leave(walker);
	}
}

static void end(void)
{
	read_last_idle();
	if (sampler_is_here() && __atomic_exchange_n(&is_on, false, __ATOMIC_SEQ_CST))
		stop_timers();
	sampler_tell_stop();
}

/* A child has no timers. */
static void forked(void)
{
	is_on = has_begun = false;
	untold_stop = 0;
	beginning = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	signals_give_back();
}

const struct source samples_source = {
	"samples",
	HOOK_SETS(&signal_hooks),
	.start = start,
	.track_start = start_track,
	.thread_start = start_thread,
	.thread_end = read_last_idle,
	.usage = pace_note,
	.forked = forked,
	.end = end,
};

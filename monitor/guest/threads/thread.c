/* The threads that are recorded: their lives and names. */
#include "monitor/guest/threads/thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/threads/mutex.h"
#include "monitor/guest/threads/queueing.h"
#include "monitor/guest/threads/team.h"
#include "monitor/guest/threads/waits.h"

/* In tiny times. A thread that lives no longer has hardly queued, and to read that would add a tenth to its life. */
enum { BRIEF_LIFE = 4 };

struct live_thread *all_threads;
PER_THREAD struct live_thread *this_thread;
uint32_t thread_labels;
int64_t tiny_ticks, work_begun;
struct extent monitor_code, runtime_code;

static bool is_recording;
static int threads_made;
/* A thread from before the recording is taken for a library's, like one that was started inside a call. */
static PER_THREAD bool is_programs, is_barred;
static PER_THREAD int64_t creation; /* its ticks */
static PER_THREAD int64_t arrival;  /* the ticks at which it started, while the monitor sets it up; else 0 */

static PER_THREAD int64_t departure; /* those at which it ran out of work, if it was then kept from ending; else 0 */

static int64_t now_or_arrival(void)
{
	return arrival ?: clock_ticks();
}

static void show_pause(struct live_thread *thread, int64_t start)
{
	track_paused(thread->track, start);
	track_publish(thread->track);
}

/* Programs name a thread once it runs, so this is done again at its end. Any thread may. */
static void read_name(const struct live_thread *thread)
{
	char path[64], name[32] = "";
	pid_t tid = __atomic_load_n(&thread->tid, __ATOMIC_RELAXED);
	if (!tid || __atomic_load_n(&thread->is_heir, __ATOMIC_RELAXED))
		return;
	snprintf(path, sizeof path, "/proc/self/task/%d/comm", tid);
	if (!read_start(path, name, sizeof name))
		return;
	name[strcspn(name, "\n")] = 0;
	label_define(thread->name, name);
}

static struct pairs *define(struct live_thread *thread, enum thread_name name)
{
	return &track_line(thread->track, KIND_DEF, now_or_arrival(), thread_labels + name, 0)->pairs;
}

void thread_define_affinity(struct live_thread *thread)
{
	KEEP_ERRNO;
	cpu_set_t cores;
	if (sched_getaffinity(0, sizeof cores, &cores) < 0)
		return;
	int first = 0;
	while (first < CPU_SETSIZE && !CPU_ISSET(first, &cores))
		first++;
	if (thread->cores == CPU_COUNT(&cores) && thread->first_core == first)
		return;
	*define(thread, NAME_affinity) =
		(struct pairs){{KEY_CORES, KEY_CORE}, {thread->cores = CPU_COUNT(&cores), thread->first_core = first}};
}

static struct live_thread *thread_on(struct live_track *track, int index)
{
	struct live_thread *thread = track ? aligned_alloc(APART, sizeof *thread) : NULL;
	if (!thread)
		return NULL;
	*thread = (struct live_thread){track, .first_poster = (unsigned)index * POSTERS, .name = labels_new(1),
				       .tid = (pid_t)syscall(SYS_gettid)};
	track->own_thread = thread;
	read_name(thread);
	*define(thread, NAME_track) =
		(struct pairs){{KEY_KIND, KEY_NAME, KEY_SYNC}, {thread_labels + NAME_thread, thread->name, 1}};
	track_publish(track);
	thread->next = __atomic_load_n(&all_threads, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&all_threads, &thread->next, thread, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	return thread;
}

/* Member by member, since other threads may be reading some. */
static struct live_thread *take_over(struct live_thread *thread)
{
	thread->first_team += thread->teams;
	thread->teams = thread->posters_up = thread->depth = 0;
	thread->run = (typeof(thread->run)){0};
	thread->burst = (typeof(thread->burst)){0};
	thread->in_team = false;
	__atomic_store_n(&thread->is_heir, true, __ATOMIC_RELAXED);
	__atomic_store_n(&thread->tid, (pid_t)syscall(SYS_gettid), __ATOMIC_RELAXED);
	return thread;
}

static struct live_thread *thread_anew(void)
{
	int made = __atomic_fetch_add(&threads_made, 1, __ATOMIC_RELAXED);
	if (made == THREADS_RECORDED)
		TROUBLE("waits between threads are recorded for only %d of a process at a time", THREADS_RECORDED);
	return made < THREADS_RECORDED ? thread_on(track_get(), made) : NULL;
}

static bool may_make(bool for_team)
{
	return __atomic_load_n(&is_recording, __ATOMIC_ACQUIRE) && !is_barred && !(probe.mode & MODE_PAUSED) &&
	       (this_track ? !this_track->depth : for_team || is_programs);
}

bool thread_may_be_ready(void)
{
	return this_thread ? thread_ready() != NULL : may_make(false);
}

struct live_thread *thread_make(bool for_team)
{
	if (!may_make(for_team))
		return NULL;
	KEEP_ERRNO;
	KEEP_FROM_CANCELLING;
	is_barred = true; /* for good, if this fails */
	const struct live_track *track = track_if_any();
	this_thread = track && track->own_thread ? take_over(track->own_thread) : thread_anew();
	is_barred = !this_thread;
	return this_thread;
}

static void start(void)
{
	static const char *const names[] = {
#define THREAD_TEXT(name) #name,
		THREAD_NAMES(THREAD_TEXT)};
	struct clock_reading before = clock_read(), after;
	thread_labels = labels_of(names, COUNT(names));
	monitor_code = module_extent((uintptr_t)start);
	while ((after = clock_read()).nanoseconds - before.nanoseconds < TINY_NANOSECONDS)
		;
	tiny_ticks = (after.ticks - before.ticks) * TINY_NANOSECONDS / (after.nanoseconds - before.nanoseconds);
}

static void show_vacancy(struct live_track *track)
{
	track_make_room(track);
	struct line *line = track_line(track, KIND_CALL, track->succession.ended, thread_labels + NAME_pthread_idle, 0);
	line->dur = GREATER(now_or_arrival() - line->time, 0);
	track_publish(track);
}

/* Only now may other threads ask for tracks: the first must be the one that started the recording. */
static void start_track(struct live_track *track)
{
	if (!track->thread && !(probe.mode & MODE_SUMMARY))
		__atomic_store_n(&is_recording, true, __ATOMIC_RELEASE);
	if (track->succession.ended)
		show_vacancy(track);
}

static void add_to_usage(const char *when)
{
	if (strcmp(when, "start") == 0)
		work_begun = clock_ticks();
	else
		queueing_note();
}

static void start_thread(const struct thread_birth *birth)
{
	is_programs = !birth->is_inner;
	creation = birth->ticks;
	core_mark();
	int64_t start = arrival = clock_ticks();
	struct live_thread *thread = thread_ready();
	arrival = 0;
	if (!thread)
		return;
	__atomic_store_n(&thread->is_unsummed, true, __ATOMIC_RELAXED);
	release_line(thread, NAME_pthread_start, 0, birth->number, start);
	show_pause(thread, start);
}

static void end_thread(void)
{
	KEEP_FROM_CANCELLING;
	int64_t start = clock_ticks();
	if (this_thread)
		__atomic_store_n(&this_thread->is_unsummed, false, __ATOMIC_RELAXED);
	if (!is_programs || start - creation < BRIEF_LIFE * tiny_ticks)
		return;
	queueing_add_own();
	if (!this_thread || !thread_ready())
		return;
	int64_t rest = rest_start(this_thread, start);
	if (rest < start)
		departure = rest;
	else
		show_pause(this_thread, start);
}

static void end_own(struct live_thread *thread)
{
	bool is_of_pool = thread->call && thread->wait.parks;
	team_unpark(thread);
	wait_end(thread);
	if (!is_of_pool && thread_ready())
		release_line(thread, NAME_pthread_exit, 0, (uintptr_t)pthread_self(), departure ?: clock_ticks());
	this_thread = NULL;
	read_name(thread);
	__atomic_store_n(&thread->tid, 0, __ATOMIC_RELAXED);
}

static void end_track(struct live_track *track)
{
	is_barred = true;
	if (this_thread)
		end_own(this_thread);
	if (track->own_thread)
		track->succession.ended = departure ?: clock_ticks();
}

static void end(void)
{
	for (const struct live_thread *each = __atomic_load_n(&all_threads, __ATOMIC_ACQUIRE); each; each = each->next)
		read_name(each);
}

static void forked(void)
{
	is_recording = false;
	all_threads = this_thread = NULL;
	threads_made = mutex_taker = 0;
	queueing_forget();
}

const struct source threads_source = {"threads",
				      HOOK_SETS(&gomp_hooks, &ompt_hooks, &pthread_hooks, &futex_hooks),
				      .thread_create = pthreads_begin_creation,
				      .thread_created = pthreads_end_creation,
				      .thread_start = start_thread,
				      .thread_end = end_thread,
				      .usage = add_to_usage,
				      .start = start,
				      .track_start = start_track,
				      .track_end = end_track,
				      .forked = forked,
				      .end = end};

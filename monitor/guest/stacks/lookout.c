/* It looks once a second, and makes no system call for a thread that has passed a call since. It starts only in a
 * process that has other threads anyway, since a second one makes the C library take its locks. */
#include "monitor/guest/stacks/lookout.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/notes.h"
#include "monitor/part/standstill.h"

enum {
	IDLE_NANOSECONDS = 2 * 1000 * 1000, /* of CPU time between two looks */
	INNER_THREADS_MAX = 64,
	STRANGER_NOTES_MAX = 100,
	LINKS_OF_ONE_TASK = 3,
	CLOSE_RANGE_IN_OWN_TABLE = 2,
};

/* A thread as it was at the latest look. */
struct watched_thread {
	struct watched_thread *next;
	struct live_track *track;
	const struct stack_walker *walker;
	int64_t boundary, cpu_time, ticks;
};

static struct lookout {
	pthread_mutex_t lock; /* while it is held, no watched thread ends */
	struct watched_thread *threads;
	pid_t inner[INNER_THREADS_MAX];
	int inner_count, strangers, stranger_notes;
	bool is_started, has_ended;
	pthread_t thread;
	sem_t dismissal;
} lookout = {PTHREAD_MUTEX_INITIALIZER, .strangers = NONE};

static uint32_t blocked_label;
static char drop_folder[PATH_MAX];

static void withdraw(struct line *line)
{
	if (line->name)
		__atomic_store_n(&line->name, 0, __ATOMIC_RELEASE);
}

static void show_blocked(struct line *line, const struct watched_thread *thread, int64_t cpu_time)
{
	struct blockage blockage = {0};
	bool is_blocked = blockage_read(thread->walker->tid, &blockage);
	uint32_t path = is_blocked ? blockage_path(thread->walker, &blockage, cpu_time) : 0;
	if (path && line->name && line->site == (SITE_IS_PATH | path))
		return;
	withdraw(line);
	if (!path)
		return;
	blocked_label = blocked_label ?: label_of("blocked");
	line_start(line, KIND_DEF, thread->ticks, 0, SITE_IS_PATH | path);
	if (blockage.is_parked)
		pairs_add(&line->pairs, KEY_PARKED, 1);
	__atomic_store_n(&line->name, blocked_label, __ATOMIC_RELEASE);
}

/* Whether the innermost call is one of MPI or PVM. */
static bool awaits_nodes(const struct live_track *track, int depth)
{
	const struct line *line = depth ? __atomic_load_n(&track->calls[depth - 1].line, __ATOMIC_RELAXED) : NULL;
	return line && __atomic_load_n(&line->tag, __ATOMIC_RELAXED) != LINE_MAY_OUTLIVE;
}

/* True if it has been in one such call since the last look. */
static bool look_at(struct watched_thread *thread, int64_t now)
{
	struct line *line = &thread->track->live->blocked;
	int64_t boundary = __atomic_load_n(&thread->track->boundary, __ATOMIC_RELAXED);
	int depth = __atomic_load_n(&thread->track->depth, __ATOMIC_RELAXED);
	bool stays = boundary == thread->boundary;
	int64_t cpu_time = depth || !stays ? 0 : thread_cpu_time(thread->walker->tid);
	if (!cpu_time || probe.mode & MODE_PAUSED ||
	    (thread->cpu_time && cpu_time - thread->cpu_time > IDLE_NANOSECONDS))
		withdraw(line);
	else if (cpu_time != thread->cpu_time)
		show_blocked(line, thread, cpu_time);
	*thread = (struct watched_thread){thread->next, thread->track, thread->walker, boundary, cpu_time, now};
	return stays && awaits_nodes(thread->track, depth);
}

static bool is_known(pid_t tid)
{
	bool found = false;
	for (const struct watched_thread *thread = lookout.threads; thread; thread = thread->next)
		found |= thread->walker->tid == tid;
	for (int i = 0; i < lookout.inner_count; i++)
		found |= lookout.inner[i] == tid;
	return found;
}

/* Notes must not grow with the run, and the last must not be a 0 that is never taken back. */
static void note_strangers(void)
{
	if (lookout.strangers && lookout.stranger_notes >= STRANGER_NOTES_MAX)
		return;
	int count = strangers_count(is_known);
	if (count == lookout.strangers)
		return;
	note("about strangers %d", lookout.strangers = count);
	lookout.stranger_notes++;
}

/* Gives the number for STANDSTILL_FILE. */
static uint64_t look(void)
{
	uint64_t place = 0;
	int64_t now = clock_ticks();
	for (struct watched_thread *thread = lookout.threads; thread; thread = thread->next)
		place += look_at(thread, now) ? (uint64_t)thread->boundary : 0;
	if (place && lookout_counts_strangers)
		note_strangers();
	return place;
}

static bool tell_record(const char *drop, uint64_t place)
{
	int fd = file_open(drop, STANDSTILL_FILE, O_WRONLY);
	if (fd < 0)
		return false;
	bool written = write(fd, &place, sizeof place) == sizeof place;
	count_known_bytes(true, sizeof place);
	return close(fd) == 0 && written;
}

static bool is_dismissed(void)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec++;
	return sem_timedwait(&lookout.dismissal, &until) == 0 || __atomic_load_n(&lookout.has_ended, __ATOMIC_RELAXED);
}

/* A program may close descriptors that it has not opened, or count on getting the lowest. */
static void *keep_watch(void *unused)
{
	pthread_setname_np(pthread_self(), "aims-lookout");
#ifdef SYS_close_range
	syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_IN_OWN_TABLE);
#endif
	for (uint64_t told = 0; !is_dismissed();) {
		pthread_mutex_lock(&lookout.lock);
		uint64_t place = look();
		pthread_mutex_unlock(&lookout.lock);
		if (lookout_tells_standstill && place != told && tell_record(drop_folder, place))
			told = place;
	}
	return unused;
}

static void begin_watch(void)
{
	if (lookout.is_started || !lookout.threads)
		return;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before); /* which the new thread inherits */
	sem_init(&lookout.dismissal, 0, 0);
	lookout.is_started = pthread_create(&lookout.thread, NULL, keep_watch, NULL) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void start(void)
{
	snprintf(drop_folder, sizeof drop_folder, "%s", SETTING("DROP") ?: "/dev/null");
}

static void start_track(struct live_track *track)
{
	struct watched_thread *thread = this_walker && !(probe.mode & MODE_SUMMARY) ? malloc(sizeof *thread) : NULL;
	struct stat tasks;
	if (!thread)
		return;
	pthread_mutex_lock(&lookout.lock);
	*thread = (struct watched_thread){lookout.threads, track, this_walker, .boundary = NONE};
	lookout.threads = thread;
	if (!lookout.is_started && stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > LINKS_OF_ONE_TASK)
		begin_watch();
	pthread_mutex_unlock(&lookout.lock);
}

static void start_thread(const struct thread_birth *birth)
{
	pthread_mutex_lock(&lookout.lock);
	if (birth->is_inner && lookout.inner_count < INNER_THREADS_MAX)
		lookout.inner[lookout.inner_count++] = (pid_t)syscall(SYS_gettid);
	begin_watch();
	pthread_mutex_unlock(&lookout.lock);
}

/* A process ends with its last thread, which must be one of the program's. So the lookout goes with the last track, and
 * does not come back. */
static void end_track(struct live_track *track)
{
	pthread_mutex_lock(&lookout.lock);
	struct watched_thread **place = &lookout.threads, *thread;
	while ((thread = *place) && thread->track != track)
		place = &thread->next;
	*place = thread ? thread->next : NULL;
	withdraw(&track->live->blocked);
	bool is_last = lookout.is_started && !lookout.threads &&
		       !__atomic_exchange_n(&lookout.has_ended, true, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&lookout.lock);
	free(thread);
	if (!is_last)
		return;
	int state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	sem_post(&lookout.dismissal);
	pthread_join(lookout.thread, NULL);
	pthread_setcancelstate(state, NULL);
}

static void end(void)
{
	__atomic_store_n(&lookout.has_ended, true, __ATOMIC_RELAXED);
}

static void forked(void)
{
	lookout = (struct lookout){PTHREAD_MUTEX_INITIALIZER, .strangers = NONE};
	blocked_label = 0;
	lookout_tells_standstill = false;
}

const struct source lookout_source = {"samples",
				      .start = start,
				      .track_start = start_track,
				      .track_end = end_track,
				      .thread_start = start_thread,
				      .forked = forked,
				      .end = end};

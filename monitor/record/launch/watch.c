#include "monitor/record/launch/watch.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "monitor/part/clock.h"
#include "monitor/part/segment.h"
#include "monitor/record/launch/environment.h"

enum { WATCHERS_MAX = 512, STACK_BYTES = 256 << 10, NAP_MICROSECONDS = 1000, NAPS_MAX = 1000 };

static const struct folders *folders;
static const struct job *job;
static uint64_t clock_key;
static _Atomic int watchers;
static int notices = -1, folder_watch;

static bool start_thread(void *(*run)(void *), int fd)
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	bool started = pthread_create(&thread, &attributes, run, (void *)(intptr_t)fd) == 0;
	pthread_attr_destroy(&attributes);
	return started;
}

/* The process takes the lock before it writes its first note. */
static void *await_death(void *notes)
{
	int fd = (int)(intptr_t)notes;
	for (int naps = 0; naps < NAPS_MAX && lseek(fd, 0, SEEK_END) == 0; naps++)
		usleep(NAP_MICROSECONDS);
	if (flock(fd, LOCK_SH) == 0)
		notes_add_life(fd, clock_key, job->signalled ? LIFE_ENDED_WITH_JOB : LIFE_ENDED);
	close(fd);
	watchers--;
	return NULL;
}

static void watch_part(const char *name)
{
	char path[PATH_MAX];
	if (!ends_with(name, ".notes") || watchers == WATCHERS_MAX)
		return;
	snprintf(path, sizeof path, "%s/%s", folders->local, name);
	int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	if (fd < 0)
		return;
	watchers++;
	if (start_thread(await_death, fd))
		return;
	watchers--;
	close(fd);
}

static void watch_room(const char *name)
{
	static bool is_said;
	bool is_gap = ends_with(name, "." SEGMENT_ENDING) && strchr(name, '-');
	if (is_said || !(is_gap || starts_with(name, THINNED_START)) || launcher_rank() > 0)
		return;
	is_said = true;
	say("%s: from now on, totals for the whole run and events for some windows of it",
	    getenv("AIMSFS_MAX_SIZE") ? "the recording has reached --max-size, or filled TMPDIR"
				      : "the recording has reached a tenth of the room in TMPDIR (see --max-size)");
}

static void *await_parts(void *fd)
{
	_Alignas(struct inotify_event) char room[4096];
	for (ssize_t got; (got = read((int)(intptr_t)fd, room, sizeof room)) > 0;)
		for (const char *at = room; at < room + got;) {
			const struct inotify_event *notice = (const void *)at;
			if (notice->len) {
				watch_part(notice->name);
				watch_room(notice->name);
			}
			at += sizeof *notice + notice->len;
		}
	return NULL;
}

/* Signals are for the main thread. */
void watch_start(const struct folders *watched, const struct job *of)
{
	folders = watched;
	job = of;
	clock_key = clock_start();
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	notices = inotify_init1(IN_CLOEXEC);
	if (notices >= 0 && (folder_watch = inotify_add_watch(notices, folders->local, IN_CREATE)) >= 0)
		start_thread(await_parts, notices);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The kernel takes some 10 ms to let go of a watch. It may do so during the gathering, or else our exit would wait. */
void watch_settle(void)
{
	if (notices >= 0)
		inotify_rm_watch(notices, folder_watch);
	for (int naps = 0; naps < NAPS_MAX && watchers > folders_writers(folders); naps++)
		usleep(NAP_MICROSECONDS);
	folder_note_living(folders->local);
}

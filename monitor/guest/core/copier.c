#include "monitor/guest/core/copier.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/probe.h"
#include "monitor/part/copies.h"

enum { CLOSE_RANGE_IN_OWN_TABLE = 2 };

static struct copier copier;
static char drop_folder[PATH_MAX], own_folder[PATH_MAX];
static bool has_siblings; /* with one `record` for each rank, each rank has a folder */
static _Atomic bool is_started, is_copier;
static pthread_t thread;
static sem_t alarm_bell;

/* A program may close descriptors that it has not opened, or count on getting the lowest. */
static void take_own_descriptors(void)
{
#ifdef SYS_close_range
	syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_IN_OWN_TABLE);
#endif
}

static bool is_sibling(const char *folder)
{
	char link[PATH_MAX + sizeof DROP_LINK + 1], target[PATH_MAX] = "";
	snprintf(link, sizeof link, "%s/" DROP_LINK, folder);
	return readlink(link, target, sizeof target - 1) > 0 && strcmp(target, drop_folder) == 0;
}

/* Visits this host's other folders of the job. False if one of them comes before ours. */
static bool each_sibling(void (*visit)(struct copier *, const char *folder))
{
	char path[PATH_MAX];
	size_t length = (size_t)(basename(own_folder) - own_folder);
	snprintf(path, sizeof path, "%.*s", (int)length, own_folder);
	DIR *listing = has_siblings ? opendir(path) : NULL;
	bool is_first = true;
	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		snprintf(path + length, sizeof path - length, "%s", entry->d_name);
		if (!starts_with(entry->d_name, "aimsfs-") || strcmp(path, own_folder) == 0 || !is_sibling(path))
			continue;
		is_first &= strcmp(own_folder, path) < 0;
		if (visit)
			visit(&copier, path);
	}
	if (listing)
		closedir(listing);
	return is_first;
}

static bool wins_the_role(int lock)
{
	if (!each_sibling(NULL) || flock(lock, LOCK_EX | LOCK_NB) < 0)
		return false;
	return is_copier || copier_enrol(&copier, own_folder);
}

/* What it reads and writes is not the program's unseen I/O. */
static void own_up_to_bytes(int64_t counted[2])
{
	char text[256] = "";
	const char *written = read_start("/proc/thread-self/io", text, sizeof text) ? strstr(text, "wchar: ") : NULL;
	if (!written)
		return;
	int64_t bytes[] = {strtoll(text + strlen("rchar: "), NULL, 10) + (int64_t)strlen(text),
			   strtoll(written + strlen("wchar: "), NULL, 10)};
	for (int way = 0; way < 2; way++) {
		count_known_bytes(way, bytes[way] - counted[way]);
		counted[way] = bytes[way];
	}
}

static void pause_for(int64_t nanoseconds)
{
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	nanoseconds += until.tv_nsec;
	until = (struct timespec){until.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
	sem_timedwait(&alarm_bell, &until);
}

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "aims-copier");
	take_own_descriptors();
	int64_t counted[2] = {0};
	int lock = open(own_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (; lock >= 0 && !copier.stops; pause_for(copier_pause(&copier))) {
		is_copier = wins_the_role(lock);
		if (!is_copier)
			continue;
		if (copier_is_asked(&copier)) {
			each_sibling(copier_answer);
			copier_answer(&copier, own_folder);
		}
		own_up_to_bytes(counted);
	}
	if (lock >= 0)
		close(lock);
	return unused;
}

/* A process ends with its last thread, which must be one of the program's. */
static void end_with_starter(void *starter)
{
	if ((uintptr_t)starter != (uintptr_t)getpid())
		return;
	copier_stop();
	pthread_join(thread, NULL);
}

void copier_start(const char *drop)
{
	pthread_key_t key;
	if (!drop || !files_exist() || access(drop, W_OK) < 0 || atomic_exchange(&is_started, true))
		return;
	snprintf(drop_folder, sizeof drop_folder, "%s", drop);
	snprintf(own_folder, sizeof own_folder, "%s", files_folder());
	has_siblings = SETTING("PER_RANK");
	copier.drop = drop_folder;
	copier.clock = probe.clock;
	sem_init(&alarm_bell, 0, 0);
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if (pthread_key_create(&key, end_with_starter) == 0 && pthread_create(&thread, NULL, serve, NULL) == 0)
		pthread_setspecific(key, (void *)(uintptr_t)getpid());
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void copier_stop(void)
{
	if (!is_started || copier.stops)
		return;
	copier.stops = true;
	sem_post(&alarm_bell);
	if (!is_copier)
		return;
	each_sibling(copier_leave);
	copier_leave(&copier, own_folder);
}

void copier_forget(void)
{
	if (is_started)
		memset(&copier, 0, sizeof copier);
	is_started = is_copier = false;
}

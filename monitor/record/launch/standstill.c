#include "monitor/record/launch/standstill.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/base/buffer.h"
#include "monitor/base/install.h"
#include "monitor/base/io.h"
#include "monitor/part/presence.h"
#include "monitor/part/standstill.h"

#define PROVED "Deadlock: "

enum {
	LAST_LINES = 4, /* a call's own, and those that it has started */
	FIRST_LOOK_SECONDS = 3,
	LATEST_FIRST_LOOK_SECONDS = 600,
	SECONDS_TO_ONE_OF_LOOKING = 100,
};

static struct standstill_watch {
	const struct folders *folders;
	const char *output, *program;
	struct buffer environment; /* of char * */
	pthread_mutex_t lock;
	pid_t child;
	bool has_stopped;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The number of the thread's lines if it is in a call of MPI or PVM, else 0. NONE if there is no such thread. */
static int64_t place_of_thread(int folder, const char *notes, int thread)
{
	char name[NAME_MAX + 1];
	snprintf(name, sizeof name, "%.*s%d.live", (int)(strlen(notes) - strlen("notes")), notes, thread);
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NONE;
	uint64_t head[2] = {0}; /* the ordinal and the count */
	struct line lines[LAST_LINES];
	size_t count = read_fully(fd, head, sizeof head, 0) ? LESSER(head[1], LAST_LINES) : 0;
	bool was_read = read_fully(fd, lines, count * sizeof *lines,
				   offsetof(struct live, lines) + (head[1] - count) * sizeof *lines);
	close(fd);
	for (size_t i = 0; was_read && i < count; i++)
		if (lines[i].kind == KIND_CALL && lines[i].dur == LINE_OPEN && lines[i].tag != LINE_MAY_OUTLIVE)
			return (int64_t)((head[0] + head[1] + (uint64_t)lines[i].time) % INT64_MAX);
	return 0;
}

static uint64_t place_of_process(int folder, const char *notes)
{
	uint64_t sum = 0;
	for (int64_t place, thread = 0; (place = place_of_thread(folder, notes, (int)thread)) != NONE; thread++)
		sum += (uint64_t)place;
	return sum;
}

/* Once the watch has stopped, the folder may be deleted, and must get no new file. */
static uint64_t place_of_first_rank(void)
{
	pthread_mutex_lock(&watch.lock);
	char *path = watch.has_stopped ? NULL : path_in(watch.folders->drop, STANDSTILL_FILE);
	int fd = path ? open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600) : -1;
	pthread_mutex_unlock(&watch.lock);
	uint64_t place = 0;
	bool was_read = fd >= 0 && read_fully(fd, &place, sizeof place, 0);
	if (fd >= 0)
		close(fd);
	free(path);
	return was_read ? place : 0;
}

/* It stays the same while all processes here stay in their calls. 0 if one is at work or stopped. */
static uint64_t place_of_host(void)
{
	DIR *listing = opendir(watch.folders->local);
	uint64_t sum = 0;
	bool all_wait = true;
	for (struct dirent *entry; all_wait && listing && (entry = readdir(listing));) {
		enum presence presence =
			ends_with(entry->d_name, ".notes") ? presence_of(dirfd(listing), entry->d_name) : PRESENCE_GONE;
		uint64_t place = presence == PRESENCE_RUNNING ? place_of_process(dirfd(listing), entry->d_name) : 0;
		all_wait = place || presence == PRESENCE_GONE;
		sum += place;
	}
	if (listing)
		closedir(listing);
	return !all_wait ? 0 : sum ?: place_of_first_rank();
}

/* The reader is no part of the job, and gets no monitor. */
static void choose_environment(void)
{
	for (char **entry = environ; *entry; entry++)
		if (!starts_with(*entry, "LD_PRELOAD=") && !starts_with(*entry, "AIMSFS_"))
			*BUFFER_PUSH(&watch.environment, char *) = *entry;
	BUFFER_PUSH(&watch.environment, char *);
}

static bool start_reader(int output)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	char *command[] = {"aimsfs", "cat", watch.folders->drop, "now", NULL};
	pthread_mutex_lock(&watch.lock);
	if (watch.has_stopped ||
	    posix_spawn(&watch.child, watch.program, &actions, NULL, command, BUFFER_ITEMS(&watch.environment, char *)))
		watch.child = 0;
	bool started = watch.child;
	pthread_mutex_unlock(&watch.lock);
	posix_spawn_file_actions_destroy(&actions);
	return started;
}

/* With the lock held. Gives the CPU seconds that it took. */
static double end_reader(void)
{
	struct rusage usage = {0};
	if (watch.child && kill(watch.child, SIGKILL) == 0)
		wait4(watch.child, NULL, 0, &usage);
	watch.child = 0;
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/* The second line of `now`, to be freed; or NULL. */
static char *read_verdict(void)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return NULL;
	bool started = start_reader(ends[1]);
	close(ends[1]);
	FILE *text = started ? fdopen(ends[0], "r") : NULL;
	char *line = NULL;
	size_t room = 0;
	for (int lines = 0; text && lines < 2; lines++)
		if (getline(&line, &room, text) <= 0 && line)
			*line = 0;
	if (text)
		fclose(text);
	else
		close(ends[0]);
	return line;
}

/* True if there is no more to watch for. */
static bool look_deeper(uint64_t place, double *spent)
{
	char *verdict = read_verdict();
	bool proved = verdict && starts_with(verdict, PROVED) && place_of_host() == place;
	pthread_mutex_lock(&watch.lock);
	*spent += end_reader();
	if (proved && !watch.has_stopped)
		fprintf(stderr, "%s: %.*s The job is left running; `aimsfs cat %s now` has its stacks.\n",
			program_invocation_short_name, (int)strcspn(verdict, "\n"), verdict, watch.output);
	bool is_over = proved || watch.has_stopped;
	pthread_mutex_unlock(&watch.lock);
	free(verdict);
	return is_over;
}

/* This host may wait for a healthy node on another. So the looks grow rarer as a standstill lasts, come later once one
 * has ended by itself, and take no more than a hundredth of a core. */
static void *keep_watch(void *unused)
{
	uint64_t before = 0;
	int64_t still = 0, first = FIRST_LOOK_SECONDS, due = first;
	double spent = -1;
	for (int64_t seconds = 1;; seconds++) {
		sleep(1);
		uint64_t place = place_of_host();
		if (!place || place != before) {
			due = first = LESSER(GREATER(first, 2 * still), LATEST_FIRST_LOOK_SECONDS);
			still = 0;
		} else if (++still >= due && spent * SECONDS_TO_ONE_OF_LOOKING <= (double)seconds) {
			if (look_deeper(place, &spent))
				return unused;
			due = 2 * still;
		}
		before = place;
	}
}

/* Signals are for the main thread. */
void standstill_watch(const struct folders *folders, const char *output)
{
	watch.folders = folders;
	watch.output = output;
	watch.program = installed("bin/aimsfs");
	choose_environment();
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	pthread_t thread;
	if (pthread_create(&thread, NULL, keep_watch, NULL) == 0)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void standstill_stop(void)
{
	pthread_mutex_lock(&watch.lock);
	watch.has_stopped = true;
	end_reader();
	pthread_mutex_unlock(&watch.lock);
}

#include "monitor/base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/base/buffer.h"
#include "monitor/base/word.h"

enum { OPEN_FOLDERS = 8 };

/* The path is in the environment, where `pkill -f aimsfs` does not find it. Without a watcher the work goes on. */
static void start_watcher(struct temporary *temporary)
{
	static char script[] = "trap '' HUP INT QUIT TERM USR1 USR2; read -r _; command -p rm -rf -- \"$TEMPORARY\"*";
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	if (posix_spawn(&temporary->watcher, "/bin/sh", &actions, &attributes, (char *[]){"sh", "-c", script, NULL},
			(char *[]){(char *)word_format("TEMPORARY=%s", temporary->path)->text, NULL}) != 0)
		temporary->watcher = 0;
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	temporary->pipe = ends[1];
}

static void forget(struct temporary *temporary)
{
	int error = errno;
	if (temporary->watcher) {
		kill(temporary->watcher, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(temporary->watcher, NULL, 0));
	}
	if (temporary->pipe >= 0)
		close(temporary->pipe);
	free(temporary->path);
	temporary->path = NULL;
	errno = error;
}

void temporary_name(struct temporary *temporary, const char *prefix)
{
	uint64_t salt = (uint64_t)getpid();
	(void)!getrandom(&salt, sizeof salt, 0);
	struct buffer path = {0};
	buffer_print(&path, "%s%012" PRIx64, prefix, salt &= 0xffffffffffff);
	*temporary = (struct temporary){.path = must_alloc(path.data), .digits = (int64_t)salt, .pipe = -1};
	start_watcher(temporary);
}

int temporary_folder(struct temporary *temporary, const char *prefix)
{
	temporary_name(temporary, prefix);
	if (mkdir(temporary->path, 0700) == 0)
		return 0;
	forget(temporary);
	return -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

void temporary_remove(struct temporary *temporary)
{
	if (!temporary->path)
		return;
	nftw(temporary->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	forget(temporary);
}

const char *scratch_parent(void)
{
	const char *folder = getenv("TMPDIR");
	return folder && *folder ? folder : "/tmp";
}

int scratch_file(void)
{
	const char *folder = scratch_parent();
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (fd >= 0)
		return fd;
	/* NFS and Lustre have no files without a name. */
	struct temporary file;
	temporary_name(&file, word_format("%s/aimsfs-", folder)->text);
	fd = open(file.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		fault("cannot make a temporary file in %s: %m; set TMPDIR to a folder with room", folder);
	temporary_remove(&file);
	return fd;
}

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs/commands/command.h"
#include "fs/mount/chatter.h"
#include "fs/mount/mounts.h"

static const char help[] = "usage: aimsfs umount [-l] DIR...\n"
			   "Ends a mount, and with it its server and temporary files.\n\n";

static const struct option_row options[] = {
	{'l', "lazy", NULL, "free DIR now even if it is in use; the server ends with its last reader"},
	{0},
};

/* Only this helper can unmount for a user who is not root. */
static int run_fusermount(char *folder, bool lazy)
{
	char *arguments[] = {"fusermount3", lazy ? "-uz" : "-u", folder, NULL};
	struct chatter chatter;
	if (chatter_begin(&chatter) < 0)
		return -1;
	pid_t helper;
	int status = 0, error = posix_spawnp(&helper, arguments[0], NULL, NULL, arguments, environ);
	if (!error)
		waitpid(helper, &status, 0);
	chatter_end(&chatter);
	if (error)
		return fault("cannot run fusermount3: %s; the package fuse3 has it", strerror(error));
	if (status && strstr(fault_text(), strerror(EBUSY)))
		return fault("it is busy; leave the folder and close its files, or give --lazy");
	return status ? -1 : 0;
}

static int unmount(const char *given, bool lazy)
{
	char *folder = mounts_resolve(given);
	if (!folder)
		return fault("%m");
	int result = mounts_has(folder) ? run_fusermount(folder, lazy) : fault("no trace is mounted there");
	free(folder);
	return result;
}

int umount_command(int argc, char **argv)
{
	bool lazy = false;
	while (command_option(argc, argv, options, help) != -1)
		lazy = true;
	if (optind == argc)
		return command_misused(argv[0], "a folder is needed");
	int status = 0;
	for (int i = optind; i < argc; i++)
		if (unmount(argv[i], lazy) < 0) {
			fault_wrap("cannot unmount %s: %s", argv[i], fault_text());
			status = command_failed();
		}
	return status;
}

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "fs/commands/command.h"
#include "fs/mount/fuse.h"
#include "fs/mount/mounts.h"
#include "monitor/base/io.h"

static const char help[] =
	"usage: aimsfs mount [-f] [-o OPTIONS] TRACE... DIR\n"
	"Serves a trace or an OTF2 archive as files in the empty folder DIR, and returns once they are\n"
	"readable. Several traces get a folder each, and files that compare them. Start with\n"
	"DIR/README, and end with `aimsfs umount DIR`.\n\n";

static const struct option_row options[] = {
	{'f', "foreground", NULL, "stay in front until the folder is unmounted, or Ctrl-C"},
	{'o', "options", "OPTIONS", "for FUSE, such as allow_other"},
	{0},
};

static int check_fuse(const char *trace)
{
	const char *obstacle = NULL;
	if (!HAVE_FUSE)
		obstacle = "this aimsfs was built without FUSE (install libfuse3-dev and fuse3, then make it again)";
	else if (access("/dev/fuse", R_OK | W_OK) < 0)
		obstacle = errno == ENOENT ? "/dev/fuse is missing" : "you may not open /dev/fuse";
	return obstacle ? fault("cannot mount: %s; `aimsfs cat %s profile` works without it", obstacle, trace) : 0;
}

static int check_folder(const char *given, const char *folder)
{
	if (!folder)
		return fault("cannot mount on %s: %m%s", given, errno == ENOENT ? "; make the folder first" : "");
	if (mounts_has(folder))
		return fault("cannot mount on %s: it is busy with another trace; `aimsfs umount %s` frees it", given,
			     given);
	int empty = folder_is_empty(given);
	if (empty < 0)
		return fault("cannot mount on %s: %m", given);
	return empty ? 0 : fault("cannot mount on %s: it is not empty, and its files would be hidden", given);
}

/* The server leaves the working directory. */
static void anchor_scratch_folder(void)
{
	const char *given = getenv("TMPDIR");
	char *folder = given ? realpath(given, NULL) : NULL;
	if (folder)
		setenv("TMPDIR", folder, true);
	free(folder);
}

static int mount_traces(char **paths, int count, struct mount *mount)
{
	struct tree_series *series = series_open(paths, count);
	if (!series)
		return -1;
	struct name_space *first = series_latest(series);
	command_report_damage(first);
	series_release(first);
	anchor_scratch_folder();
	mount->source = paths[0];
	int result = HAVE_FUSE ? serve(series, mount) : -1;
	series_close(series);
	return result;
}

int mount_command(int argc, char **argv)
{
	struct mount mount = {0};
	for (int letter; (letter = command_option(argc, argv, options, help)) != -1;)
		if (letter == 'f')
			mount.foreground = true;
		else
			mount.options = mount.options ? word_format("%s,%s", mount.options, optarg)->text : optarg;
	if (argc - optind < 2)
		return command_misused(argv[0], "a trace and a folder are needed");
	char *folder = mounts_resolve(argv[argc - 1]);
	mount.folder = folder;
	bool failed = check_folder(argv[argc - 1], folder) < 0 || check_fuse(argv[optind]) < 0 ||
		      mount_traces(argv + optind, argc - 1 - optind, &mount) < 0;
	free(folder);
	return failed ? command_failed() : 0;
}

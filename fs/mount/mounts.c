#include "fs/mount/mounts.h"

#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fs/mount/fuse.h"

char *mounts_resolve(const char *folder)
{
	/* With a slash at the end, realpath would look inside. */
	size_t length = strlen(folder);
	while (length > 1 && folder[length - 1] == '/')
		length--;
	char *bare = must_alloc(strndup(folder, length)), *resolved = realpath(bare, NULL);
	int error = errno;
	free(bare);
	errno = error;
	return resolved;
}

bool mounts_has(const char *resolved)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	if (!table)
		return false;
	bool ours = false;
	char line[8 * PATH_MAX];
	for (struct mntent mount; getmntent_r(table, &mount, line, sizeof line);)
		if (strcmp(mount.mnt_dir, resolved) == 0)
			ours = strcmp(mount.mnt_type, MOUNT_TYPE) == 0;
	endmntent(table);
	return ours;
}

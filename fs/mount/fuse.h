/* This folder is the edge to the kernel, and the only place where a failure becomes an errno.
 *
 * Serves a series of trees through the kernel. fuse.c is the only file that knows FUSE. */
#pragma once

#include "fs/tree/series.h"

#define MOUNT_TYPE "fuse.aimsfs"

struct mount {
	const char *source;  /* as the table of mounts shows it */
	const char *folder;  /* absolute */
	const char *options; /* of mount.fuse3(8), joined by commas; may be NULL */
	bool foreground;
};

/* Returns when the folder is unmounted. Unless in the foreground, that is in a child: the caller's own process exits
 * with status 0 once the folder is readable. -1 with a fault. */
int serve(struct tree_series *, const struct mount *);

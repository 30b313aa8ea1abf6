/* A new file that takes its name only when it is whole, and never destroys the one that had the name. Until then nobody
 * else can read it, and a kill leaves nothing of it. It is as private as privacy.h asks, and as the earlier file. */
#pragma once

#include "monitor/base/temporary.h"

struct output {
	int fd;
	char *path;
	struct temporary folder; /* for the draft, on a file system that has no files without a name */
};

/* Each returns -1 with a fault. output_keep and output_drop close the file. */
int output_open(struct output *, const char *path);
int output_keep(struct output *);
void output_drop(struct output *);

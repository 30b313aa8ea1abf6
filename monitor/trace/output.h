/* A new file that takes its name only when it is whole, and never destroys the one that had the name. */
#pragma once

struct output {
	int fd;
	char *path, *draft;
};

/* Each returns -1 with a fault. output_keep and output_drop close the file. */
int output_open(struct output *, const char *path);
int output_keep(struct output *);
void output_drop(struct output *);

/* Brings the copy of a folder of parts up to date while their processes run, and writes only what has changed. A reader
 * of the copy finds each line once, as it does in the original. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mirroring {
	DIR *parts;
	int copy; /* a folder */
	/* Zeroed at first, and kept from one call to the next: a file that has not changed costs the copy nothing. */
	uint64_t *signatures;
	size_t signature_count;
	bool (*goes_on)(const struct mirroring *); /* asked often */
	void *context;
	char *room; /* mirror_parts' own */
};

/* False if the copy is not up to date. */
bool mirror_parts(struct mirroring *);

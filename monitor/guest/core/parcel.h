/* A part on its way to another host, in pieces. */
#pragma once

#include "monitor/guest/core/files.h"

enum { PARCEL_BYTES = 256 << 10 };

struct parcel {
	char name[FILE_NAME_BYTES];
	int64_t offset, length;
	char bytes[PARCEL_BYTES];
};

static inline size_t parcel_size(const struct parcel *parcel)
{
	return offsetof(struct parcel, bytes) + (size_t)parcel->length;
}

/* Hands over this process's part as it stands. It stops at the first that `take` refuses. */
bool parcels_each(struct parcel *room, bool (*take)(const struct parcel *, void *), void *context);

/* Likewise one file of any part. */
bool parcels_of_file(const char *folder, const char *name, struct parcel *room,
		     bool (*take)(const struct parcel *, void *), void *context);

/* Writes a parcel into the folder. */
bool parcel_store(const struct parcel *, void *folder);

/* Copies this process's part into the folder; or deletes such a copy, whole or not. */
bool part_store(struct parcel *room, const char *folder);
void part_unstore(const char *folder);

/* For a process whose folder will not be gathered: from now on an exit or a deadly signal copies its part to `drop`,
 * if it can see that folder, and so does a reader's request. */
void part_insure(const char *drop);

/* Makes that copy now, if the part is insured. */
void part_rescue(void);

/* The bytes of a tape's page. They never leave the process.
 *
 * Programs loop, so a page's records differ in little but their times, keys and sizes. All the rest is a record's form.
 * Each record is the number of its form, then the form itself if that is new, and then what varies. */
#pragma once

#include <stddef.h>

#include "filters/replay/engine/record.h"

/* Room for one record. A little of what it leaves unused may be written, and read. */
enum { PACKED_MAX = 2 * sizeof(struct record) };

/* Leaves out the void records, and counts the others in `*count`. Returns the end of the bytes. */
char *page_pack(char *bytes, const struct record *, size_t *count);

/* `activities` has a new number for each. It and the sieve may be NULL. Returns the end of the records. */
struct record *page_unpack(struct record *, const char *bytes, const char *end, const uint32_t *activities,
			   const struct sieve *);

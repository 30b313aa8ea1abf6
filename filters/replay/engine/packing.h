/* The bytes of a tape's page. They never leave the process.
 *
 * A record's body is each word's difference from the page's last record of the same sort. Its header is the sort, and
 * the length of each word in four bits. The headers follow all bodies, so that a reader need not wait for one to find
 * the next. */
#pragma once

#include <stddef.h>

#include "filters/replay/engine/record.h"

enum { PACKED_SLACK = sizeof(struct record) }; /* bytes past the end that packing may write, and unpacking may read */

struct packed_header {
	uint8_t sort, lengths[RECORD_WORDS / 2];
};

enum { PACKED_MAX = sizeof(struct packed_header) + sizeof(struct record) };

struct tape_code {
	/* Leaves out the void records. Returns the end of the bodies, and counts the headers in `*count`. */
	uint8_t *(*pack)(uint8_t *bodies, struct packed_header *, const struct record *, size_t *count);
	void (*unpack)(struct record *to, const uint8_t *bodies, const struct packed_header *, size_t count);
};

/* All that this processor can run, from the quickest to the plainest, and then NULL. They give the same bytes. */
const struct tape_code *const *packing_codes(void);

/* The bytes of a tape's page. They never leave the process.
 *
 * A record is its type, the length of each word in four bits, and each word's difference from the page's last record of
 * that type. */
#pragma once

#include <stddef.h>

#include "filters/replay/engine/record.h"

enum {
	PACKED_MAX = 1 + RECORD_WORDS / 2 + sizeof(struct record),
	PACKED_SLACK = 16, /* bytes past the end that packing may write, and unpacking may read */
};

struct tape_code {
	/* Leaves out the void records. Returns the end of the bytes, and counts the others in `*count`. */
	uint8_t *(*pack)(uint8_t *to, const struct record *, size_t *count);
	void (*unpack)(struct record *to, const uint8_t *bytes, size_t count);
};

/* They give the same bytes. The latter uses vector instructions, if the processor has them. */
extern const struct tape_code packing_plain;
const struct tape_code *packing_quickest(void);

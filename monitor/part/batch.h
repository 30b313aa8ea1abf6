/* A live file's lines, packed for the part's chunks. This runs inside the user's job, so it is made to be quick rather
 * than tight: the gatherer codes the trace itself.
 *
 * All of a line but its times and values is its form, and so is which times it has. Programs loop, so the form is
 * expected to be the one that came after the previous line's last time. The payload is the lengths of its first two
 * parts, as u32s, and then:
 *
 *	times	the gaps and durations
 *	turns	for each line whose form was not expected, its row and the form's number, as u16s
 *	rest	the changed words of each new form, and the steps of values
 */
#pragma once

#include "monitor/part/part.h"
#include "monitor/trace/format/chunk.h"

enum { PACKER_SLOT_BITS = 12 };

struct line_form {
	_Alignas(64) struct line line; /* with the latest values. Its duration is LINE_OPEN or 0. */
	struct line_form *successor;
	uint32_t number;
	uint8_t shape, value_count;
};

/* Zeroed is ready. */
struct packer {
	struct buffer bytes;
	int64_t time;
	bool is_tight; /* room is worth more than time */
	uint16_t slots[1 << PACKER_SLOT_BITS];
};

/* Appends the lines to `out` as one chunk. None is given a time before the line that came before it. */
bool batch_pack(struct packer *, const struct line *lines, size_t count, struct buffer *out);

/* A chunk's lines, as columns. Zeroed is ready, and it can be opened again and again. */
struct batch {
	size_t count, form_count;
	struct line_form *forms;
	uint16_t *form_of;     /* never 0 */
	int64_t *times, *durs; /* in order, and not negative: a line that is open has that from its form */
	int64_t (*values)[EVENT_VALUES];
	int64_t reach; /* the latest end */
	struct line line;
	struct buffer bytes, columns;
};

/* False, and it has no lines, if the chunk is damaged. */
bool batch_open(struct batch *, int fd, const struct chunk *);

/* Good until the next is asked for. */
const struct line *batch_line(struct batch *, size_t row);

void batch_free(struct batch *);

/* The column code of a chunk of events: one thread's rows, in time order. aims(5) gives the bytes.
 *
 * What rows have in common (kind, name, communicator, site, path, attribute keys) is a form, stored once a chunk.
 * Each other field is a column, coded against the previous row of the same form.
 * A time counts from the row before, so samples and counts lie apart: who wants only those need not read the others.
 */
#pragma once

#include "monitor/base/map.h"
#include "monitor/base/varint.h"
#include "monitor/trace/event/rows.h"
#include "monitor/trace/format/bits.h"
#include "monitor/trace/format/chunk.h"

enum chunk_column { COLUMN_FORM, COLUMN_PEER, COLUMN_TAG, COLUMN_BYTES, COLUMN_VALUES, COLUMNS };

#define KINDS_APART (KIND_BIT(KIND_SAMPLE) | KIND_BIT(KIND_COUNT))

/* A form's flags. */
enum {
	FORM_FROM_EDGE = 1, /* the time counts from the latest end so far, not from the previous row's time */
	FORM_GAP = 2,
	FORM_DUR = 4,
	FORM_PEER = 8,
	FORM_TAG = 16,
	FORM_BYTES = 32,
	FORM_PATH = 64,
	/* Its times and values have columns of their own, and its time counts from the last such row. */
	FORM_APART = 128,
	FORM_VALUES = 256, /* a decoder's own */
	FORM_TIMES = FORM_FROM_EDGE | FORM_GAP | FORM_DUR,
	FORM_NUMBERS = FORM_PEER | FORM_TAG | FORM_BYTES | FORM_VALUES,
};

struct encoder {
	struct chunk chunk; /* the one being filled */
	struct map forms;
	struct buffer columns[COLUMNS];
	struct bits_out times;
	struct encoder_apart {
		struct buffer values;
		struct bits_out times;
		int64_t since_first; /* the latest such row's time */
	} apart;
	size_t label_bytes;	     /* what the forms take, with their texts: so for a reader too */
	struct form_state *expected; /* for the next row, or NULL */
	uint32_t previous_form, depth;
	uint32_t rows_with_room; /* the columns need not grow before this many rows */
	bool failed;
};

void encoder_init(struct encoder *, uint32_t node, uint32_t thread);

/* The event must not be earlier than the one before it. Seal before CHUNK_ROWS_MAX rows. */
void encoder_add(struct encoder *, const struct event *);

/* Zeroed is ready. Encoders may take turns with one. */
struct row_scratch {
	struct buffer states, sums;
};

/* As encoder_add for each of the rows, none of which is an `enter` or a `leave`, or has attributes that overflow. It
 * stops early once `label_bytes` is past the most, and tells how many it took: 0 only without memory. The sums are of
 * those, and last until the scratch is used again. */
size_t encoder_add_rows(struct encoder *, const struct event_rows *, size_t label_bytes_max, struct row_scratch *,
			struct row_sums *);
void row_scratch_free(struct row_scratch *);

/* The memory that the rows so far hold. */
size_t encoder_bytes(const struct encoder *);

/* Appends the rows as one framed chunk to `out`, describes it in `sealed`, and starts the next chunk of the thread.
 * False if memory ran out since the last seal. */
bool encoder_seal(struct encoder *, struct buffer *out, struct chunk *sealed);

/* One that goes on by itself from the same rows. */
struct encoder encoder_copy(const struct encoder *);

/* Gives the memory back. A sealed encoder can go on afterwards. */
void encoder_release(struct encoder *);

struct form {
	struct event event; /* the form's latest row */
	unsigned flags;
	uint8_t gap_width, dur_width;
	bool unwanted;
};

/* Zeroed is ready. It can be opened again and again. */
struct decoder {
	uint32_t unlabelled; /* a caller may set KIND_BITs whose rows it will not choose, which spares their labels */
	struct buffer payload;
	struct buffer forms; /* of struct form; a caller may change their labels before the first row */
	struct input columns[COLUMNS];
	struct bits_in times;
	uint32_t rows_left;
	uint32_t short_forms; /* how many forms have a number of one byte */
	uint32_t rows_spared; /* so many at the end are not wanted */
	int64_t time, edge, last, reach;
	bool failed;		   /* a row made no sense, and ended the chunk */
	bool only_apart;	   /* no other rows are wanted */
	bool ends_steady[COLUMNS]; /* the column goes on with zeros past its `end` */
	struct decoder_apart {
		struct input values;
		struct bits_in times;
		int64_t time;
	} apart;
};

/* Reads a chunk of events from a file. False if it is damaged. */
bool decoder_open(struct decoder *, int fd, const struct chunk *);

/* Before the first row: passes over those of other KIND_BITs, and those whose form `wants` refuses. It may be NULL. */
void decoder_choose(struct decoder *, uint32_t kinds, bool (*wants)(const struct event *form));

/* Likewise: leaves the times unread, so that all rows lie at the chunk's start. */
void decoder_drop_times(struct decoder *);

/* The next row, good until the next call, or NULL. */
const struct event *decoder_next(struct decoder *);

/* For a caller that takes turns among more decoders than the processor's cache holds. When a turn ends, it notes the
 * next row's form; and shortly before the next turn, it fetches what that row will need. */
static inline const void *decoder_next_form(const struct decoder *decoder)
{
	const struct input *column = &decoder->columns[COLUMN_FORM];
	size_t offset = column->at < column->end ? *column->at * sizeof(struct form) : 0;
	return decoder->forms.data + (offset < decoder->forms.length ? offset : 0);
}

ALWAYS_INLINE void decoder_fetch(const struct decoder *decoder)
{
#pragma GCC unroll 5
	for (int i = 0; i < COLUMNS; i++)
		__builtin_prefetch(decoder->columns[i].at);
	__builtin_prefetch(decoder->times.bytes + decoder->times.at / 8);
}

/* Frees the forms and bytes that no row to come needs. It takes the row that decoder_next has just given, and returns
 * where that lies now. */
const struct event *decoder_trim(struct decoder *, const struct event *latest);

void decoder_free(struct decoder *);

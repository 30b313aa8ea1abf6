/* A stream: the call paths and samples of one thread after another, as a part holds them.
 *
 * A record is a byte for its kind, then its fields as varints. A path is a frame and the path of its caller. Paths are
 * numbered for the whole process, so a record or a line may use one that another stream of the part defines.
 */
#pragma once

#include <string.h>

#include "monitor/base/decimal.h"
#include "monitor/base/varint.h"
#include "monitor/base/word.h"

/* The fields of each. TIME is the step from the stream's previous time, which is 0 after RECORD_THREAD. */
enum record_kind {
	RECORD_THREAD,	  /* PERIOD: what follows is of another thread, with so many nanoseconds to a sample */
	RECORD_TRACK,	  /* THREAD: the number of that thread's track */
	RECORD_PATH,	  /* PATH PARENT IMAGE OFFSET */
	RECORD_CALLS,	  /* PATH: calls are made from it */
	RECORD_CODE,	  /* CODE LENGTH, then so many bytes: a Python function's name, a NUL, and its file */
	RECORD_FAULTS,	  /* COUNT: the next sample has caught its thread in the kernel, after so many page faults */
	RECORD_IN_REGION, /* the next sample lies in a region that has lines */
	RECORD_REPEAT,	  /* COUNT: the next sample is the sum of so many in the latest gap */
	RECORD_GAP,	  /* FROM UNTIL: the samples between these ticks have become sums */
	RECORD_SAMPLE,	  /* TIME PERIODS PATH IMAGE OFFSET: the running frame, and the path of its caller */
	RECORD_INSIDE,	  /* TIME PERIODS NAME SITE-IS-PATH SITE: a sample inside a call */
	RECORD_IDLE,	  /* TIME PERIODS TICKS: time off the processor, in the ticks from then on */
	RECORD_MEMORY,	  /* TIME RESIDENT SHARED AVAILABLE ALLOWED: bytes; the last two may be 0 */
	RECORD_KINDS
};

enum {
	RECORD_FIELDS = 5,
	RECORD_TEXT_MAX = 1024,
	RECORD_BYTES_MAX = 64 + RECORD_TEXT_MAX,
	RECENT_BYTES = (32 << 10) - 16,
	PROCESS_PATHS_MAX = 1 << 18,
	PATH_CUT = 1, /* stands for callers that are not known. It has no record. */
	WALK_FRAMES_MAX = 256,
	IDLE_SAMPLES_MAX = 1000,
};

static const uint8_t record_field_counts[RECORD_KINDS] = {1, 1, 4, 1, 2, 1, 0, 1, 2, 5, 5, 3, 5};

static inline int record_is_timed(enum record_kind kind)
{
	return kind >= RECORD_SAMPLE;
}

static inline bool record_is_sample(enum record_kind kind)
{
	return record_is_timed(kind) && kind != RECORD_MEMORY;
}

struct stream_record {
	enum record_kind kind;
	uint64_t fields[RECORD_FIELDS]; /* a TIME is in ticks, and no step */
	const char *text;		/* of RECORD_CODE; good until the next record */
};

/* How many samples it gives. */
static inline uint64_t record_samples(const struct stream_record *record)
{
	return record->kind == RECORD_IDLE ? LESSER(record->fields[1], IDLE_SAMPLES_MAX) : 1;
}

/* `out` must have room for RECORD_BYTES_MAX. `time` is the stream's, and moves on. */
static inline void record_put(struct buffer *out, const struct stream_record *record, int64_t *time)
{
	const uint64_t *fields = record->fields;
	bool is_timed = record_is_timed(record->kind);
	varint_put_in_room(out, record->kind);
	for (int i = 0; i < record_field_counts[record->kind]; i++)
		varint_put_in_room(out, !i && is_timed ? difference_code((int64_t)*fields, *time) : fields[i]);
	*time = is_timed ? (int64_t)*fields : record->kind == RECORD_THREAD ? 0 : *time;
	if (record->kind == RECORD_CODE && record->text) {
		memcpy(out->data + out->length, record->text, fields[1]);
		out->length += fields[1];
	}
}

/* The reverse. False, with `time` as it was, if the record is cut short or damaged. */
static inline bool record_get(struct input *in, struct stream_record *record, int64_t *time)
{
	uint64_t kind = varint_get(in);
	if (kind >= RECORD_KINDS)
		return false;
	record->kind = (enum record_kind)kind;
	for (int i = 0; i < record_field_counts[kind]; i++)
		record->fields[i] = varint_get(in);
	if (kind == RECORD_CODE)
		record->text = (const char *)input_take(in, record->fields[1]).at;
	if (in->overrun || (kind == RECORD_THREAD && record->fields[0] - 1 >= SECOND))
		return false;
	if (kind == RECORD_THREAD)
		*time = 0;
	if (record_is_timed(record->kind))
		record->fields[0] = (uint64_t)(*time = difference_apply(record->fields[0], *time));
	return true;
}

/* The stream's latest records, which the process has mapped. */
struct recent {
	uint64_t before; /* bytes before these. If the file of the earlier ones has fewer, these are of no use. */
	uint64_t length;
	uint8_t bytes[RECENT_BYTES];
};

/* A frame is an image and an offset. An image is an executable or a library, numbered by an `image` note, and the
 * offset is the address in its file of a byte of the instruction. For Python the offset is a code and a line. */
enum { IMAGE_UNKNOWN, IMAGE_PYTHON, FIRST_IMAGE, IMAGES_MAX = 4096, OFFSET_BITS = 48, PYTHON_LINE_BITS = 24 };

/* With this bit in its offset, a frame is the start of a parallel region's body. It only gives its caller a line. */
#define FRAME_IS_BODY (1ULL << (OFFSET_BITS - 1))

static inline uint64_t frame_make(uint64_t image, uint64_t offset)
{
	return image << OFFSET_BITS | offset;
}

static inline unsigned frame_image(uint64_t frame)
{
	return (unsigned)(frame >> OFFSET_BITS);
}

static inline uint64_t frame_offset(uint64_t frame)
{
	return frame & ((1ULL << OFFSET_BITS) - 1);
}

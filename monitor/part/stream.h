/* A stream: the call paths and samples of one thread after another, as a part holds them.
 *
 * A record is a byte for its kind, then its fields as varints. A path is a frame and the path of its caller. Paths are
 * numbered for the whole process, so a record or a line may use one that another stream of the part defines.
 */
#pragma once

#include <stdint.h>

/* The fields of each. TIME is the step from the stream's previous time, which is 0 after RECORD_THREAD. */
enum record_kind {
	RECORD_THREAD, /* PERIOD: what follows is of another thread, with so many nanoseconds to a sample */
	RECORD_TRACK,  /* THREAD: the number of that thread's track */
	RECORD_PATH,   /* PATH PARENT IMAGE OFFSET */
	RECORD_CALLS,  /* PATH: calls are made from it */
	RECORD_CODE,   /* CODE LENGTH, then so many bytes: a Python function's name, a NUL, and its file */
	RECORD_FAULTS, /* COUNT: the next sample has caught its thread in the kernel, after so many page faults */
	RECORD_SAMPLE, /* TIME PERIODS PATH IMAGE OFFSET: the running frame, and the path of its caller */
	RECORD_INSIDE, /* TIME PERIODS NAME SITE-IS-PATH SITE: a sample inside a call */
	RECORD_IDLE,   /* TIME PERIODS TICKS: time off the processor, in the ticks from then on */
	RECORD_MEMORY, /* TIME RESIDENT SHARED AVAILABLE ALLOWED: bytes; the last two may be 0 */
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
};

static const uint8_t record_field_counts[RECORD_KINDS] = {1, 1, 4, 1, 2, 1, 5, 5, 3, 5};

static inline int record_is_timed(enum record_kind kind)
{
	return kind >= RECORD_SAMPLE;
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

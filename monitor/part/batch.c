#include "monitor/part/batch.h"

#include <endian.h>
#include <string.h>

enum {
	LENGTH_BITS = 3,
	LENGTH_MASK = 7,
	NEW_LABELS = 0x40,
	NEW_NUMBERS = 0x80,
	PACKED_LINE_MAX = 128, /* with room for the last store of eight bytes */
};

static inline unsigned length_of(uint64_t number)
{
	return number ? (71 - (unsigned)__builtin_clzll(number)) / 8 : 0;
}

static inline char *put(char *out, uint64_t number, unsigned length)
{
	number = htole64(number);
	memcpy(out, &number, sizeof number);
	return out + length;
}

static inline uint64_t get(const char **in, unsigned length)
{
	uint64_t number;
	memcpy(&number, *in, sizeof number);
	*in += length;
	return length < 8 ? le64toh(number) & ((1ULL << 8 * length) - 1) : le64toh(number);
}

static inline char *put_if_new(char *out, void *before, const void *now, size_t size)
{
	if (memcmp(before, now, size) == 0)
		return out;
	memcpy(before, now, size);
	return (char *)memcpy(out, now, size) + size;
}

static inline char *put_line(char *out, struct line *slots, const struct line *line, uint64_t gap)
{
	unsigned slot = (line->site + ((uint64_t)line->name << 32) + (line->kind << 24)) * 0x9e3779b97f4a7c15 >> 56;
	struct line *before = &slots[slot];
	uint64_t dur = (uint64_t)GREATER(line->dur - LINE_OPEN, 0);
	unsigned gap_length = length_of(gap) & LENGTH_MASK, dur_length = length_of(dur) & LENGTH_MASK;
	char *head = out, *labels = put(put(out + 2, gap, gap_length), dur, dur_length);
	char *numbers = put_if_new(labels, LINE_LABELS(before), LINE_LABELS(line), LINE_LABEL_BYTES);
	out = put_if_new(numbers, LINE_NUMBERS(before), LINE_NUMBERS(line), LINE_NUMBER_BYTES);
	head[0] = (char)slot;
	head[1] = (char)(gap_length | dur_length << LENGTH_BITS | (numbers > labels ? NEW_LABELS : 0) |
			 (out > numbers ? NEW_NUMBERS : 0));
	for (int i = 0; i < EVENT_VALUES && line->pairs.keys[i]; i++) {
		uint64_t step = (uint64_t)line->pairs.values[i] - (uint64_t)before->pairs.values[i];
		before->pairs.values[i] = line->pairs.values[i];
		*out = (char)length_of(step);
		out = put(out + 1, step, (unsigned)*out);
	}
	return out;
}

bool batch_pack(struct batch *batch, const struct line *lines, size_t count, struct buffer *packed)
{
	char *start = buffer_room(&batch->bytes, count * PACKED_LINE_MAX), *out = start;
	if (!start)
		return false;
	memset(batch->slots, 0, sizeof batch->slots);
	int64_t time = GREATER(batch->time, lines->time), reach = time;
	struct chunk chunk = {
		.type = CHUNK_LINES, .rows = (uint32_t)count, .first = time, .is_hasty = !batch->is_tight};
	for (const struct line *line = lines; line < lines + count; line++) {
		int64_t gap = GREATER(line->time - time, 0);
		time += gap;
		reach = GREATER(reach, time + GREATER(line->dur, 0));
		out = put_line(out, batch->slots, line, (uint64_t)gap);
	}
	chunk.last = batch->time = time;
	chunk.reach = reach;
	return chunk_pack(packed, &chunk, start, (size_t)(out - start));
}

bool batch_open(struct batch *batch, int fd, const struct chunk *chunk)
{
	memset(batch->slots, 0, sizeof batch->slots);
	batch->time = chunk->first;
	batch->at = 0;
	return chunk_read(fd, chunk, &batch->bytes) && buffer_room(&batch->bytes, PACKED_LINE_MAX);
}

const struct line *batch_next(struct batch *batch)
{
	if (batch->at >= batch->bytes.length)
		return NULL;
	const char *in = batch->bytes.data + batch->at;
	struct line *line = &batch->slots[(uint8_t)*in++];
	unsigned head = (uint8_t)*in++;
	line->time = batch->time += (int64_t)get(&in, head & LENGTH_MASK);
	line->dur = (int64_t)get(&in, head >> LENGTH_BITS & LENGTH_MASK) + LINE_OPEN;
	if (head & NEW_LABELS) {
		memcpy(LINE_LABELS(line), in, LINE_LABEL_BYTES);
		in += LINE_LABEL_BYTES;
	}
	if (head & NEW_NUMBERS) {
		memcpy(LINE_NUMBERS(line), in, LINE_NUMBER_BYTES);
		in += LINE_NUMBER_BYTES;
	}
	for (int i = 0; i < EVENT_VALUES && line->pairs.keys[i]; i++) {
		unsigned length = (uint8_t)*in++;
		line->pairs.values[i] = (int64_t)((uint64_t)line->pairs.values[i] + get(&in, LESSER(length, 8)));
	}
	batch->at = (size_t)(in - batch->bytes.data);
	return line;
}

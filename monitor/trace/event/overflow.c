#include "monitor/trace/event/overflow.h"

#include <pthread.h>
#include <stdatomic.h>

#include "monitor/base/map.h"
#include "monitor/base/paged.h"

enum { WORD_BYTES_ALLOWED = 1 << 20, WORD_OVERHEAD = 100, CELL_BYTES = 64, CELLS_HELD = 1 << 13 };

struct kept_text {
	uint64_t key;
	int64_t offset;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct paged cells = {.item_size = CELL_BYTES, .held = CELLS_HELD, .fd = -1};
static struct map keys = MAP_OF(struct kept_text);
static int64_t next_offset = CELL_BYTES; /* 0 is no offset */

/* The stacks of samples recur, and are as many as the program's paths. */
const struct word *overflow_try_word(enum kind kind, const char *text, size_t length)
{
	static atomic_size_t spent;
	if (kind == KIND_SAMPLE)
		return word_intern(text, length);
	const struct word *word = word_find(text, length);
	if (word || spent >= WORD_BYTES_ALLOWED)
		return word;
	spent += length + WORD_OVERHEAD;
	return word_intern(text, length);
}

static int64_t append(const char *text, size_t length)
{
	int64_t offset = next_offset;
	for (size_t done = 0; done < length; done += CELL_BYTES, next_offset += CELL_BYTES)
		memcpy(paged_at(&cells, (uint64_t)next_offset / CELL_BYTES), text + done,
		       LESSER(length - done, CELL_BYTES));
	return offset;
}

int64_t overflow_keep(uint64_t key, const char *text, size_t length)
{
	pthread_mutex_lock(&lock);
	struct kept_text unkeyed = {0}, *kept = key ? map_get(&keys, &key) : &unkeyed;
	int64_t offset = kept->offset = kept->offset ?: append(text, length);
	pthread_mutex_unlock(&lock);
	return offset;
}

void overflow_assign(struct event *event, int64_t offset, size_t length)
{
	event->attrs = word_intern(&(char){VALUE_MARK}, 1);
	event->value_count = 0;
	event->values[OVERFLOW_OFFSET] = offset;
	event->values[OVERFLOW_LENGTH] = (int64_t)length;
}

const char *overflow_text(const int64_t *values)
{
	static _Thread_local char text[WORD_MAX + 1];
	static _Thread_local int64_t latest;
	if (latest == values[OVERFLOW_OFFSET])
		return text;
	latest = values[OVERFLOW_OFFSET];
	size_t length = (size_t)values[OVERFLOW_LENGTH];
	pthread_mutex_lock(&lock);
	for (size_t done = 0, step; done < length; done += step) {
		uint64_t at = (uint64_t)latest + done;
		step = LESSER(length - done, CELL_BYTES - at % CELL_BYTES);
		memcpy(text + done, (const char *)paged_read(&cells, at / CELL_BYTES) + at % CELL_BYTES, step);
	}
	pthread_mutex_unlock(&lock);
	text[length] = 0;
	return text;
}

int overflow_status(void)
{
	pthread_mutex_lock(&lock);
	int result = paged_status(&cells);
	pthread_mutex_unlock(&lock);
	return result;
}

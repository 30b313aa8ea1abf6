#include "monitor/trace/event/pattern.h"

/* Shorter numbers are too few to matter, and longer ones may not fit in a value. */
enum { DIGITS_MIN = 3, DIGITS_MAX = 18, ESCAPE_LENGTH = 4 };

struct digits {
	size_t start, length;
};

static struct digits next_digits(const char *text, size_t length, size_t at)
{
	while (at < length && (text[at] < '1' || text[at] > '9'))
		at += text[at] == '\\' ? ESCAPE_LENGTH : 1;
	struct digits digits = {at, 0};
	for (; at < length && text[at] >= '0' && text[at] <= '9' && digits.length < DIGITS_MAX; at++)
		digits.length++;
	return digits;
}

/* Keeps the `most` longest in their order, and returns how many there are. `chosen` has room for one more. */
static unsigned choose(const char *text, size_t length, unsigned most, struct digits *chosen)
{
	unsigned count = 0;
	for (struct digits found = {0}; (found = next_digits(text, length, found.start + found.length)).length;) {
		if (found.length < DIGITS_MIN)
			continue;
		chosen[count++] = found;
		if (count <= most)
			continue;
		unsigned shortest = 0;
		for (unsigned i = 1; i < count; i++)
			shortest = chosen[i].length < chosen[shortest].length ? i : shortest;
		memmove(chosen + shortest, chosen + shortest + 1, (--count - shortest) * sizeof *chosen);
	}
	return count;
}

char *pattern_make(char *to, const char *text, size_t length, unsigned most, int64_t *values, uint16_t *count)
{
	struct digits chosen[EVENT_VALUES + 1];
	unsigned found = choose(text, length, most, chosen);
	size_t at = 0;
	for (unsigned i = 0; i < found; i++) {
		to = (char *)memmove(to, text + at, chosen[i].start - at) + (chosen[i].start - at);
		values[i] = 0;
		for (at = chosen[i].start; at < chosen[i].start + chosen[i].length; at++)
			values[i] = values[i] * 10 + (text[at] - '0');
		*to++ = VALUE_MARK;
	}
	*count += found;
	return (char *)memmove(to, text + at, length - at) + (length - at);
}

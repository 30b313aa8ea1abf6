#include "monitor/trace/event/ident.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "monitor/trace/event/pattern.h"

/* From the lowest bit: a one, the numbers, and the pattern's index. Two numbers share the room of one. */
enum { NUMBERS_MAX = 2, NUMBER_BITS = 48, HALF_BITS = NUMBER_BITS / 2, PATTERNS_MAX = 1 << (63 - NUMBER_BITS) };
enum { TEXT_MAX = IDENT_ROOM / 4 - 1 };

_Static_assert(sizeof(uintptr_t) == sizeof(uint64_t), "an identifier is 64 bits");

static struct pattern {
	const struct word *word;
	unsigned marks;
} patterns[PATTERNS_MAX];

/* 0 if there is no room left, and then for good: so a text never has two identifiers. */
static uint64_t index_of(const struct word *word, unsigned marks)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static unsigned count;
	if (!word->pattern) {
		pthread_mutex_lock(&lock);
		if (!word->pattern && count + 1 < PATTERNS_MAX) {
			patterns[++count] = (struct pattern){word, marks};
			atomic_store(&((struct word *)word)->pattern, count);
		}
		pthread_mutex_unlock(&lock);
	}
	return word->pattern;
}

/* NULL if the text has no long numbers, or they do not fit. */
static const struct ident *numbered(const char *text, size_t length, unsigned most)
{
	char pattern[TEXT_MAX];
	int64_t values[NUMBERS_MAX] = {0};
	uint16_t marks = 0;
	const char *end = pattern_make(pattern, text, length, most, values, &marks);
	if (!marks || (values[0] | values[1]) >> (NUMBER_BITS / marks))
		return NULL;
	uint64_t index = index_of(word_intern(pattern, (size_t)(end - pattern)), marks);
	uint64_t bits = index << NUMBER_BITS | (uint64_t)values[1] << HALF_BITS | (uint64_t)values[0];
	return index ? (const struct ident *)(uintptr_t)(bits << 1 | 1) : NULL;
}

const struct ident *ident_intern(const char *text, size_t length)
{
	length = length ? strnlen(text, length) : 0;
	const struct ident *ident = NULL;
	size_t letters = 0;
	while (letters < length && (text[letters] < '1' || text[letters] > '9'))
		letters++;
	if (letters < length && length <= TEXT_MAX && !memchr(text, VALUE_MARK, length))
		ident = numbered(text, length, NUMBERS_MAX) ?: numbered(text, length, 1);
	return ident ?: (const struct ident *)word_intern(text, length);
}

const struct ident *ident_of(const char *text)
{
	return text ? ident_intern(text, strlen(text)) : NULL;
}

const struct ident *ident_of_token(const char *token, size_t length)
{
	if (length == 1 && token[0] == '-')
		return NULL;
	if (!memchr(token, '\\', length))
		return ident_intern(token, length);
	char *text = allocate(length, 1);
	const struct ident *ident = ident_intern(text, token_unescape(text, token, length));
	free(text);
	return ident;
}

const struct ident *ident_of_word(const struct word *word)
{
	return word ? ident_intern(word->text, word->length) : NULL;
}

const char *ident_text(const struct ident *ident, char room[IDENT_ROOM])
{
	if (ident_is_plain(ident))
		return word_text(ident_plain_word(ident));
	uint64_t bits = (uintptr_t)ident >> 1;
	const struct pattern *pattern = &patterns[bits >> NUMBER_BITS];
	uint64_t mask = (1ULL << NUMBER_BITS / pattern->marks) - 1;
	const int64_t values[NUMBERS_MAX] = {(int64_t)(bits & mask), (int64_t)(bits >> HALF_BITS & mask)};
	*pattern_fill(room, pattern->word->text, values, LESSER(pattern->marks, NUMBERS_MAX)) = 0;
	return room;
}

const char *ident_token(const struct ident *ident, char room[IDENT_ROOM])
{
	if (ident_is_plain(ident))
		return word_token(ident_plain_word(ident));
	char text[IDENT_ROOM];
	room[token_escape(room, text, strlen(ident_text(ident, text)), "")] = 0;
	return room;
}

const struct word *ident_word(const struct ident *ident)
{
	char room[IDENT_ROOM];
	return ident_is_plain(ident) ? ident_plain_word(ident) : word_of(ident_text(ident, room));
}

int ident_compare(const struct ident *a, const struct ident *b)
{
	char rooms[2][IDENT_ROOM];
	return a == b ? 0 : strcmp(a ? ident_text(a, rooms[0]) : "", b ? ident_text(b, rooms[1]) : "");
}

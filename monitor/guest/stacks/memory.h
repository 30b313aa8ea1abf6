/* Reads memory that may not be there, also in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { MEMORY_PAGES = 8 };

/* What is known to be readable. Pages may go, so keep it for one walk only. Zeroed knows nothing. */
struct memory {
	uintptr_t low, size;
	uintptr_t pages[MEMORY_PAGES];
	bool is_confined; /* nothing else counts as readable */
};

/* Asks the kernel about each page that is not known. */
bool memory_probe(struct memory *, uintptr_t address, size_t length);

static inline bool memory_has(struct memory *memory, uintptr_t address, size_t length)
{
	uintptr_t at = address - memory->low;
	return (at < memory->size && length <= memory->size - at) || memory_probe(memory, address, length);
}

static inline bool memory_word(struct memory *memory, uintptr_t address, uintptr_t *word)
{
	if (!memory_has(memory, address, sizeof *word))
		return false;
	memcpy(word, (const void *)address, sizeof *word);
	return true;
}

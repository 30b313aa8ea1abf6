/* A loaded ELF object's symbols and relocations, as the loader sees them in memory. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* A run of addresses, with its protection. */
struct segment {
	uintptr_t start, end;
	int protection;
};

struct object {
	const struct dl_phdr_info *info;
	struct segment extent; /* of all its segments */
	ElfW(Sym) * symbols;
	const char *names;
	const ElfW(Half) * versions;
	const uint32_t *gnu_hash, *hash;
	struct relocations {
		const ElfW(Rela) * first;
		size_t count, relative; /* so many at the start name no symbol */
	} relocations[2];
	struct segment unprotected; /* by object_write */
	int error;		    /* the errno of a write that failed */
};

/* Good for as long as `info` is. */
struct object object_open(const struct dl_phdr_info *info);

/* The default version of a function that the object defines, or NULL. */
ElfW(Sym) * object_function(const struct object *, const char *name);

/* All versions of a function, the default first. */
struct versions {
	ElfW(Sym) * each[8];
	size_t count;
	bool has_default;
};
struct versions object_versions(const struct object *, const char *name);

static inline uintptr_t object_address(const struct object *object, const ElfW(Sym) * symbol)
{
	return object->info->dlpi_addr + symbol->st_value;
}

static inline const char *object_name(const struct object *object, const ElfW(Sym) * symbol)
{
	return object->names + symbol->st_name;
}

static inline bool segment_holds(struct segment segment, uintptr_t address)
{
	return address - segment.start < segment.end - segment.start;
}

/* Calls `visit` with each word that the loader fills with a named symbol's address. */
void object_each_slot(struct object *, void (*visit)(struct object *, const ElfW(Sym) *, uintptr_t *slot, void *),
		      void *context);

/* Stores a word, even in read-only memory. Other threads may go on reading and running there. */
void object_write(struct object *, uintptr_t *word, uintptr_t value);

/* Makes read-only again what was written to. */
void object_close(struct object *);

#include "monitor/guest/hooks/object.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "monitor/base/fault.h"

enum { VERSION_HIDDEN = 0x8000 };

static struct segment segment_of(const struct object *object, const ElfW(Phdr) * header)
{
	uintptr_t start = object->info->dlpi_addr + header->p_vaddr;
	return (struct segment){start, start + header->p_memsz,
				(header->p_flags & PF_R ? PROT_READ : 0) | (header->p_flags & PF_W ? PROT_WRITE : 0) |
					(header->p_flags & PF_X ? PROT_EXEC : 0)};
}

static void read_entry(struct object *object, const ElfW(Dyn) * entry)
{
	/* The loader adds the bias to these only where the dynamic section is writable. */
	uintptr_t value = entry->d_un.d_ptr, bias = object->info->dlpi_addr;
	void *address = (void *)(value < bias ? value + bias : value);
	switch (entry->d_tag) {
		// clang-format off
	case DT_SYMTAB: object->symbols = address; break;
	case DT_STRTAB: object->names = address; break;
	case DT_VERSYM: object->versions = address; break;
	case DT_GNU_HASH: object->gnu_hash = address; break;
	case DT_HASH: object->hash = address; break;
	case DT_RELA: object->relocations[0].first = address; break;
	case DT_RELASZ: object->relocations[0].count = value / sizeof(ElfW(Rela)); break;
	case DT_RELACOUNT: object->relocations[0].relative = value; break;
	case DT_JMPREL: object->relocations[1].first = address; break;
	case DT_PLTRELSZ: object->relocations[1].count = value / sizeof(ElfW(Rela)); break;
	default: break;
		// clang-format on
	}
}

struct object object_open(const struct dl_phdr_info *info)
{
	struct object object = {.info = info, .extent.start = UINTPTR_MAX};
	for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
		struct segment segment = segment_of(&object, header);
		if (header->p_type == PT_LOAD) {
			object.extent.start = LESSER(object.extent.start, segment.start);
			object.extent.end = GREATER(object.extent.end, segment.end);
		}
		if (header->p_type == PT_DYNAMIC)
			for (const ElfW(Dyn) *entry = (const void *)segment.start; entry->d_tag != DT_NULL; entry++)
				read_entry(&object, entry);
	}
	return object;
}

static void consider(const struct object *object, uint32_t index, const char *name, struct versions *found)
{
	ElfW(Sym) *symbol = &object->symbols[index];
	if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    strcmp(object_name(object, symbol), name) != 0 || found->count == COUNT(found->each))
		return;
	found->each[found->count++] = symbol;
	if (object->versions && object->versions[index] & VERSION_HIDDEN)
		return;
	found->each[found->count - 1] = found->each[0];
	found->each[0] = symbol;
	found->has_default = true;
}

/* The table is four counts, a Bloom filter, the buckets, and each symbol's hash, whose lowest bit ends a bucket. */
static void find_by_gnu_hash(const struct object *object, const char *name, struct versions *versions)
{
	uint32_t hash = 5381, bucket_count = object->gnu_hash[0], first = object->gnu_hash[1];
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (unsigned char)*c;
	const uint32_t *buckets = object->gnu_hash + 4 + object->gnu_hash[2] * (sizeof(ElfW(Addr)) / sizeof hash);
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
		uint32_t found = buckets[bucket_count + index - first];
		if ((found | 1) == (hash | 1))
			consider(object, index, name, versions);
		if (found & 1)
			break;
	}
}

/* The table is two counts, the buckets, and each symbol's successor in its bucket. */
static void find_by_sysv_hash(const struct object *object, const char *name, struct versions *versions)
{
	uint32_t hash = 0, bucket_count = object->hash[0];
	for (const char *c = name; *c; c++) {
		hash = (hash << 4) + (unsigned char)*c;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	const uint32_t *buckets = object->hash + 2;
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index;
	     index = buckets[bucket_count + index])
		consider(object, index, name, versions);
}

struct versions object_versions(const struct object *object, const char *name)
{
	struct versions versions = {0};
	if (object->gnu_hash)
		find_by_gnu_hash(object, name, &versions);
	else if (object->hash)
		find_by_sysv_hash(object, name, &versions);
	return versions;
}

ElfW(Sym) * object_function(const struct object *object, const char *name)
{
	struct versions versions = object_versions(object, name);
	return versions.has_default ? versions.each[0] : NULL;
}

void object_each_slot(struct object *object, void (*visit)(struct object *, const ElfW(Sym) *, uintptr_t *, void *),
		      void *context)
{
	for (const struct relocations *table = object->relocations; table < object->relocations + 2; table++)
		for (size_t i = table->relative; table->first && i < table->count; i++) {
			const ElfW(Rela) *relocation = &table->first[i];
			size_t index = ELF64_R_SYM(relocation->r_info);
			uintptr_t slot = object->info->dlpi_addr + relocation->r_offset;
			if (index && !relocation->r_addend && slot % sizeof slot == 0)
				visit(object, &object->symbols[index], (uintptr_t *)slot, context);
		}
}

/* The whole pages around the address that have one protection. RELRO leaves its last page writable if it shares it. */
static struct segment pages_around(const struct object *object, uintptr_t address)
{
	uintptr_t mask = getauxval(AT_PAGESZ) - 1;
	struct segment found = {0};
	const struct dl_phdr_info *info = object->info;
	for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
		struct segment segment = segment_of(object, header);
		struct segment relro = {segment.start & ~mask, segment.end & ~mask, PROT_READ};
		if (header->p_type == PT_GNU_RELRO && segment_holds(relro, address))
			return relro;
		if (header->p_type == PT_LOAD && segment_holds(segment, address))
			found = (struct segment){relro.start, (segment.end + mask) & ~mask, segment.protection};
	}
	return found;
}

static int protect(struct segment pages, int more)
{
	return mprotect((void *)pages.start, pages.end - pages.start, pages.protection | more);
}

void object_write(struct object *object, uintptr_t *word, uintptr_t value)
{
	struct segment pages = pages_around(object, (uintptr_t)word);
	if (!(pages.protection & PROT_WRITE) && pages.start != object->unprotected.start) {
		object_close(object);
		if (protect(pages, PROT_WRITE) < 0) {
			object->error = errno;
			return;
		}
		object->unprotected = pages;
	}
	__atomic_store_n(word, value, __ATOMIC_RELEASE);
}

void object_close(struct object *object)
{
	if (object->unprotected.end)
		protect(object->unprotected, 0);
	object->unprotected = (struct segment){0};
}

#include "monitor/guest/core/modules.h"

#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "monitor/base/map.h"
#include "monitor/guest/core/files.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/probe.h"

struct loaded_module {
	uintptr_t address; /* the one sought */
	uintptr_t start, end, bias;
	const char *path;
	const ElfW(Phdr) * headers;
	size_t header_count;
};

struct noted_module {
	uint64_t key;
	bool noted;
};

static struct map noted = MAP_OF(struct noted_module);
static pthread_mutex_t noted_lock = PTHREAD_MUTEX_INITIALIZER;

static int match_module(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)size;
	struct loaded_module *module = context;
	for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
		uintptr_t start = info->dlpi_addr + header->p_vaddr;
		if (header->p_type == PT_LOAD && module->address - start < header->p_memsz) {
			*module = (struct loaded_module){.start = start,
							 .end = start + header->p_memsz,
							 .bias = info->dlpi_addr,
							 .path = info->dlpi_name,
							 .headers = info->dlpi_phdr,
							 .header_count = info->dlpi_phnum};
			return 1;
		}
	}
	return 0;
}

static struct loaded_module module_at(uintptr_t address)
{
	struct loaded_module module = {.address = address};
	dl_iterate_phdr(match_module, &module);
	return module;
}

const char *module_path(uintptr_t address)
{
	return module_at(address).path;
}

struct extent module_extent(uintptr_t address)
{
	struct loaded_module module = module_at(address);
	return (struct extent){module.start, module.end};
}

bool module_same(uintptr_t a, uintptr_t b)
{
	return module_at(a).headers == module_at(b).headers;
}

static void print_build_id(char *hex, const char *at, const char *end)
{
	while (at + sizeof(ElfW(Nhdr)) <= end) {
		const ElfW(Nhdr) *header = (const void *)at;
		const char *name = at + sizeof *header, *bytes = name + ((header->n_namesz + 3) & ~3U);
		at = bytes + ((header->n_descsz + 3) & ~3U);
		if (at <= end && header->n_type == NT_GNU_BUILD_ID && header->n_descsz <= BUILD_ID_MAX &&
		    header->n_namesz == sizeof "GNU" && strcmp(name, "GNU") == 0)
			for (size_t i = 0; i < 2 * (size_t)header->n_descsz; i++)
				hex[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
	}
}

struct build_id module_build_id(uintptr_t bias, const ElfW(Phdr) * headers, size_t count)
{
	struct build_id build = {"-"};
	for (const ElfW(Phdr) *header = headers; header < headers + count; header++)
		if (header->p_type == PT_NOTE) {
			const char *notes = (const char *)(bias + header->p_vaddr);
			print_build_id(build.hex, notes, notes + header->p_memsz);
		}
	return build;
}

char *module_real_path(const char *path)
{
	return realpath(*path ? path : "/proc/self/exe", NULL);
}

static void describe(const struct loaded_module *module)
{
	char *path = module_real_path(module->path);
	note_text(path ? path : module->path, "module %" PRIuPTR " %" PRIuPTR " %" PRIuPTR " %s", module->start,
		  module->end, module->bias, module_build_id(module->bias, module->headers, module->header_count).hex);
	free(path);
}

void module_note(uintptr_t address)
{
	KEEP_ERRNO;
	struct loaded_module module = module_at(address);
	if (!module.path)
		return;
	uint64_t key = hash_text(module.start, module.path);
	pthread_mutex_lock(&noted_lock);
	struct noted_module *entry = map_try(&noted, &key);
	if (entry && !entry->noted) {
		entry->noted = true;
		describe(&module);
	}
	pthread_mutex_unlock(&noted_lock);
}

void modules_forget(void)
{
	noted = (struct map)MAP_OF(struct noted_module);
	noted_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

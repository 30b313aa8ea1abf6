/* Names the functions of -finstrument-functions while the program runs, so that they can be chosen by name. */
#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/guest/core/modules.h"
#include "monitor/guest/regions/regions.h"
#include "monitor/part/symbol.h"

struct symbol {
	uint64_t key; /* its address in the file */
	const char *name;
};

/* A module's file stays mapped. The list only grows, so it needs no lock. */
struct symbols {
	uint64_t module; /* a hash of its path and place: another may get the same link_map */
	struct map functions;
	struct symbols *next;
};

static struct symbols *modules;

static void read_table(struct map *functions, const char *file, size_t size, const ElfW(Shdr) * table,
		       const ElfW(Shdr) * names)
{
	if (table->sh_offset > size || table->sh_size > size - table->sh_offset || names->sh_offset > size ||
	    names->sh_size > size - names->sh_offset || !names->sh_size || file[names->sh_offset + names->sh_size - 1])
		return;
	const ElfW(Sym) *entries = (const void *)(file + table->sh_offset);
	for (const ElfW(Sym) *entry = entries; entry < entries + table->sh_size / sizeof *entry; entry++) {
		if (ELF64_ST_TYPE(entry->st_info) != STT_FUNC || !entry->st_value || entry->st_name >= names->sh_size)
			continue;
		struct symbol *symbol = map_try(functions, &(uint64_t){entry->st_value});
		if (symbol && (!symbol->name || ELF64_ST_BIND(entry->st_info) == STB_GLOBAL))
			symbol->name = file + names->sh_offset + entry->st_name;
	}
}

static void read_functions(struct map *functions, const char *path)
{
	struct stat status;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	size_t size = fstat(fd, &status) ? 0 : (size_t)status.st_size;
	const char *file = size > sizeof(ElfW(Ehdr)) ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
	close(fd);
	const ElfW(Ehdr) *header = (const void *)file;
	if (file == MAP_FAILED || header->e_shoff > size ||
	    header->e_shnum * sizeof(ElfW(Shdr)) > size - header->e_shoff)
		return;
	const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
	for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum; section++)
		if ((section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM) &&
		    section->sh_link < header->e_shnum)
			read_table(functions, file, size, section, &sections[section->sh_link]);
}

static const struct symbols *symbols_of(const struct link_map *module)
{
	struct symbols *symbols = __atomic_load_n(&modules, __ATOMIC_ACQUIRE);
	uint64_t key = hash_text(module->l_addr, module->l_name);
	while (symbols && symbols->module != key)
		symbols = symbols->next;
	if (symbols || !(symbols = malloc(sizeof *symbols)))
		return symbols;
	*symbols = (struct symbols){key, MAP_OF(struct symbol), NULL};
	read_functions(&symbols->functions, *module->l_name ? module->l_name : "/proc/self/exe");
	while (!__atomic_compare_exchange_n(&modules, &symbols->next, symbols, true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		continue;
	return symbols;
}

static char *demangled(const char *symbol)
{
	static char *(*found)(const char *, char *, size_t *, int *);
	typeof(found) demangle = __atomic_load_n(&found, __ATOMIC_RELAXED);
	if (!demangle)
		__atomic_store_n(&found, demangle = module_function("__cxa_demangle"), __ATOMIC_RELAXED);
	char *name = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
	if (name)
		name[length_without_parameters(name)] = 0;
	return name;
}

/* gfortran writes solve_, __grid_MOD_solve, and inner.3 for a contained routine. */
static char *plain_name(const char *symbol)
{
	char *name = strncmp(symbol, "_Z", 2) == 0 ? demangled(symbol) : NULL;
	if (name)
		return name;
	const char *mark = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, "_MOD_") : NULL;
	if (mark)
		return asprintf(&name, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + strlen("_MOD_")) < 0
			       ? NULL
			       : name;
	size_t length = strcspn(symbol, ".");
	bool is_fortran = length > 1 && symbol[length - 1] == '_' && islower((unsigned char)*symbol) &&
			  strspn(symbol, "abcdefghijklmnopqrstuvwxyz0123456789_") == length;
	return strndup(symbol, length - is_fortran);
}

char *function_name(uintptr_t address)
{
	Dl_info place;
	struct link_map *module = NULL;
	bool placed = dladdr1((void *)address, &place, (void **)&module, RTLD_DL_LINKMAP) && module;
	const struct symbols *symbols = placed ? symbols_of(module) : NULL;
	uint64_t offset = placed ? address - module->l_addr : address;
	const struct symbol *symbol = symbols ? map_find(&symbols->functions, &offset) : NULL;
	if (symbol || (placed && place.dli_sname))
		return plain_name(symbol ? symbol->name : place.dli_sname);
	char *name;
	return asprintf(&name, "%s+0x%" PRIx64, placed ? basename(place.dli_fname) : "unknown", offset) < 0 ? NULL
													    : name;
}

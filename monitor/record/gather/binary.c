#include "monitor/record/gather/binary.h"

#include <stdlib.h>
#include <string.h>

#include "monitor/base/buffer.h"
#include "monitor/part/symbol.h"

#if HAVE_DW
#include <elfutils/libdwfl.h>

struct binary_function {
	GElf_Addr start, size;
	const char *name;
	int binding;
};

struct binary {
	Dwfl *session;
	Dwfl_Module *module;
	struct buffer functions; /* by address, once one is sought: libdw goes through all symbols for each address */
	bool listed;
};

char *__cxa_demangle(const char *name, char *room, size_t *length, int *status);

static bool is_build(Dwfl_Module *module, const char *wanted)
{
	const unsigned char *bytes;
	GElf_Addr address;
	struct buffer hex = {0};
	int length = dwfl_module_build_id(module, &bytes, &address);
	for (int i = 0; i < length; i++)
		buffer_print(&hex, "%02x", bytes[i]);
	bool same = strcmp(wanted, "-") == 0 || (hex.data && strcmp(hex.data, wanted) == 0);
	buffer_free(&hex);
	return same;
}

struct binary *binary_open(const char *path, const char *build)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	unsetenv("DEBUGINFOD_URLS"); /* a compute node would wait for a server that it cannot reach */
	struct binary *binary = allocate(1, sizeof *binary);
	binary->session = must_alloc(dwfl_begin(&callbacks));
	binary->module = dwfl_report_elf(binary->session, path, path, -1, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (binary->module && is_build(binary->module, build))
		return binary;
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	dwfl_end(binary->session);
	buffer_free(&binary->functions);
	free(binary);
}

/* clang writes no table of address ranges, without which libdw finds no unit. */
static Dwarf_Die *unit_at(struct binary *binary, uintptr_t address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(binary->module, address, bias);
	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(binary->module, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	return unit;
}

const struct word *binary_line(struct binary *binary, uintptr_t address, int *number)
{
	Dwarf_Addr bias = 0;
	Dwarf_Die *unit = binary ? unit_at(binary, address, &bias) : NULL;
	Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	if (!file || dwarf_lineno(line, number) < 0 || *number <= 0)
		return NULL;
	const char *const *folders;
	Dwarf_Files *files;
	size_t count;
	if (*file == '/' || dwarf_getsrcfiles(unit, &files, &count) < 0 ||
	    dwarf_getsrcdirs(files, &folders, &count) < 0 || !folders[0])
		return word_of(file);
	return word_format("%s/%s", folders[0], file);
}

/* Of a function's names the last counts: a global one before a weak one, and that before a local one. */
static int by_start(const void *a, const void *b)
{
	const struct binary_function *x = a, *y = b;
	if (x->start != y->start)
		return ORDER(x->start, y->start);
	return x->binding != y->binding ? ORDER(x->binding, y->binding) : strcmp(y->name, x->name);
}

static void list_functions(struct binary *binary)
{
	for (int i = dwfl_module_getsymtab(binary->module); i-- > 0;) {
		GElf_Sym symbol;
		GElf_Addr start;
		GElf_Word section;
		const char *name = dwfl_module_getsym_info(binary->module, i, &symbol, &start, &section, NULL, NULL);
		if (!name || !*name || !symbol.st_size || section == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) == STT_TLS)
			continue;
		int binding = GELF_ST_BIND(symbol.st_info);
		*BUFFER_PUSH(&binary->functions, struct binary_function) = (struct binary_function){
			start, symbol.st_size, name, (binding == STB_GLOBAL) + (binding != STB_LOCAL)};
	}
	BUFFER_SORT(&binary->functions, struct binary_function, by_start);
	binary->listed = true;
}

static const struct binary_function *function_at(struct binary *binary, uintptr_t address)
{
	if (!binary->listed)
		list_functions(binary);
	const struct binary_function *functions = BUFFER_ITEMS(&binary->functions, struct binary_function);
	size_t low = 0;
	for (size_t high = BUFFER_COUNT(&binary->functions, struct binary_function); low < high;) {
		size_t middle = (low + high) / 2;
		if (functions[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address - functions[low - 1].start < functions[low - 1].size ? &functions[low - 1] : NULL;
}

const struct word *binary_function(struct binary *binary, uintptr_t address, uintptr_t *offset)
{
	const struct binary_function *function = binary ? function_at(binary, address) : NULL;
	if (!function)
		return NULL;
	const char *name = function->name;
	*offset = address - function->start;
	/* A name may end in its version, as in clock_gettime@@GLIBC_2.17. */
	char *plain = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
	const struct word *word =
		plain ? word_intern(plain, length_without_parameters(plain)) : word_intern(name, strcspn(name, "@"));
	free(plain);
	return word;
}
#else
struct binary *binary_open(const char *path, const char *build)
{
	(void)path, (void)build;
	return NULL;
}

void binary_close(struct binary *binary)
{
	(void)binary;
}

const struct word *binary_line(struct binary *binary, uintptr_t address, int *number)
{
	(void)binary, (void)address, (void)number;
	return NULL;
}

const struct word *binary_function(struct binary *binary, uintptr_t address, uintptr_t *offset)
{
	(void)binary, (void)address, (void)offset;
	return NULL;
}
#endif

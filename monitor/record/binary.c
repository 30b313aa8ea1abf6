#include "monitor/record/binary.h"

#include <stdlib.h>
#include <string.h>

#include "monitor/symbol.h"
#include "monitor/trace/buffer.h"

#if HAVE_DW
#include <elfutils/libdwfl.h>

struct binary {
	Dwfl *session;
	Dwfl_Module *module;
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
	binary->session = need(dwfl_begin(&callbacks));
	binary->module = dwfl_report_elf(binary->session, path, path, -1, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (binary->module && is_build(binary->module, build))
		return binary;
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (binary)
		dwfl_end(binary->session);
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

const struct word *binary_function(struct binary *binary, uintptr_t address, uintptr_t *offset)
{
	GElf_Off inside;
	GElf_Sym symbol;
	const char *name =
		binary ? dwfl_module_addrinfo(binary->module, address, &inside, &symbol, NULL, NULL, NULL) : NULL;
	if (!name || inside >= symbol.st_size)
		return NULL;
	*offset = inside;
	char *plain = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
	const struct word *word = plain ? word_intern(plain, length_without_parameters(plain)) : word_of(name);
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

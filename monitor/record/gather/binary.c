#include "monitor/record/gather/binary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/buffer.h"
#include "monitor/base/varint.h"

#if HAVE_DW
#include "monitor/record/gather/names.h"
#include "monitor/record/gather/units.h"

struct binary_function {
	GElf_Addr start, size;
	const char *name;
	int binding;
};

struct binary {
	Dwfl *session;
	Dwfl_Module *module;
	struct buffer functions; /* by address, once one is sought: libdw goes through all symbols for each address */
	bool listed, has_fortran;
	struct units *units;
};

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

static bool has_linked_file(const char *path, const char *link)
{
	static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
	const char *name = basename(path);
	const struct word *file = link ? word_of(link) : word_format("%s.debug", name);
	for (size_t i = 0; i < COUNT(places); i++) {
		const struct word *place = word_format("%s%.*s%s%s", places[i][0], (int)(name - path), path,
						       places[i][1], word_text(file));
		if (access(word_text(place), F_OK) == 0)
			return true;
	}
	return false;
}

/* When libdw's usual search finds nothing, it loads a client for the network, with some thirty libraries. A link with a
 * folder in it is to the file that dwz makes of what several have in common. */
static int find_debug_file(Dwfl_Module *module, void **own, const char *name, Dwarf_Addr base, const char *path,
			   const char *link, GElf_Word crc, char **found)
{
	bool is_hopeful = !path || (link && strchr(link, '/')) || has_linked_file(path, link);
	return (is_hopeful ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo)(module, own, name, base, path,
											  link, crc, found);
}

struct binary *binary_open(const char *path, const char *build)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = find_debug_file,
		.section_address = dwfl_offline_section_address,
	};
	unsetenv("DEBUGINFOD_URLS"); /* a compute node would wait for a server that it cannot reach */
	struct binary *binary = allocate(1, sizeof *binary);
	binary->session = must_alloc(dwfl_begin(&callbacks));
	binary->module = dwfl_report_elf(binary->session, path, path, -1, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	binary->units = units_open(binary->module);
	if (binary->module && is_build(binary->module, build))
		return binary;
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	units_close(binary->units);
	dwfl_end(binary->session);
	buffer_free(&binary->functions);
	free(binary);
}

const struct word *binary_line(struct binary *binary, uintptr_t address, int *number)
{
	return binary ? units_line(binary->units, address, number) : NULL;
}

/* Of a function's names the last counts: an exported one before a local one, then that with fewer underscores in
 * front, a global one before a weak one, and the shorter. */
static int by_name(const struct binary_function *x, const struct binary_function *y)
{
	return ORDER(!!x->binding, !!y->binding) ?: ORDER(strspn(y->name, "_"), strspn(x->name, "_")) ?: ORDER(x->binding, y->binding) ?: ORDER(strcspn(y->name, "@"), strcspn(x->name, "@")) ?: strcmp(y->name, x->name);
}

/* By their starts, a digit at a time: a library has tens of thousands, and the user waits. */
static void sort_functions(struct buffer *functions)
{
	enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };
	struct buffer other = buffer_copy(functions);
	GElf_Addr bits = 0;
	BUFFER_EACH (functions, struct binary_function, function)
		bits |= function->start;
	for (unsigned shift = 0; shift < 64 && bits >> shift; shift += DIGIT_BITS) {
		size_t places[DIGITS + 1] = {0};
		BUFFER_EACH (functions, struct binary_function, function)
			places[(function->start >> shift) % DIGITS + 1]++;
		for (size_t digit = 0; digit < DIGITS; digit++)
			places[digit + 1] += places[digit];
		struct binary_function *to = BUFFER_ITEMS(&other, struct binary_function);
		BUFFER_EACH (functions, struct binary_function, function)
			to[places[(function->start >> shift) % DIGITS]++] = *function;
		struct buffer sorted = other;
		other = *functions;
		*functions = sorted;
	}
	buffer_free(&other);
}

static void list_functions(struct binary *binary)
{
	for (int i = dwfl_module_getsymtab(binary->module); i-- > 0;) {
		GElf_Sym symbol;
		GElf_Addr start;
		GElf_Word section;
		const char *name = dwfl_module_getsym_info(binary->module, i, &symbol, &start, &section, NULL, NULL);
		binary->has_fortran |= name && starts_with(name, "_gfortran_");
		if (!name || !*name || !symbol.st_size || section == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) == STT_TLS)
			continue;
		int binding = GELF_ST_BIND(symbol.st_info);
		*BUFFER_PUSH(&binary->functions, struct binary_function) = (struct binary_function){
			start, symbol.st_size, name, (binding == STB_GLOBAL) + (binding != STB_LOCAL)};
	}
	sort_functions(&binary->functions);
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
	if (!low)
		return NULL;
	const struct binary_function *best = &functions[--low];
	while (low-- && functions[low].start == best->start)
		best = by_name(&functions[low], best) > 0 ? &functions[low] : best;
	return address - best->start < best->size ? best : NULL;
}

const struct word *binary_function(struct binary *binary, uintptr_t address, uintptr_t *offset)
{
	const struct binary_function *function = binary ? function_at(binary, address) : NULL;
	if (!function)
		return NULL;
	*offset = address - function->start;
	return function_of_symbol(function->name);
}

int binary_frames(struct binary *binary, uintptr_t address, bool in_detail, struct source_frame frames[INLINED_MAX])
{
	const struct binary_function *function = binary ? function_at(binary, address) : NULL;
	*frames = (struct source_frame){0};
	if (function)
		frames->routine = routine_of_symbol(function->name, binary->has_fortran) ?: word_of(function->name);
	return binary && in_detail ? units_frames(binary->units, address, frames) : 1;
}

/* The next section after `section` whose name starts so, or NULL. */
static Elf_Scn *next_section(struct binary *binary, Elf_Scn *section, const char *start, GElf_Shdr *header)
{
	size_t names;
	Elf *elf = binary ? dwfl_module_getelf(binary->module, &(GElf_Addr){0}) : NULL;
	if (!elf || elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) && starts_with(elf_strptr(elf, names, header->sh_name) ?: "", start))
			break;
	return section;
}

/* After the header, each row has a function's start and its FDE, in four bytes each and relative to the section. */
uintptr_t binary_function_start(struct binary *binary, uintptr_t address)
{
	enum { HEADER_BYTES = 12, ROW_BYTES = 8 };
	GElf_Shdr header;
	Elf_Scn *section = next_section(binary, NULL, ".eh_frame_hdr", &header);
	const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	if (!data || !data->d_buf || data->d_size < HEADER_BYTES || memcmp(data->d_buf, "\x01\x1b\x03\x3b", 4) != 0)
		return 0;
	uintptr_t found = 0;
	for (size_t low = 0, high = (data->d_size - HEADER_BYTES) / ROW_BYTES; low < high;) {
		size_t middle = (low + high) / 2;
		const uint8_t *row = (const uint8_t *)data->d_buf + HEADER_BYTES + middle * ROW_BYTES;
		uintptr_t start = header.sh_addr + (uintptr_t)(int32_t)fixed_get(row, 4);
		if (start <= address) {
			found = start;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

bool binary_is_stub(struct binary *binary, uintptr_t address)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = next_section(binary, section, ".plt", &header));)
		if (address - header.sh_addr < header.sh_size)
			return true;
	return false;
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

int binary_frames(struct binary *binary, uintptr_t address, bool in_detail, struct source_frame frames[INLINED_MAX])
{
	(void)binary, (void)address, (void)in_detail;
	*frames = (struct source_frame){0};
	return 1;
}

uintptr_t binary_function_start(struct binary *binary, uintptr_t address)
{
	(void)binary, (void)address;
	return 0;
}

bool binary_is_stub(struct binary *binary, uintptr_t address)
{
	(void)binary, (void)address;
	return false;
}
#endif

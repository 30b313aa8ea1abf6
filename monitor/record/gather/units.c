/* libdw's own search reads a whole unit for each address, and finds none of clang's, which writes no table of ranges.
 * So the units are indexed once, and the functions of each when it is first needed. */
#if HAVE_DW
#include "monitor/record/gather/units.h"

#include <dwarf.h>
#include <stdlib.h>

#include "monitor/base/map.h"
#include "monitor/record/gather/names.h"

enum { NESTING_MAX = 64 };

struct code_range {
	Dwarf_Addr start, end;
	Dwarf_Die die;
};

struct indexed_unit {
	const void *key; /* its DIE's */
	struct buffer functions;
	bool is_indexed;
};

struct named_die {
	const void *key;
	const struct word *name;
};

struct units {
	Dwfl_Module *module;
	Dwarf_Addr bias;
	struct buffer ranges;
	bool is_indexed;
	struct map indexed, names;
};

struct units *units_open(Dwfl_Module *module)
{
	struct units *units = allocate(1, sizeof *units);
	*units = (struct units){module, .indexed = MAP_OF(struct indexed_unit), .names = MAP_OF(struct named_die)};
	return units;
}

void units_close(struct units *units)
{
	MAP_EACH (&units->indexed, struct indexed_unit, unit)
		buffer_free(&unit->functions);
	map_free(&units->indexed);
	map_free(&units->names);
	buffer_free(&units->ranges);
	free(units);
}

/* Code that the linker has dropped is said to start at 0. */
static void add_ranges(struct buffer *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			*BUFFER_PUSH(ranges, struct code_range) = (struct code_range){start, end, *die};
}

static int by_start(const void *a, const void *b)
{
	const struct code_range *x = a, *y = b;
	return ORDER(x->start, y->start) ?: ORDER(x->end, y->end) ?: ORDER(y->die.addr, x->die.addr);
}

static Dwarf_Die *die_at(const struct buffer *sorted, Dwarf_Addr address)
{
	struct code_range *ranges = BUFFER_ITEMS(sorted, struct code_range);
	size_t low = 0;
	for (size_t high = BUFFER_COUNT(sorted, struct code_range); low < high;) {
		size_t middle = (low + high) / 2;
		if (ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < ranges[low - 1].end ? &ranges[low - 1].die : NULL;
}

static Dwarf_Die *unit_at(struct units *units, uintptr_t address)
{
	if (!units->is_indexed) {
		for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(units->module, unit, &units->bias));)
			add_ranges(&units->ranges, unit);
		BUFFER_SORT(&units->ranges, struct code_range, by_start);
		units->is_indexed = true;
	}
	return die_at(&units->ranges, address - units->bias);
}

#define EACH_CHILD(parent, child) \
	for (Dwarf_Die child, *more = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL; more; \
	     more = dwarf_siblingof(more, more) == 0 ? more : NULL)

/* A class holds the code of its members only if it is local to a function. */
static void index_functions(struct buffer *functions, Dwarf_Die *scope, bool is_local, int depth)
{
	EACH_CHILD(scope, child)
	{
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_subprogram)
			add_ranges(functions, &child);
		bool is_class = tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
		if (depth < NESTING_MAX && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
					    tag == DW_TAG_namespace || tag == DW_TAG_module || (is_class && is_local)))
			index_functions(functions, &child, is_local || tag == DW_TAG_subprogram, depth + 1);
	}
}

static Dwarf_Die *function_at(struct units *units, Dwarf_Die *unit, Dwarf_Addr address)
{
	struct indexed_unit *indexed = map_get(&units->indexed, &unit->addr);
	if (!indexed->is_indexed) {
		index_functions(&indexed->functions, unit, false, 0);
		BUFFER_SORT(&indexed->functions, struct code_range, by_start);
		indexed->is_indexed = true;
	}
	return die_at(&indexed->functions, address);
}

static const struct word *whole_path(Dwarf_Die *unit, const char *file)
{
	const char *const *folders;
	Dwarf_Files *files;
	size_t count;
	if (*file == '/' || dwarf_getsrcfiles(unit, &files, &count) < 0 ||
	    dwarf_getsrcdirs(files, &folders, &count) < 0 || !folders[0])
		return word_of(file);
	return word_format("%s/%s", folders[0], file);
}

const struct word *units_line(struct units *units, uintptr_t address, int *number)
{
	Dwarf_Die *unit = unit_at(units, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - units->bias) : NULL;
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	return file && dwarf_lineno(line, number) == 0 && *number > 0 ? whole_path(unit, file) : NULL;
}

static bool is_fortran(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);
	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
	       language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute link;
	for (int i = 0; i < NESTING_MAX; i++)
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		     !dwarf_attr(&die, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &die))
			break;
	return die;
}

/* Entries lie in order, so the way down to one leads through the last child that does not come after it. */
static bool step_towards(Dwarf_Die *scope, Dwarf_Die *sought)
{
	Dwarf_Die last = {0};
	EACH_CHILD(scope, child)
	{
		if (dwarf_dieoffset(&child) > dwarf_dieoffset(sought))
			break;
		last = child;
	}
	*scope = last;
	return last.addr && last.addr != sought->addr;
}

/* Its name after those of its namespaces, classes or module. An OpenMP region has that of its routine. */
static const struct word *qualified_name(Dwarf_Die *die, Dwarf_Die scope)
{
	const char *own = dwarf_diename(die), *host = NULL;
	bool fortran = is_fortran(&scope);
	struct buffer prefix = {0};
	while (own && step_towards(&scope, die)) {
		int tag = dwarf_tag(&scope);
		const char *name = dwarf_diename(&scope);
		if (fortran && tag == DW_TAG_subprogram)
			host = name && !strchr(name, '.') ? name : host;
		else if (name || tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
			buffer_print(&prefix, "%s::", name ?: "{lambda}");
	}
	buffer_print(&prefix, "%s", !own ? "" : host && strchr(own, '.') ? host : own);
	const struct word *name = word_take(&prefix);
	return name && name->length > NAME_BYTES_MAX ? name_without_arguments(name->text) : name;
}

static const struct word *name_of(struct units *units, Dwarf_Die *function)
{
	Dwarf_Die declaration = declaration_of(*function), unit;
	struct named_die *named = map_get(&units->names, &declaration.addr);
	if (named->name || !dwarf_diecu(&declaration, &unit, NULL, NULL))
		return named->name;
	Dwarf_Attribute attribute;
	const char *symbol = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
	named->name = symbol && starts_with(symbol, "_Z") ? routine_of_symbol(symbol, false) : NULL;
	return named->name = named->name ?: qualified_name(&declaration, unit);
}

static Dwarf_Word number_in(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;
	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

static void find_call(Dwarf_Die *unit, Dwarf_Die *inlined, struct source_frame *caller)
{
	Dwarf_Files *files;
	size_t count;
	const char *file = dwarf_getsrcfiles(unit, &files, &count) == 0
				   ? dwarf_filesrc(files, number_in(inlined, DW_AT_call_file), NULL, NULL)
				   : NULL;
	caller->line = (int)number_in(inlined, DW_AT_call_line);
	caller->file = file && caller->line > 0 ? whole_path(unit, file) : NULL;
}

static bool step_inside(Dwarf_Die *scope, Dwarf_Addr address)
{
	EACH_CHILD(scope, child)
	{
		int tag = dwarf_tag(&child);
		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

int units_frames(struct units *units, uintptr_t address, struct source_frame frames[INLINED_MAX])
{
	Dwarf_Die *unit = unit_at(units, address);
	Dwarf_Die *function = unit ? function_at(units, unit, address - units->bias) : NULL;
	int count = 1;
	if (function && (!frames->routine || is_fortran(unit)))
		frames->routine = name_of(units, function) ?: frames->routine;
	for (Dwarf_Die scope = function ? *function : (Dwarf_Die){0};
	     function && count < INLINED_MAX && step_inside(&scope, address - units->bias);) {
		const struct word *name =
			dwarf_tag(&scope) == DW_TAG_inlined_subroutine ? name_of(units, &scope) : NULL;
		if (!name)
			continue;
		find_call(unit, &scope, &frames[count - 1]);
		frames[count++] = (struct source_frame){.routine = name};
	}
	frames[count - 1].file = units_line(units, address, &frames[count - 1].line);
	return count;
}
#endif

/* Has libclang read a source as the real compiler will: with that compiler's macros and folders. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/install.h"
#include "xinstrument/c/source.h"
#include "xinstrument/common/system.h"

#define MACROS_PATH "/xinstrument/macros.h"

/* Once it has gcc's macros, headers count on what only gcc has built in. These stand in well enough to be parsed. */
static const char gcc_builtins[] = "#undef __clang__\n"
				   "#undef _FORTIFY_SOURCE\n"
				   "#define __malloc__(...) __malloc__\n";
static const char gcc_floats[] = "#define _Float32 float\n"
				 "#define _Float64 double\n"
				 "#define _Float32x double\n"
				 "#define _Float64x long double\n"
				 "#define _Float128 long double\n";
static const char gcc_atomics[] =
	"#define __atomic_load(p, to, order) (void)(*(to) = *(p))\n"
	"#define __atomic_store(p, from, order) (void)(*(p) = *(from))\n"
	"#define __atomic_exchange(p, from, to, order) (void)(*(to) = *(p), *(p) = *(from))\n"
	"#define __atomic_compare_exchange(p, old, from, weak, a, b) ((void)(old), (void)(from), (p) != 0)\n"
	"#define __atomic_fetch_add(p, value, order) ((void)(value), *(p) + 0)\n"
	"#define __atomic_fetch_sub __atomic_fetch_add\n"
	"#define __atomic_fetch_and __atomic_fetch_add\n"
	"#define __atomic_fetch_xor __atomic_fetch_add\n"
	"#define __atomic_fetch_or __atomic_fetch_add\n";

const struct word *word_of_clang(CXString string)
{
	const struct word *word = word_of(clang_getCString(string));
	clang_disposeString(string);
	return word;
}

const struct word *cursor_name(CXCursor cursor)
{
	return word_of_clang(clang_getCursorSpelling(cursor));
}

static int compiler_version(const char *macros, const char *name)
{
	const char *found = strstr(macros, name);
	return found ? (int)strtol(found + strlen(name), NULL, 10) : 0;
}

static bool is_compilers_own(const char *folder)
{
	return strstr(folder, "/gcc/") && !access(word_format("%s/stdarg.h", folder)->text, F_OK);
}

static const char *standard_flag(int standard, const char *macros)
{
	static const struct {
		int last;
		const char *name;
	} standards[] = {{199711, "98"}, {201103, "11"}, {201402, "14"},
			 {201703, "17"}, {202002, "20"}, {INT_MAX, "2b"}};
	size_t i = 0;
	while (standard > standards[i].last)
		i++;
	return word_format("-std=%s++%s", strstr(macros, "#define __STRICT_ANSI__ ") ? "c" : "gnu", standards[i].name)
		->text;
}

/* Without -fopenmp, since libclang would hide the statements under its pragmas. _OPENMP is among the macros. */
static void add_flags(const struct c_unit *whole, const char *macros, struct buffer *flags)
{
	static const char *const dialect_flags[] = {"-@(ansi|std=@(c|gnu|iso)!(2[3y]|++*))",
						    "-m@(32|64)",
						    "-fms-extensions",
						    "-trigraphs",
						    "-f?(un)signed-char",
						    "-f?(no-)char8_t"};
	const struct command *command = whole->job->command;
	WORDS_ADD(flags, "-x", whole->standard ? "c++" : "c", "-Wno-everything", "-ferror-limit=0",
		  "-fno-spell-checking", "-nostdlibinc", "-include", MACROS_PATH);
	for (size_t i = 0; i < COUNT(dialect_flags); i++) {
		const struct argument *flag = command_flag(command, dialect_flags[i]);
		if (flag)
			argument_words(flag, flags);
	}
	if (whole->standard)
		WORDS_ADD(flags, standard_flag(whole->standard, macros), "-fsized-deallocation", "-fno-access-control");
	/* Past the driver, which would take gcc's precompiled header for one of its own. */
	COMMAND_EACH (command, prelude)
		if (prelude->role == ROLE_PRELUDE && prelude->value)
			WORDS_ADD(flags, "-Xclang", prelude->text, "-Xclang", prelude->value);
}

/* libclang's own limits.h goes on to the next one, which must be the C library's. Those of C++ come before both. */
static void add_folders(const struct buffer *folders, struct buffer *flags)
{
	for (int own = 0; own < 2; own++)
		BUFFER_EACH (folders, const char *, folder)
			if (is_compilers_own(*folder) == own)
				WORDS_ADD(flags, ends_with(*folder, "/c++/v1") ? "-isystem" : "-idirafter", *folder);
	WORDS_ADD(flags, "-idirafter", installed("include"));
}

/* Those that announce features of C++ must be libclang's own, or the standard library would use what it lacks. */
static void drop_features(char *macros)
{
	for (char *line = macros; (line = strstr(line, "#define __")); line++)
		if (starts_with(line, "#define __cpp_") || starts_with(line, "#define __STDCPP_"))
			memset(line, ' ', strcspn(line, "\n"));
}

static void adopt_compiler(struct c_unit *whole, struct buffer *macros)
{
	buffer_print(macros, "\n");
	int clang = compiler_version(must_alloc(macros->data), "#define __clang_major__ ");
	int gcc = compiler_version(macros->data, "#define __GNUC__ ");
	whole->standard = compiler_version(macros->data, "#define __cplusplus ");
	whole->probes_are_constexpr = whole->standard >= 201402 && (clang ?: gcc) >= 9;
	whole->job->is_clang = clang;
	whole->job->maps_paths = clang ? clang >= 10 : gcc >= 8;
	drop_features(macros->data);
	if (!clang)
		buffer_print(macros, "%s%s%s", gcc_builtins, !whole->standard || gcc >= 13 ? gcc_floats : "",
			     whole->standard ? "" : gcc_atomics);
}

static int parse(struct c_unit *whole, const struct c_source *source)
{
	const struct source_job *job = whole->job;
	struct buffer folders = {0}, macros = {0}, flags = {0};
	int result = command_ask(job->command, job->source->language == LANGUAGE_CXX ? "c++" : "c", &folders, &macros);
	if (!result) {
		adopt_compiler(whole, &macros);
		add_flags(whole, macros.data, &flags);
		add_folders(&folders, &flags);
		struct CXUnsavedFile files[] = {{MACROS_PATH, macros.data, macros.length},
						{source->name, source->text.data, source->text.length}};
		whole->index = clang_createIndex(0, 0);
		if (clang_parseTranslationUnit2(whole->index, source->name, BUFFER_ITEMS(&flags, const char *),
						(int)BUFFER_COUNT(&flags, const char *), files, COUNT(files),
						CXTranslationUnit_DetailedPreprocessingRecord, &whole->unit))
			result = fault("%s: libclang cannot parse it", source->name);
	}
	buffer_free(&folders);
	buffer_free(&macros);
	buffer_free(&flags);
	return result;
}

void source_add_error(struct c_source *source, unsigned offset, unsigned line, const char *cause)
{
	if (!source->errors.length)
		buffer_print(&source->job->notes, "%s:%u: what libclang cannot parse is left alone: %s\n", source->name,
			     line, cause);
	*BUFFER_PUSH(&source->errors, unsigned) = offset;
}

/* Errors in the headers of others do no harm: gcc's own are full of what clang does not know. */
static int read_diagnostic(struct c_unit *whole, CXDiagnostic diagnostic)
{
	enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
	CXFile file;
	unsigned line, offset;
	clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), &file, &line, NULL, &offset);
	struct c_source *source = source_of(whole, file);
	if (severity < (source ? CXDiagnostic_Error : CXDiagnostic_Fatal))
		return 0;
	const char *path = file ? word_text(word_of_clang(clang_getFileName(file))) : whole->job->source->name;
	const char *cause = word_text(word_of_clang(clang_getDiagnosticSpelling(diagnostic)));
	if (severity == CXDiagnostic_Fatal)
		return fault("%s:%u: %s", path, line, cause);
	source_add_error(source, offset, line, cause);
	return 0;
}

static enum CXChildVisitResult read_preprocessing(CXCursor cursor, CXCursor parent, CXClientData data)
{
	(void)parent;
	struct c_unit *whole = data;
	if (cursor.kind == CXCursor_InclusionDirective && !whole->has_bad_inclusion)
		whole->has_bad_inclusion = inclusion_read(whole, cursor);
	if (cursor.kind == CXCursor_MacroDefinition) {
		const struct word *name = cursor_name(cursor);
		((struct macro *)map_get(&whole->macros, &name))->definition = cursor;
	}
	if (cursor.kind == CXCursor_MacroExpansion) {
		CXSourceRange extent = clang_getCursorExtent(cursor);
		CXFile file;
		struct piece piece = {.type = PIECE_MACRO};
		clang_getFileLocation(clang_getRangeStart(extent), &file, NULL, NULL, &piece.begin);
		struct c_source *source = source_of(whole, file);
		if (source) {
			clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &piece.end);
			*BUFFER_PUSH(&source->expansions, struct piece) = piece;
		}
	}
	return CXChildVisit_Continue;
}

int unit_parse(struct c_unit *whole)
{
	struct c_source *source = source_add(whole, whole->job->source->name, whole->job->source->path);
	if (!source || parse(whole, source))
		return -1;
	source->file = clang_getFile(whole->unit, source->name);
	clang_visitChildren(clang_getTranslationUnitCursor(whole->unit), read_preprocessing, whole);
	headers_settle(whole);
	int result = whole->has_bad_inclusion ? -1 : 0;
	for (unsigned i = 0, count = clang_getNumDiagnostics(whole->unit); i < count && !result; i++) {
		CXDiagnostic diagnostic = clang_getDiagnostic(whole->unit, i);
		result = read_diagnostic(whole, diagnostic);
		clang_disposeDiagnostic(diagnostic);
	}
	return result;
}

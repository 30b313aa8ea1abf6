/* Has libclang read a source as the real compiler will: with that compiler's macros and folders. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/install.h"
#include "xinstrument/c/source.h"
#include "xinstrument/common/system.h"

#define MACROS_PATH "/xinstrument/macros.h"

/* Once it has gcc's macros, headers count on what only gcc has built in. These stand in well enough to be parsed. */
static const char gcc_builtins[] =
	"#undef __clang__\n"
	"#undef _FORTIFY_SOURCE\n"
	"#define _Float32 float\n"
	"#define _Float64 double\n"
	"#define _Float32x double\n"
	"#define _Float64x long double\n"
	"#define _Float128 long double\n"
	"#define __malloc__(...) __malloc__\n"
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

int source_line(const struct c_source *source, unsigned offset, const struct word **path)
{
	CXString file;
	unsigned line;
	clang_getPresumedLocation(clang_getLocationForOffset(source->unit, source->file, offset), &file, &line, NULL);
	const struct word *name = word_of_clang(file);
	if (path)
		*path = name;
	return (int)line;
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

/* Without -fopenmp, since libclang would hide the statements under its pragmas. _OPENMP is among the macros. */
static void add_flags(const struct command *command, const struct buffer *folders, struct buffer *flags)
{
	static const char *const dialect_flags[] = {"-@(ansi|std=@(c|gnu|iso)!(2[3y]|++*))", "-m@(32|64)",
						    "-fms-extensions", "-trigraphs", "-f?(un)signed-char"};
	WORDS_ADD(flags, "-x", "c", "-Wno-everything", "-ferror-limit=0", "-fno-spell-checking", "-nostdlibinc",
		  "-include", MACROS_PATH);
	for (size_t i = 0; i < COUNT(dialect_flags); i++) {
		const struct argument *flag = command_flag(command, dialect_flags[i]);
		if (flag)
			argument_words(flag, flags);
	}
	command_words(command, ROLE_PRELUDE, flags);
	/* libclang's own limits.h goes on to the next one, which must be the C library's. */
	for (int own = 0; own < 2; own++)
		BUFFER_EACH (folders, const char *, folder)
			if (is_compilers_own(*folder) == own)
				WORDS_ADD(flags, "-idirafter", *folder);
	WORDS_ADD(flags, "-idirafter", installed("include"));
}

static int parse(struct c_source *source)
{
	struct source_job *job = source->job;
	struct buffer folders = {0}, macros = {0}, flags = {0};
	int result = command_ask(job->command, "c", &folders, &macros);
	if (!result) {
		buffer_print(&macros, "\n");
		int clang = compiler_version(must_alloc(macros.data), "#define __clang_major__ ");
		job->is_clang = clang;
		job->maps_paths = clang ? clang >= 10 : compiler_version(macros.data, "#define __GNUC__ ") >= 8;
		buffer_print(&macros, "%s", clang ? "" : gcc_builtins);
		add_flags(job->command, &folders, &flags);
		struct CXUnsavedFile files[] = {{MACROS_PATH, macros.data, macros.length},
						{job->source->name, source->text.data, source->text.length}};
		source->index = clang_createIndex(0, 0);
		if (clang_parseTranslationUnit2(source->index, job->source->name, BUFFER_ITEMS(&flags, const char *),
						(int)BUFFER_COUNT(&flags, const char *), files, COUNT(files),
						CXTranslationUnit_DetailedPreprocessingRecord, &source->unit))
			result = fault("%s: libclang cannot parse it", job->source->name);
	}
	buffer_free(&folders);
	buffer_free(&macros);
	buffer_free(&flags);
	return result;
}

/* Errors in headers do no harm: gcc's own are full of what clang does not know. */
static int read_diagnostic(struct c_source *source, CXDiagnostic diagnostic)
{
	enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
	CXFile file;
	unsigned line, offset;
	clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), &file, &line, NULL, &offset);
	bool here = clang_File_isEqual(file, source->file);
	if (severity < (here ? CXDiagnostic_Error : CXDiagnostic_Fatal))
		return 0;
	const char *path = file ? word_text(word_of_clang(clang_getFileName(file))) : source->job->source->name;
	const char *cause = word_text(word_of_clang(clang_getDiagnosticSpelling(diagnostic)));
	if (severity == CXDiagnostic_Fatal)
		return fault("%s:%u: %s", path, line, cause);
	if (!source->errors.length)
		buffer_print(&source->job->notes, "%s:%u: what libclang cannot parse is left alone: %s\n", path, line,
			     cause);
	*BUFFER_PUSH(&source->errors, unsigned) = offset;
	return 0;
}

static bool is_other_file(const char *path, CXFile file)
{
	struct stat status;
	CXFileUniqueID id;
	return !stat(path, &status) && !clang_getFileUniqueID(file, &id) &&
	       (id.data[0] != status.st_dev || id.data[1] != status.st_ino);
}

/* The copy is compiled with the source's folder on the path for "x.h", which headers elsewhere then search too. */
static int check_inclusion(const struct c_source *source, CXCursor inclusion)
{
	CXFile includer, included = clang_getIncludedFile(inclusion);
	unsigned end;
	clang_getFileLocation(clang_getRangeEnd(clang_getCursorExtent(inclusion)), &includer, NULL, NULL, &end);
	const char *name = word_text(cursor_name(inclusion)), *path = source->job->source->name;
	if (clang_File_isEqual(included, source->file))
		return fault("%s includes itself, so one text would need several probes", path);
	if (!includer || !included || !source->job->for_compiler)
		return 0;
	if (!is_other_file(word_format("%s%s", folder_of(path), name)->text, included))
		return 0;
	const char *text = clang_getFileContents(source->unit, includer, NULL);
	const char *from = word_text(word_of_clang(clang_getFileName(includer)));
	struct stat status;
	if (!text || !end || text[end - 1] == '>' || !stat(word_format("%s%s", folder_of(from), name)->text, &status))
		return 0;
	return fault("%s includes another %s than the one beside %s", from, name, path);
}

static enum CXChildVisitResult read_preprocessing(CXCursor cursor, CXCursor parent, CXClientData data)
{
	(void)parent;
	struct c_source *source = data;
	if (cursor.kind == CXCursor_InclusionDirective && !source->has_bad_inclusion)
		source->has_bad_inclusion = check_inclusion(source, cursor);
	if (cursor.kind == CXCursor_MacroDefinition) {
		const struct word *name = cursor_name(cursor);
		((struct macro *)map_get(&source->macros, &name))->definition = cursor;
	}
	if (cursor.kind == CXCursor_MacroExpansion) {
		CXSourceRange extent = clang_getCursorExtent(cursor);
		CXFile file;
		struct piece piece = {.type = PIECE_MACRO};
		clang_getFileLocation(clang_getRangeStart(extent), &file, NULL, NULL, &piece.begin);
		if (clang_File_isEqual(file, source->file)) {
			clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &piece.end);
			*BUFFER_PUSH(&source->expansions, struct piece) = piece;
		}
	}
	return CXChildVisit_Continue;
}

int source_parse(struct c_source *source)
{
	if (read_whole(source->job->source->path, &source->text) || parse(source))
		return -1;
	source->file = clang_getFile(source->unit, source->job->source->name);
	int result = 0;
	for (unsigned i = 0, count = clang_getNumDiagnostics(source->unit); i < count && !result; i++) {
		CXDiagnostic diagnostic = clang_getDiagnostic(source->unit, i);
		result = read_diagnostic(source, diagnostic);
		clang_disposeDiagnostic(diagnostic);
	}
	if (!result)
		clang_visitChildren(clang_getTranslationUnitCursor(source->unit), read_preprocessing, source);
	return result || source->has_bad_inclusion ? -1 : 0;
}

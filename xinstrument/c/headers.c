/* The program's own headers get probes too, in copies. Each #include of one then names its copy, so that the compiler
 * never meets the original: #pragma once would take the two for different files. Hence a header can have a copy only if
 * all files that include it have. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "xinstrument/c/source.h"
#include "xinstrument/common/system.h"

struct inclusion {
	CXFile includer, included;
	unsigned offset;
	bool is_beside; /* it was found from the includer's folder */
};

static struct c_source *source_search(const struct c_unit *whole, CXFile file)
{
	SOURCE_EACH (whole, source)
		if (file && clang_File_isEqual(file, (*source)->file))
			return *source;
	return NULL;
}

struct c_source *source_of(struct c_unit *whole, CXFile file)
{
	struct known_file *known = map_get(&whole->files, &file);
	if (!known->source && known->searched != whole->sources.length)
		known->source = source_search(whole, file);
	known->searched = whole->sources.length;
	return known->source;
}

struct c_source *source_add(struct c_unit *whole, const char *name, const char *path)
{
	struct c_source *source = allocate(1, sizeof *source);
	*source = (struct c_source){.whole = whole, .job = whole->job, .name = name};
	source->is_header = whole->sources.length;
	*BUFFER_PUSH(&whole->sources, struct c_source *) = source;
	return read_whole(path, &source->text) ? NULL : source;
}

static const char *name_of_file(CXFile file)
{
	return word_text(word_of_clang(clang_getFileName(file)));
}

/* NULL unless the name leads to the file from that folder. */
static const char *found_in(const char *folder, const char *name, CXFile file)
{
	const char *path = word_format("%s%s%s", folder, !*folder || ends_with(folder, "/") ? "" : "/", name)->text;
	struct stat status;
	CXFileUniqueID id;
	bool same = !stat(path, &status) && !clang_getFileUniqueID(file, &id) && id.data[0] == status.st_dev &&
		    id.data[1] == status.st_ino;
	return same ? path : NULL;
}

static const char *found_by_flag(const struct command *command, const char *flag, const char *name, CXFile file)
{
	COMMAND_EACH (command, argument) {
		const char *folder = starts_with(argument->text, flag) ? flag_value(argument, strlen(flag)) : NULL;
		const char *path = folder ? found_in(folder, name, file) : NULL;
		if (path)
			return path;
	}
	return NULL;
}

/* A library's, unless the source itself lies in that part of /usr or /opt. */
static bool is_installed(const char *header, const char *source)
{
	const char *path = real_path(header);
	if (!starts_with(path, "/usr/") && !starts_with(path, "/opt/"))
		return false;
	const char *rest = path + strlen(starts_with(path, "/usr/local/") ? "/usr/local/" : "/usr/");
	return strncmp(path, real_path(source), rest - path + strcspn(rest, "/") + 1) != 0;
}

/* The compiler's name for a header of the program that does not lie beside its includer. NULL for any other. */
static const char *own_elsewhere(const struct source_job *job, const char *name, CXFile file)
{
	const char *path = *name == '/' ? name : found_by_flag(job->command, "-iquote", name, file);
	path = path ?: found_by_flag(job->command, "-I", name, file);
	if (!path || found_by_flag(job->command, "-isystem", name, file))
		return NULL;
	return is_installed(path, job->source->path) ? NULL : path;
}

static bool is_quoted(const struct c_unit *whole, CXCursor directive)
{
	CXFile includer;
	unsigned end;
	clang_getFileLocation(clang_getRangeEnd(clang_getCursorExtent(directive)), &includer, NULL, NULL, &end);
	const char *text = includer ? clang_getFileContents(whole->unit, includer, NULL) : NULL;
	return text && end && text[end - 1] != '>';
}

/* The copy is compiled with the source's folder on the path for "x.h", which headers elsewhere then search too. */
static int check_shadow(const struct source_job *job, const struct inclusion *inclusion, const char *name)
{
	const char *path = job->source->name, *from = name_of_file(inclusion->includer);
	struct stat status;
	if (!job->for_compiler || stat(word_format("%s%s", folder_of(path), name)->text, &status) ||
	    found_in(folder_of(path), name, inclusion->included) ||
	    !stat(word_format("%s%s", folder_of(from), name)->text, &status))
		return 0;
	return fault("%s includes another %s than the one beside %s", from, name, path);
}

static int header_add(struct c_unit *whole, const char *path, CXFile file)
{
	struct c_source *header = source_add(whole, path, path);
	if (!header)
		return -1;
	header->file = file;
	const char *text = header->text.data;
	if (strstr(text, "include_next") || strstr(text, "__has_include(\"") || strstr(text, "__has_include (\""))
		header->obstacle = "its header looks for others from where it lies";
	return 0;
}

int inclusion_read(struct c_unit *whole, CXCursor directive)
{
	const struct source_job *job = whole->job;
	struct inclusion inclusion = {.included = clang_getIncludedFile(directive)};
	clang_getFileLocation(clang_getCursorLocation(directive), &inclusion.includer, NULL, NULL, &inclusion.offset);
	if (!inclusion.included)
		return 0;
	const struct c_source *from = source_of(whole, inclusion.includer), *to = source_of(whole, inclusion.included);
	if (inclusion.includer && to && !to->is_header)
		return fault("%s includes itself, so one text would need several probes", to->name);
	const char *name = word_text(cursor_name(directive)), *path = NULL;
	bool quoted = is_quoted(whole, directive);
	if (quoted && check_shadow(job, &inclusion, name))
		return -1;
	if (from && quoted && *name != '/')
		path = found_in(*folder_of(from->name) || !job->is_clang ? folder_of(from->name) : "./", name,
				inclusion.included);
	inclusion.is_beside = path;
	*BUFFER_PUSH(&whole->inclusions, struct inclusion) = inclusion;
	if (!from || to || !job->reaches_headers)
		return 0;
	path = path ?: own_elsewhere(job, name, inclusion.included);
	return path ? header_add(whole, path, inclusion.included) : 0;
}

/* As when a header is read twice, and a macro names what it includes. */
static bool is_ambiguous(const struct c_unit *whole, const struct inclusion *inclusion)
{
	BUFFER_EACH (&whole->inclusions, struct inclusion, other)
		if (other->offset == inclusion->offset && other->includer == inclusion->includer &&
		    !clang_File_isEqual(other->included, inclusion->included))
			return true;
	return false;
}

void headers_settle(struct c_unit *whole)
{
	BUFFER_EACH (&whole->inclusions, struct inclusion, inclusion) {
		struct c_source *from = source_of(whole, inclusion->includer);
		if (from && is_ambiguous(whole, inclusion))
			from->obstacle = "its header includes another file each time";
	}
	for (bool spreads = true; spreads;) {
		spreads = false;
		BUFFER_EACH (&whole->inclusions, struct inclusion, inclusion) {
			struct c_source *from = source_of(whole, inclusion->includer);
			struct c_source *to = source_of(whole, inclusion->included);
			if (!to || !to->is_header || to->obstacle || (from && !from->obstacle))
				continue;
			to->obstacle = word_format("%s, which cannot be copied, includes its header",
						   inclusion->includer ? name_of_file(inclusion->includer)
								       : "the command line")
					       ->text;
			spreads = true;
		}
	}
}

static bool headers_have_probes(const struct c_unit *whole)
{
	SOURCE_EACH (whole, source)
		if ((*source)->is_header && (*source)->edits.length)
			return true;
	return false;
}

static void redirect(struct c_unit *whole, const struct inclusion *inclusion)
{
	struct c_source *from = source_of(whole, inclusion->includer), *to = source_of(whole, inclusion->included);
	if (!from || from->obstacle || !to)
		return;
	if (to->copy || (inclusion->is_beside && from->is_header))
		replace_piece(from, piece_holding(from, inclusion->offset), "#include \"%s\"",
			      to->copy ?: real_path(to->name));
}

int headers_redirect(struct c_unit *whole)
{
	if (!whole->job->for_compiler || !headers_have_probes(whole))
		return 0;
	SOURCE_EACH (whole, item) {
		struct c_source *header = *item;
		if (!header->is_header || header->obstacle)
			continue;
		const char *folder = scratch_folder_like(folder_of(header->name));
		if (!folder)
			return -1;
		header->copy = word_format("%s%s", folder, basename(header->name))->text;
	}
	BUFFER_EACH (&whole->inclusions, struct inclusion, inclusion)
		redirect(whole, inclusion);
	return 0;
}

/* One source through the compiler: an instrumented copy if that works, or else the original. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/install.h"
#include "xinstrument/common/job.h"
#include "xinstrument/common/system.h"
#include "xinstrument/wrap.h"

/* The working folder, by a name that nothing else has, so that it can be taken out of paths again. */
#define HERE "././"

struct compile {
	const struct wrapping *wrapping;
	const struct command *command;
	const struct argument *source;
	const struct buffer *product;
	const char *home, *scratch; /* the folders of the source and of its copy */
};

static bool is_fortran(const struct argument *source)
{
	const char *dot = strrchr(source->text, '.');
	const char *language = source->dialect ? source->dialect : dot ? dot + 1 : "";
	return *language == 'f' || *language == 'F';
}

/* Ends a command line. The folder of aims.h comes last, so it hides nothing. */
static void add_input(const struct compile *compile, const char *dialect, const char *path, struct buffer *words)
{
	buffer_add(words, compile->product->data, compile->product->length);
	WORDS_ADD(words, is_fortran(compile->source) ? "-I" : "-idirafter", installed("include"));
	if (dialect)
		WORDS_ADD(words, "-x", dialect);
	words_add(words, path);
}

static struct buffer original_words(const struct compile *compile)
{
	struct buffer words = {0};
	command_words(compile->command, ROLES_OF_PARSING | ROLE_DEPENDS, &words);
	add_input(compile, compile->source->dialect, compile->source->text, &words);
	return words;
}

static int compile_original(const struct compile *compile)
{
	struct buffer words = original_words(compile);
	return run_compiler(&words);
}

/* An object that the program's own compiler accepts matters more than its probes. */
static int fall_back(const struct compile *compile)
{
	const struct word *cause = word_of(fault_text());
	int status = compile_original(compile);
	if (!status && !compile->wrapping->quiet)
		say("%s; %s is compiled plain", word_text(cause), compile->source->name);
	return status;
}

/* A second set of probes would count everything twice. */
static int compile_probed(const struct compile *compile)
{
	if (!compile->wrapping->quiet)
		say("%s was written by xinstrument, and keeps the probes that it has", compile->source->name);
	return compile_original(compile);
}

static void replace_all(struct buffer *text, const char *from, const char *to)
{
	struct buffer result = {0};
	const char *rest = text->data ? text->data : "";
	for (const char *found; (found = strstr(rest, from)); rest = found + strlen(from))
		buffer_print(&result, "%.*s%s", (int)(found - rest), rest, to);
	buffer_print(&result, "%s", rest);
	buffer_free(text);
	*text = result;
}

static const char *as_make_writes(const char *path)
{
	struct buffer text = {0};
	for (const char *c = path; *c; c++)
		buffer_print(&text, "%s%c", *c == '$' ? "$" : strchr(" \t#", *c) ? "\\" : "", *c);
	return text.length ? word_take(&text)->text : "";
}

/* Has the compiler read the original for its messages, or with `unwanted` for its dependencies. */
static int check_original(const struct compile *compile, struct buffer *unwanted)
{
	struct buffer words = original_words(compile);
	words_add(&words, "-fsyntax-only");
	if (!unwanted)
		words_add(&words, "-Wno-unused-command-line-argument");
	return run(&words, NULL, unwanted);
}

/* Compilers drop a leading "./" from dependencies. */
static void replace_path(struct buffer *dependencies, const char *from, const char *to)
{
	while (starts_with(to, "./"))
		to += 2;
	replace_all(dependencies, as_make_writes(from), as_make_writes(to));
}

static int mend_dependencies(const struct compile *compile, const struct source_job *job, const char *path)
{
	/* The copy of a Fortran source has lost the files that it includes. */
	if (is_fortran(compile->source)) {
		struct buffer unwanted = {0};
		int status = check_original(compile, &unwanted);
		buffer_free(&unwanted);
		return status;
	}
	struct buffer text = {0};
	int result = 0;
	if (!read_whole(path, &text)) {
		replace_path(&text, compile->scratch, compile->home);
		BUFFER_EACH (&job->headers, struct header_copy, header)
			replace_path(&text, header->path, header->name);
		result = write_whole(path, &text);
	}
	buffer_free(&text);
	return result;
}

static struct buffer copy_words(const struct compile *compile, const struct source_job *job, const char *copy)
{
	struct buffer words = {0};
	bool fortran = is_fortran(compile->source);
	command_words(compile->command, ROLE_COMPILER, &words);
	WORDS_ADD(&words, fortran ? "-I" : "-iquote", *compile->home ? compile->home : fortran ? "." : HERE);
	if (job->maps_paths && !*compile->home)
		words_add(&words, job->is_clang ? "-ffile-prefix-map=" HERE "=./" : "-ffile-prefix-map=" HERE "=");
	command_words(compile->command, ROLE_FLAG | ROLE_PRELUDE | (fortran ? 0 : ROLE_DEPENDS), &words);
	if (job->maps_paths)
		words_add(&words, word_format("-ffile-prefix-map=%s=%s", compile->scratch, compile->home)->text);
	if (job->maps_paths && isatty(STDERR_FILENO) && !command_flag(compile->command, "-f*color*"))
		words_add(&words, "-fdiagnostics-color");
	if (fortran && command_flag(compile->command, "-cpp"))
		words_add(&words, "-nocpp");
	/* The first line marker then names the source, in the debug information and in module files. */
	if (fortran)
		words_add(&words, "-fpreprocessed");
	/* gcc would split a pure function between its probes, and drop the second half where the result is unused. */
	if (fortran)
		words_add(&words, "-fno-partial-inlining");
	add_input(compile, fortran ? NULL : compile->source->dialect, copy, &words);
	return words;
}

static int compile_copy(const struct compile *compile, const struct source_job *job)
{
	const char *name = basename(compile->source->text);
	if (is_fortran(compile->source))
		name = with_suffix(name, compile->source->free_form ? ".f90" : ".f");
	const char *copy = word_format("%s%s", compile->scratch, name)->text;
	if (write_whole(copy, &job->text))
		return -1;
	BUFFER_EACH (&job->headers, struct header_copy, header)
		if (write_whole(header->path, &header->text))
			return -1;
	struct buffer words = copy_words(compile, job, copy), errors = {0};
	int result = run(&words, NULL, &errors) ? fault("the compiler refuses the instrumented copy") : 0;
	const char *dependencies = dependency_file(compile->command, compile->source);
	if (!result && dependencies)
		result = mend_dependencies(compile, job, dependencies);
	/* gcc quotes the lines that a message names, but clang those of the copy. */
	if (!result && errors.length && job->is_clang) {
		check_original(compile, NULL);
	} else if (!result) {
		replace_all(&errors, compile->scratch, compile->home);
		replace_all(&errors, HERE, "");
		fprintf(stderr, "%s%s", job->warnings.data ?: "", (char *)must_alloc(errors.data));
	}
	buffer_free(&errors);
	return result;
}

int compile_source(const struct wrapping *wrapping, const struct argument *source, const struct buffer *product)
{
	struct compile compile = {wrapping, wrapping->command, source, product, folder_of(source->text), NULL};
	if (source->language == LANGUAGE_NONE)
		return compile_original(&compile);
	if (has_probes(source))
		return compile_probed(&compile);
	struct source_job job = job_new(wrapping->command, source, wrapping->selection);
	job.for_compiler = job.reaches_headers = true;
	/* So that the trace can hold the source's text, wherever the program runs. */
	char *folder = getcwd(NULL, 0);
	job.outline.folder = folder;
	int status = 0;
	bool failed = job_instrument(&job) || (job.changed && (!(compile.scratch = scratch_folder_like(compile.home)) ||
							       compile_copy(&compile, &job)));
	if (failed)
		status = fall_back(&compile);
	else if (!job.changed)
		status = compile_original(&compile);
	if (!failed && !status && !wrapping->quiet)
		job_explain(&job);
	job_free(&job);
	free(folder);
	return status;
}

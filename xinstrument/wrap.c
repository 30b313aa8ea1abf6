#include "xinstrument/wrap.h"

#include <stdlib.h>
#include <string.h>

#include "monitor/base/install.h"
#include "xinstrument/common/system.h"

int run_compiler(struct buffer *words)
{
	int status = run(words, NULL, NULL);
	if (status == NOT_RUN)
		say("%s", fault_text());
	return status;
}

const char *with_suffix(const char *path, const char *suffix)
{
	const char *dot = strrchr(basename(path), '.');
	return word_format("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix)->text;
}

static const char *output_of(const struct command *command)
{
	const char *output = NULL;
	COMMAND_EACH (command, argument)
		if (argument->role == ROLE_OUTPUT)
			output = flag_value(argument, 2);
	return output;
}

const char *dependency_file(const struct command *command, const struct argument *source)
{
	const struct argument *passed = command_flag(command, "-Wp,-M?(M)D,*");
	if (passed) {
		const char *path = strchr(passed->text + strlen("-Wp,"), ',') + 1;
		return word_text(word_intern(path, strcspn(path, ",")));
	}
	if (!command_flag(command, "-M?(M)D"))
		return NULL;
	const char *named = flag_value(command_flag(command, "-MF*"), 3), *output = output_of(command);
	return named ? named : with_suffix(output ? output : basename(source->text), ".d");
}

/* CMake's launcher for compilers sees no link, and for Fortran there is no other. So such an object takes the library
 * in. Where ld cannot do that, as with -flto, the link will say what it lacks. */
static void add_library(const struct command *command)
{
	const char *object = output_of(command);
	if (!object || !strstr(object, "CMakeFiles/") || command_flag(command, "-@(S|flto?(=*))"))
		return;
	struct buffer text = {0}, words = {0}, errors = {0};
	if (!read_whole(object, &text) && memmem(text.data, text.length, "aims_", strlen("aims_"))) {
		const char *joined = scratch_name(object);
		WORDS_ADD(&words, "ld", "-r", "-o", joined, object, installed("lib/libaims-probes.a"));
		if (!run(&words, NULL, &errors))
			rename(joined, object);
	}
	buffer_free(&text);
	buffer_free(&errors);
}

/* Like the compiler, it goes on after a failure, so that all errors show at once. */
static int compile_each(const struct wrapping *wrapping)
{
	struct buffer product = {0};
	command_words(wrapping->command, ROLE_STAGE | ROLE_OUTPUT | ROLE_LINK, &product);
	int status = 0;
	COMMAND_EACH (wrapping->command, source) {
		int latest = source->role == ROLE_SOURCE ? compile_source(wrapping, source, &product) : 0;
		status = status ? status : latest;
	}
	buffer_free(&product);
	if (!status)
		add_library(wrapping->command);
	return status;
}

/* The compiler names its other files, such as those of --coverage, after the object. So if there are any, the object
 * lies where they belong, with a suffix that no file has. NULL with a fault. */
static const char *object_for_link(const struct command *command, const char *name)
{
	if (command_flag(command,
			 "-@(?(-)coverage|gsplit-dwarf*|save-temps*|f@(test-coverage|profile-*|branch-probabilities|"
			 "stack-usage|dump-*|callgraph-info*|save-optimization-record*|time-trace))")) {
		const char *prefix = word_format("%s%s", command_side_prefix(command), name)->text;
		return scratch_name(*prefix == '-' ? word_format("./%s", prefix)->text : prefix);
	}
	const char *folder = scratch_folder();
	return folder ? word_format("%s%s", folder, name)->text : NULL;
}

/* Compiles to a scratch object, and adds that to the link. The dependencies still speak of the program. */
static int compile_for_link(const struct wrapping *wrapping, const struct argument *source, struct buffer *link)
{
	const struct command *command = wrapping->command;
	const char *name = with_suffix(basename(source->text), ".o");
	const char *object = object_for_link(command, name), *output = output_of(command);
	if (!object) {
		say("%s", fault_text());
		return 1;
	}
	struct buffer product = {0};
	WORDS_ADD(&product, "-c", "-o", object);
	if (command_flag(command, "-M?(M)D")) {
		WORDS_ADD(&product, "-MF", dependency_file(command, source));
		if (!command_flag(command, "-M[TQ]*"))
			WORDS_ADD(&product, "-MQ", output ? output : name);
	}
	int status = compile_source(wrapping, source, &product);
	buffer_free(&product);
	words_add(link, object);
	return status;
}

/* Flags that only a compile reads would draw warnings from clang in a link of objects alone. */
static bool belongs_in_link(const struct command *command, const struct argument *argument)
{
	if (argument->role == ROLE_LANGUAGE)
		return false;
	return !command->sources || !(argument->role & (ROLE_DEPENDS | ROLE_PRELUDE));
}

static int compile_and_link(const struct wrapping *wrapping)
{
	const struct command *command = wrapping->command;
	struct buffer link = {0};
	int status = 0;
	COMMAND_EACH (command, argument) {
		int latest = 0;
		if (argument->role == ROLE_SOURCE)
			latest = compile_for_link(wrapping, argument, &link);
		else if (belongs_in_link(command, argument))
			argument_words(argument, &link);
		status = status ? status : latest;
	}
	if (!command_flag(command, "-r"))
		WORDS_ADD(&link, installed("lib/libaims-probes.a"), "-ldl");
	if (!status)
		return run_compiler(&link);
	buffer_free(&link);
	return status;
}

int wrap(const struct wrapping *wrapping)
{
	const struct command *command = wrapping->command;
	if (command->stage != STAGE_OTHER)
		setenv(WRAPPED_VARIABLE, "1", 1);
	if (command->stage == STAGE_LINK)
		return compile_and_link(wrapping);
	if (command->stage == STAGE_COMPILE && (command->sources == 1 || (command->sources && !output_of(command))))
		return compile_each(wrapping);
	struct buffer words = {0};
	command_words(command, ALL_ROLES, &words);
	if (command->sources)
		WORDS_ADD(&words, "-idirafter", installed("include"));
	return run_compiler(&words);
}

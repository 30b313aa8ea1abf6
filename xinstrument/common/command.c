#include "xinstrument/common/command.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "monitor/base/word.h"
#include "xinstrument/common/system.h"

enum { RESPONSE_DEPTH = 8 };

static const struct flag_form {
	const char *pattern;
	enum argument_role role;
	bool takes_value;
} flag_forms[] = {
	{"-[cS]", ROLE_STAGE, false},
	{"-o", ROLE_OUTPUT, true},
	{"-o!(penmp*|pt*)", ROLE_OUTPUT, false},
	{"-x", ROLE_LANGUAGE, true},
	{"-x@(c|c++|f77*|f95*|none|assembler*)", ROLE_LANGUAGE, false},
	{"-M[FTQJ]", ROLE_DEPENDS, true},
	{"-@(MD|MMD|MP|M[FTQJ]?*|Wp,-M*)", ROLE_DEPENDS, false},
	{"-@(include|imacros)", ROLE_PRELUDE, true},
	{"-@([lLTuze]|Xlinker|rpath)", ROLE_LINK, true},
	{"-@([lL]?*|Wl,*|shared*|static*|rdynamic|?(no-)pie|s|r|nostdlib|nostartfiles|nodefaultlibs|fuse-ld=*)",
	 ROLE_LINK, false},
	{"-@([IDUJBA]|i@(quote|system|dirafter|sysroot|prefix|withprefix*|multilib)|X*|-param|-sysroot|target|arch|"
	 "mllvm|module|aux-info|dump@(dir|base*)|wrapper|fintrinsic-modules-path)",
	 ROLE_FLAG, true},
	{"*", ROLE_FLAG, false},
};

static const struct source_form {
	const char *suffix, *dialect;
	enum language language;
	bool preprocessed, free_form;
} source_forms[] = {
	{"c", "c", LANGUAGE_C, false, false},
	{"@(cc|cp|cxx|cpp|CPP|c++|C)", "c++", LANGUAGE_CXX, false, false},
	{"@(f|for|ftn|f77)", "f77", LANGUAGE_FORTRAN, false, false},
	{"@(F|FOR|FTN|fpp|FPP|F77)", "f77-cpp-input", LANGUAGE_FORTRAN, true, false},
	{"f@(90|95|03|08)", "f95", LANGUAGE_FORTRAN, false, true},
	{"F@(90|95|03|08)", "f95-cpp-input", LANGUAGE_FORTRAN, true, true},
	{"@(i|ii|cu)", "@(*cpp-output|cu|cuda|hip)", LANGUAGE_OTHER, false, false},
	{"@(s|S|sx|h|hh|hpp)", "*", LANGUAGE_NONE, false, false},
};

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

static const struct source_form *source_form(const char *path, const char *dialect)
{
	const char *dot = strrchr(path, '.');
	for (const struct source_form *form = source_forms; form < source_forms + COUNT(source_forms); form++)
		if (dialect ? matches(form->dialect, dialect) : dot && matches(form->suffix, dot + 1))
			return form;
	return NULL;
}

bool is_source(const char *path)
{
	return source_form(path, NULL);
}

/* Takes the next word of a response file, in place. NULL at the end. */
static const struct word *response_word(char **text)
{
	char *from = *text + strspn(*text, " \t\r\n"), *start = from, *to = from, quote = 0;
	for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
		if (*from == '\\' && from[1])
			*to++ = *++from;
		else if (quote ? *from == quote : *from == '"' || *from == '\'')
			quote = (char)(quote ? 0 : *from);
		else
			*to++ = *from;
	}
	*text = from;
	return word_intern(start, to - start);
}

static void expand(const char *text, int depth, struct buffer *words)
{
	struct buffer file = {0};
	if (*text == '@' && depth < RESPONSE_DEPTH && !read_whole(text + 1, &file)) {
		char *rest = file.data;
		for (const struct word *word; (word = response_word(&rest));)
			expand(word->text, depth + 1, words);
	} else {
		words_add(words, text);
	}
	buffer_free(&file);
}

/* `ccache gcc` is a compiler too. */
static bool names_compiler(const char *word)
{
	return *word != '-' && !is_source(word) && !matches("*.@(o|a|so|so.*|lo|obj)", word);
}

/* -1 for a path that names none. */
static int descriptor_in(const char *path)
{
	if (matches("@(-|/dev/stdin)", path))
		return 0;
	return matches("/@(dev|proc/self)/fd/+([0-9])", path) ? (int)strtol(basename(path), NULL, 10) : -1;
}

static void read_input(struct command *command, struct argument *argument, const char *dialect)
{
	const struct source_form *form = source_form(argument->text, dialect);
	argument->role = form ? ROLE_SOURCE : ROLE_LINK;
	if (!form)
		return;
	command->sources++;
	argument->dialect = dialect;
	argument->preprocessed = form->preprocessed;
	/* -x f95 leaves the form to the suffix. */
	const struct source_form *by_suffix = source_form(argument->text, NULL);
	argument->free_form =
		form->free_form && (!by_suffix || by_suffix->language != LANGUAGE_FORTRAN || by_suffix->free_form);
	bool is_standard = !strcmp(argument->text, "-");
	argument->name = is_standard ? "<stdin>" : argument->text;
	argument->path = is_standard ? "/dev/stdin" : argument->text;
	argument->language = form->language;
	/* A named pipe can be read only once, and that is left to the compiler. */
	struct stat status;
	if (form->language && descriptor_in(argument->text) < 0 && !stat(argument->text, &status) &&
	    S_ISFIFO(status.st_mode))
		argument->language = LANGUAGE_OTHER;
}

/* Flags and the compiler's name can overrule a suffix. */
static void settle_language(const struct command *command, struct argument *source)
{
	const struct argument *form = command_flag(command, "-@(ffree-form|free|Mfree|ffixed-form|fixed|Mfixed)");
	const struct argument *cpp = command_flag(command, "-?(no)@(cpp|fpp)");
	if (source->language == LANGUAGE_FORTRAN && form)
		source->free_form = strstr(form->text, "free");
	if (source->language == LANGUAGE_FORTRAN && cpp)
		source->preprocessed = cpp->text[1] != 'n';
	COMMAND_EACH (command, compiler)
		if (compiler->role == ROLE_COMPILER && source->language == LANGUAGE_C && !source->dialect &&
		    matches("*@(++|cxx|CC|icp[cx])*", basename(compiler->text)) && !strchr(compiler->text, '='))
			source->language = LANGUAGE_CXX;
}

static enum stage stage_of(const struct command *command)
{
	if (command_flag(command, "-@(E|M|MM|fsyntax-only|###|?(-)show*|?(-)help*|-version|print-*|dump!(dir|base*))"))
		return STAGE_OTHER;
	if (command_flag(command, "-[cS]"))
		return STAGE_COMPILE;
	COMMAND_EACH (command, argument)
		if (argument->role == ROLE_SOURCE ? argument->language != LANGUAGE_NONE
						  : argument->role == ROLE_LINK && *argument->text != '-')
			return STAGE_LINK;
	return command_flag(command, "-l*") ? STAGE_LINK : STAGE_OTHER;
}

static void read_arguments(struct command *command, const char **word, const char **end)
{
	const char *dialect = NULL;
	for (bool leading = true; word < end; word++) {
		struct argument *argument = BUFFER_PUSH(&command->arguments, struct argument);
		argument->text = *word;
		leading &= argument == BUFFER_ITEMS(&command->arguments, struct argument) || names_compiler(*word);
		if (leading) {
			argument->role = ROLE_COMPILER;
		} else if (**word != '-' || !(*word)[1]) {
			read_input(command, argument, dialect);
		} else {
			const struct flag_form *form = flag_forms;
			while (!matches(form->pattern, *word))
				form++;
			argument->role = form->role;
			if (form->takes_value && word + 1 < end)
				argument->value = *++word;
		}
		if (argument->role == ROLE_LANGUAGE)
			dialect = strcmp(flag_value(argument, 2), "none") ? flag_value(argument, 2) : NULL;
	}
}

struct command command_read(char *const *words, int count)
{
	struct buffer expanded = {0};
	for (int i = 0; i < count; i++)
		expand(words[i], 0, &expanded);
	struct command command = {0};
	const char **first = BUFFER_ITEMS(&expanded, const char *);
	read_arguments(&command, first, first + BUFFER_COUNT(&expanded, const char *));
	buffer_free(&expanded);
	COMMAND_EACH (&command, argument)
		if (argument->role == ROLE_SOURCE)
			settle_language(&command, argument);
	command.stage = stage_of(&command);
	return command;
}

int command_keep_streams(const struct command *command)
{
	COMMAND_EACH (command, source)
		if (source->language && descriptor_in(source->text) >= 0 && keep_stream(descriptor_in(source->text)))
			return fault("%s: %m", source->name);
	return 0;
}

void command_free(struct command *command)
{
	buffer_free(&command->arguments);
}

void argument_words(const struct argument *argument, struct buffer *words)
{
	words_add(words, argument->text);
	if (argument->value)
		words_add(words, argument->value);
}

void command_words(const struct command *command, unsigned roles, struct buffer *words)
{
	COMMAND_EACH (command, argument)
		if (argument->role & roles)
			argument_words(argument, words);
}

const struct argument *command_flag(const struct command *command, const char *pattern)
{
	const struct argument *found = NULL;
	COMMAND_EACH (command, argument)
		if (*argument->text == '-' && matches(pattern, argument->text))
			found = argument;
	return found;
}

const char *flag_value(const struct argument *flag, size_t name_length)
{
	return !flag ? NULL : flag->value ? flag->value : flag->text + name_length;
}

int command_ask(const struct command *command, const char *dialect, struct buffer *folders, struct buffer *macros)
{
	struct buffer words = {0}, output = {0}, report = {0};
	command_words(command, ROLE_COMPILER | ROLE_FLAG, &words);
	WORDS_ADD(&words, "-E", "-dM", "-v", "-w", "-x", dialect, "/dev/null");
	int status = run(&words, &output, &report);
	char *rest = output.data;
	for (char *line; macros && (line = strsep(&rest, "\n"));)
		if (*line == '#') /* MPICH's wrapper adds its version */
			buffer_print(macros, "%s\n", line);
	rest = report.data;
	/* The headings of the list are translated, but its entries are the only lines that name just a folder. */
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct stat found;
		if (*line == ' ' && !stat(line + 1, &found) && S_ISDIR(found.st_mode))
			words_add(folders, word_of(line + 1)->text);
	}
	buffer_free(&output);
	buffer_free(&report);
	return status ? -1 : 0;
}

/* With -### a compiler prints its commands, each after a space. One that knows no -dumpdir has no prefix. */
const char *command_side_prefix(const struct command *command)
{
	struct buffer words = {0}, report = {0};
	command_words(command, ALL_ROLES, &words);
	words_add(&words, "-###");
	run(&words, &report, &report);
	const struct word *prefix = NULL;
	char *rest = report.data;
	for (char *line; !prefix && (line = strsep(&rest, "\n"));) {
		bool is_command = *line == ' ';
		for (const struct word *word; is_command && !prefix && (word = response_word(&line));)
			prefix = strcmp(word->text, "-dumpdir") ? NULL : response_word(&line);
	}
	buffer_free(&report);
	return prefix ? prefix->text : "";
}

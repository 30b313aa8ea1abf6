/* A compiler's command line, in the manner of gcc's, taken apart. */
#pragma once

#include "monitor/base/buffer.h"

enum language { LANGUAGE_NONE, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN, LANGUAGE_OTHER /* not parsed */ };

enum argument_role {
	ROLE_COMPILER = 1,
	ROLE_FLAG = 2,
	ROLE_PRELUDE = 4, /* -include and -imacros */
	ROLE_DEPENDS = 8, /* -MD and the like */
	ROLE_STAGE = 16,  /* -c and -S */
	ROLE_OUTPUT = 32,
	ROLE_LINK = 64, /* flags and inputs that only the linker reads */
	ROLE_SOURCE = 128,
	ROLE_LANGUAGE = 256, /* -x */
	ROLES_OF_PARSING = ROLE_COMPILER | ROLE_FLAG | ROLE_PRELUDE,
	ALL_ROLES = 511,
};

struct argument {
	const char *text, *value; /* `value` is the next word, if that belongs to it */
	enum argument_role role;
	enum language language;	 /* this and the rest are a source's */
	const char *name, *path; /* as the compiler calls it, and to read it by: `text`, but for standard input */
	const char *dialect;	 /* the -x in force, or NULL */
	bool preprocessed;	 /* Fortran that passes through cpp */
	bool free_form;
};

enum stage { STAGE_OTHER, STAGE_COMPILE, STAGE_LINK };

struct command {
	struct buffer arguments;
	enum stage stage;
	int sources;
};

#define COMMAND_EACH(command, item) BUFFER_EACH (&(command)->arguments, struct argument, item)

/* The words start with the compiler's. They must outlast the command. */
struct command command_read(char *const *words, int count);
void command_free(struct command *);

/* Moves each source that comes through a descriptor into memory, where it can be read more than once. */
int command_keep_streams(const struct command *);

/* Whether a compiler would take this path for a source. */
bool is_source(const char *path);

/* Appends the arguments that have one of the roles to a command line. */
void command_words(const struct command *, unsigned roles, struct buffer *words);
void argument_words(const struct argument *, struct buffer *words);

/* The last flag that matches a shell pattern, or NULL. */
const struct argument *command_flag(const struct command *, const char *pattern);

/* The value of a flag whose name has this length, joined to it or apart. NULL for NULL. */
const char *flag_value(const struct argument *, size_t name_length);

/* Appends the folders that the compiler searches for included files, and its macros as #define lines if wanted.
 * Only the compiler can tell: mpicc, for one, adds flags of its own. */
int command_ask(const struct command *, const char *dialect, struct buffer *folders, struct buffer *macros);

/* What the compiler puts before a source's name, for the files that it makes beside an object, when it also links. */
const char *command_side_prefix(const struct command *);

/* Standing in for a compiler. */
#pragma once

#include "xinstrument/common/command.h"
#include "xinstrument/common/selection.h"

/* Set for the compiler, which may itself be, or run, an xinstrument. */
#define WRAPPED_VARIABLE "XINSTRUMENT_WRAPPED"

struct wrapping {
	const struct command *command;
	const struct construct_selection *selection;
	bool quiet;
};

/* Does what the command would, with probes. Returns the compiler's exit status. */
int wrap(const struct wrapping *);

/* Compiles one source of the command. `product` holds the flags that say what to make of it, and where. */
int compile_source(const struct wrapping *, const struct argument *source, const struct buffer *product);

/* run(), which also says so if the compiler could not be started. */
int run_compiler(struct buffer *words);

/* Where the compiler would put a source's dependencies. NULL if none are asked for. */
const char *dependency_file(const struct command *, const struct argument *source);

/* A path with another suffix. */
const char *with_suffix(const char *path, const char *suffix);

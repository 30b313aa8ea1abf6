/* This folder has what the instrumentors of all languages share.
 *
 * The work on one source file. */
#pragma once

#include "xinstrument/common/command.h"
#include "xinstrument/common/selection.h"

#define C_PREAMBLE "#include <aims.h>\n#line 1 "

struct header_copy {
	const char *name, *path; /* the original's, as the compiler has it; and where the source looks for the copy */
	struct buffer text;
};

struct source_job {
	const struct command *command;
	const struct argument *source;
	const struct construct_selection *selection;
	bool for_compiler;    /* keep every line and column in its place, at the cost of looks */
	bool reaches_headers; /* the program's own belong to the outline */

	struct outline outline;
	struct buffer text;	/* the instrumented source */
	struct buffer headers;	/* the struct header_copy that it includes */
	struct buffer notes;	/* lines about what is left alone, beyond the outline's obstacles */
	struct buffer warnings; /* the preprocessor's, which the compiler cannot give of the copy */
	bool changed;		/* some probe went in */
	bool maps_paths;	/* the compiler knows -ffile-prefix-map */
	bool is_clang;
};

struct source_job job_new(const struct command *, const struct argument *source, const struct construct_selection *);
void job_free(struct source_job *);

/* Fills the job in, by its source's language. */
int job_instrument(struct source_job *);

/* Whether the source is one that xinstrument has written. */
bool has_probes(const struct argument *source);

/* Says what was left alone. */
void job_explain(const struct source_job *);

int c_instrument(struct source_job *);
int fortran_instrument(struct source_job *);

/* As fortran_instrument, given the source's text after any preprocessing. */
int fortran_instrument_text(struct source_job *, const struct buffer *text);

/* Appends a path as a string constant of C. */
void add_quoted(struct buffer *, const char *path);

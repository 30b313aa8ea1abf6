/* The constructs of one source file, as a tree, whatever its language. */
#pragma once

#include <stdio.h>

#include "monitor/base/map.h"
#include "monitor/base/word.h"

enum construct_kind { CONSTRUCT_ROUTINE, CONSTRUCT_LOOP, CONSTRUCT_IF, CONSTRUCT_COMM, CONSTRUCT_IO, CONSTRUCT_KINDS };
enum { NESTING_MAX = 1000 }; /* of constructs; what lies deeper is refused */

extern const char *const construct_kinds[CONSTRUCT_KINDS];

struct construct {
	enum construct_kind kind;
	const struct word *name, *path, *file; /* the last is the path's last component */
	int first_line, last_line;
	struct construct *parent, *routine; /* a routine has no parent, and is its own routine */
	int level, loop_depth;		    /* its ancestors; the loops among them and itself */
	bool chosen;
	const struct word *obstacle; /* why it cannot be instrumented safely */

	/* A language sets these of a routine, where they apply. */
	const struct construct *host; /* the routine in whose text it lies, and whose name chooses it too */
	const struct word *key;	      /* what calls know it by; at first its name */
	bool is_main, is_inline, in_header;

	/* See size.h. A language sets a loop's `turns`. */
	int64_t turns, work, size, least_size, inline_size;
	bool sweeps;
	struct buffer callees;
};

struct outline {
	struct buffer constructs; /* pointers, in the order of the source */
	struct map names;
	bool ignores_case;  /* as Fortran does */
	const char *folder; /* put before a relative path; NULL for none */
};

#define OUTLINE_EACH(outline, item) BUFFER_EACH (&(outline)->constructs, struct construct *, item)

struct outline outline_new(void);
void outline_free(struct outline *);

/* A routine is named `label`, and what lies in it ROUTINE:LABEL@LINE. */
struct construct *outline_add(struct outline *, struct construct *parent, enum construct_kind, const char *label,
			      const char *path, int line);

/* The name, or if it has been asked for before, the name and .2, .3 and so on. */
const struct word *outline_name_apart(struct outline *, const struct word *name);

/* Prints the chosen constructs, in the form that a selection file has. `listed`, a set of words, keeps a header's
 * from being printed again for each source. */
void outline_list(const struct outline *, struct map *listed, FILE *);

/* Says which chosen constructs are left alone, and why. */
void outline_explain(const struct outline *);

/* The first obstacle stays. That of a routine holds for all in it. NULL for either does nothing. */
void construct_block(struct construct *, const char *obstacle);

bool construct_probed(const struct construct *);

/* What its probes pass to the monitor. It needs no escapes in any language. */
const char *construct_text(const struct construct *);

/* A name in the manner of that text. */
const char *probe_escaped(const struct word *name);

/* What jumps to one place do, for the probes there to make up for. Zeroed is none. */
struct landing {
	struct buffer left;    /* pointers: of each jump, the outermost probed construct that it leaves */
	struct buffer entered; /* the probed constructs that some jump enters, the outermost first */
};

/* `from` and `to` are the innermost constructs around the jump and its target; `to` is the same for all jumps. */
void landing_add(struct landing *, struct construct *from, struct construct *to);
void landing_free(struct landing *);

/* The outermost probed construct that such a jump leaves, or NULL. */
struct construct *construct_left(struct construct *from, struct construct *to);

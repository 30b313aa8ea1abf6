/* Which constructs the user wants. One is chosen if it passes every test that was given. */
#pragma once

#include "xinstrument/construct.h"

struct selection {
	unsigned kinds;			/* a bit for each */
	int loop_depth;			/* at most; -1 for any */
	struct buffer wanted, unwanted; /* shell patterns, for a construct's name or its routine's */
	const char *path;		/* of the selection file, or NULL */
	struct map listed;		/* its lines */
	bool without_buffers;
};

enum { ALL_KINDS = (1 << CONSTRUCT_KINDS) - 1 };

struct selection selection_new(void);
void selection_free(struct selection *);

/* Adds the kinds in a list with commas. */
int selection_add_kinds(struct selection *, const char *list);

int selection_read(struct selection *, const char *path);

/* Sets `chosen` throughout. */
void selection_apply(const struct selection *, struct outline *);

/* Says which lines of the selection file name this source but none of its constructs. */
void selection_explain(const struct selection *, const struct outline *, const char *source);

/* Whether a source that can only have all its routines instrumented, or none, should have them. */
bool selection_wants_routines(const struct selection *);

/* Which constructs the user wants. One is chosen if it passes every test that was given. */
#pragma once

#include "xinstrument/common/guide.h"

struct construct_selection {
	unsigned kinds;			/* a bit for each */
	int loop_depth;			/* at most; -1 for any */
	int min_size;			/* see size.h; 0 for any */
	struct buffer wanted, unwanted; /* shell patterns, for a construct's name or its routine's */
	const char *path;		/* of the selection file, or NULL */
	struct map listed;		/* its lines */
	struct guide *guide;		/* or NULL */
	bool without_buffers;
	bool routines_hooked; /* by the command's own -finstrument-functions, so a probe would count them twice */
	struct selection_outcome *outcome; /* what all this has met so far */
};

enum { ALL_KINDS = (1 << CONSTRUCT_KINDS) - 1 };

struct construct_selection selection_new(void);
void selection_free(struct construct_selection *);

/* Adds the kinds in a list with commas. */
int selection_add_kinds(struct construct_selection *, const char *list);

int selection_read(struct construct_selection *, const char *path);

/* Sets `chosen` throughout. */
void selection_apply(const struct construct_selection *, struct outline *);

/* Says what the guide chose, and which lines of the selection file name this source but none of its constructs. */
void selection_explain(const struct construct_selection *, const char *source);

/* After a command's last source: says which names and options have chosen nothing in any. It is no failure, since a
 * build gives all its files the same options. */
void selection_explain_unused(const struct construct_selection *);

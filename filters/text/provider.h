/* What the providers of the tree's entries look like, besides file_function and table_function.
 * Each returns -1 with a fault, may run on several threads at once, and gives the same result every time. */
#pragma once

#include "filters/text/table.h"

struct node;
struct writer;

/* One of several traces in a mount, and the name of its folder. */
struct named_trace {
	const char *name;
	struct trace *trace;
};

/* Where in the tree an entry stands. It is good for the length of one call. */
struct place {
	struct trace *trace; /* that of the entry's view. NULL for an entry over several traces. */
	const char *view;    /* from the trace's own root: "", or such as "corrected/time/2-3/" */

	const struct named_trace *traces; /* all that are mounted, in the order given */
	size_t trace_count;
	const struct named_trace *first, *second; /* under diff/A/B/ */
};

typedef int placed_file_function(const struct place *, struct sink *);
typedef int placed_table_function(const struct place *, struct table *);
typedef int node_table_function(struct trace *, const struct node *, struct table *);

/* Writes the trace that a view holds, facts included (see writer_inherit). `argument` is NULL if it takes none. */
typedef int view_function(struct trace *, const char *argument, struct writer *);

/* Whether a view's argument makes sense. It runs at each look-up, so it should be cheap. The fault goes to `log`, and
 * should name what is valid. */
typedef int view_check(struct trace *, const char *argument);

enum entry_type {
	ENTRY_ABSENT, /* with a fault that says why */
	ENTRY_FOLDER,
	ENTRY_FILE,
	ENTRY_TABLE, /* a file that also opens as NAME.csv and NAME.json */
};

/* `name` is one component of a path: no slash, not "." or "..", at most 255 bytes. Others are left out. */
typedef void entry_visitor(void *context, const char *name, enum entry_type);

/* A folder whose entries depend on the trace. `path` is from that folder, with no slash at either end, and with no
 * empty, "." or ".." component. The folder itself is "". */
struct subtree {
	/* An entry_type, or -1. It is asked for each component in turn, and never for "". */
	int (*find)(const struct place *, const char *path);
	/* Visits a folder's entries. NULL if none are listed. */
	int (*list)(const struct place *, const char *path, entry_visitor *, void *context);
	/* Each is called only for a path that `find` gave that type. */
	int (*file)(const struct place *, const char *path, struct sink *);
	int (*table)(const struct place *, const char *path, struct table *);
};

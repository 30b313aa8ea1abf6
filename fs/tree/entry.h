/* Walks and lists the tree. An entry is a path that has been checked against the rows. */
#pragma once

#include "fs/tree/row.h"

enum { VIEW_DEPTH_MAX = 16 };

struct name_space;

struct entry {
	struct name_space *space;
	char *path; /* from the mount's root, which is "" */
	enum entry_type type;
	enum table_syntax syntax;
	const struct row *row; /* NULL for the root of the mount, of a trace or of a view */
	int trace;	       /* its place among the traces; NONE beside several */
	int first, second;     /* likewise, under diff/A/B/ */
	int32_t node;	       /* NONE outside nodes/N/ */
	int depth;	       /* of views */
	/* Offsets in `path`: where its views start and end, and where a subtree's own part starts. */
	size_t view_start, view_end, subtree_start;
};

/* Each gives the entry's type, or -1 if the look-up itself failed. That and ENTRY_ABSENT come with a fault, and leave
 * nothing to free. */
int entry_walk(struct name_space *, const char *path, struct entry *);
int entry_step(const struct entry *folder, const char *name, struct entry *);

void entry_free(struct entry *);

/* Visits the listed entries of a folder. -1 with a fault. */
int entry_list(const struct entry *folder, entry_visitor *, void *context);

/* The path of a name in a folder, to be freed. */
char *entry_path(const struct entry *folder, const char *name);

/* The suffix that a table's twin adds to its name: "", ".csv" or ".json". */
extern const char *const syntax_suffixes[TABLE_JSON + 1];

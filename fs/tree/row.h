/* The namespace is one table, in row.c, and a row is a path, a help line and a function.
 *
 * Each folder on a row's path has an earlier row. A component in capitals stands for a name: N for a node, and A and B
 * for traces.
 */
#pragma once

#include "filters/text/provider.h"
#include "filters/views/basis.h"

/* Files whose text the namespace serves in a way of its own. */
enum builtin { BUILTIN_NONE, BUILTIN_README, BUILTIN_LOG, BUILTIN_EVENTS, BUILTIN_FOLLOW };

struct row {
	const char *path, *help;
	bool several;  /* it stands beside the traces' folders in a mount of several */
	bool unlisted; /* it opens only by name */
	bool live;     /* it grows, or tells of errors or damage met so far, so it is made anew for each read */
	bool summed;   /* it needs no more than the totals that a trace stores */
	enum builtin builtin;

	/* One of these, unless it is built in. */
	bool folder;
	file_function *file;
	table_function *table;
	node_table_function *node_table;   /* under nodes/N/ */
	placed_file_function *placed_file; /* these two need more than a trace */
	placed_table_function *placed_table;
	const struct subtree *subtree;
	view_function *view;

	/* For a view that serves PATH/ARGUMENT/. Any other view is listed at a trace's root only. */
	const char *argument;
	view_check *check;
	const char *usage; /* the text of PATH/README */

	enum basis basis; /* what it is given of a trace with gaps */
};

extern const struct row rows[];
extern const size_t row_count;

enum entry_type row_type(const struct row *);

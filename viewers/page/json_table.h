/* A table of the tree as a member of the page's JSON, with its `rows` as its .json has them, and how many `more` there
 * are. Memory grows only with the rows that are kept. */
#pragma once

#include "filters/text/table.h"

struct table_excerpt {
	const char *key;
	size_t most_rows;
	const char *ranking; /* the column whose largest rows are kept, and come first; NULL keeps the table's order */
	int (*fill)(const void *subject, struct table *);
	const void *subject;
};

/* -1 with a fault. */
int json_table(struct sink *, struct table_excerpt);

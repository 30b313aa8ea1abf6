/* What an entry's function is given: the trace of its view, derived if need be, and the parts of its path. */
#pragma once

#include "fs/tree/entry.h"
#include "fs/tree/namespace.h"

struct scope {
	struct place place;
	const struct node *node; /* under nodes/N/ */
	char *subtree_path;

	struct name_space *space;
	struct kept *derived;
	char *view;
};

/* Holds the view's trace until scope_close. -1 with a fault. */
int scope_open(struct scope *, const struct entry *);
void scope_close(struct scope *);

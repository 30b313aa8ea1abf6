/* MPI's objects, by the site that makes them: tally/handles. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/trace.h"

enum handle_class { CLASS_COMM, CLASS_TYPE, CLASS_REQUEST, CLASS_WINDOW, CLASS_FILE, HANDLE_CLASSES };

extern const char *const handle_kind_names[HANDLE_CLASSES];

struct handle_site {
	struct handle_site_key {
		uint64_t kind;
		const struct word *name, *site; /* of the call */
	} key;
	int64_t made, freed, nodes;
	bool unsure;	     /* some of its kind were freed that the trace does not trace to a site */
	struct buffer leaks; /* of struct handle_leak, for each node that frees fewer than it makes */
};

struct handle_leak {
	const struct node *node;
	int64_t count;
	int64_t first, last; /* when the site made the first and the last of those */
};

/* Of struct handle_site, those that keep most first. Remembered on the trace. NULL with a fault. */
const struct map *handle_sites_of(struct trace *);

/* The requests that are open on a node. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/trace/event/event.h"

struct request {
	int64_t key; /* its req= */
	uint64_t order;
	struct event start; /* the send, post, coll or transfer */
};

struct requests {
	struct map open;
	uint64_t started;
	size_t of_kind[KINDS];
};

struct requests requests_new(void);

/* Takes a node's next line. If that ends a request, gives the kind of line that started it; else KINDS. */
enum kind requests_take(struct requests *, const struct event *);

/* Puts `open` in the order of starting. */
void requests_sort(struct requests *);

void requests_free(struct requests *);

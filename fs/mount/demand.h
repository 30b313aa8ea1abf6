/* Whether the work on a path is still wanted after its reader has gone. A reader that was interrupted often tries
 * again at once, so the work goes on for a few seconds, and then for as long as somebody asks for that path.
 * Any thread may call. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct path_request {
	const char *path;
	int64_t wanted_until;
	bool has_reader;
	LIST_ENTRY(path_request) all;
};

struct demand {
	pthread_mutex_t lock;
	LIST_HEAD(, path_request) requests; /* the newest first */
};

void demand_add(struct demand *, struct path_request *, const char *path);
void demand_remove(struct demand *, struct path_request *);

/* For a request whose reader has gone. Of several on one path only the oldest goes on: the others wait for its work. */
bool demand_lasts(struct demand *, struct path_request *);

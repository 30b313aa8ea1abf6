/* What the file `log` tells: the latest errors, and the work that is under way. Any thread may call. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "filters/text/meter.h"

enum { LOG_LINES = 256, PATH_SHOWN_MAX = 400 };

/* What one thread does from log_begin to log_end. */
struct long_work {
	const char *path;
	struct meter meter;
	LIST_ENTRY(long_work) all;
};

struct log {
	pthread_mutex_t lock;
	char *lines[LOG_LINES]; /* a ring */
	size_t count;
	LIST_HEAD(, long_work) works;
};

void log_init(struct log *);
void log_free(struct log *);

/* Adds "PATH: " and this thread's fault, unless the latest line says just that. */
void log_fault(struct log *, const char *path);

void log_begin(struct log *, struct long_work *, const char *path);
void log_end(struct log *, struct long_work *);

void log_write(struct log *, struct sink *);

/* A file's bytes, compressed, for reading at any offset. They stay in memory while they are few, and otherwise go to a
 * scratch file. Once written, a spool may be read by any number of threads. */
#pragma once

#include "filters/text/sink.h"
#include "monitor/base/cache.h"

struct spool;

/* What `write` puts in the sink. NULL with a fault. */
struct spool *spool_make(int (*write)(const void *context, struct sink *), const void *context);

/* One that grows, which its owner must guard. spool_add is a sink's drain, and gives -1 with a fault. */
struct spool *spool_new(void);
int spool_add(void *spool, const char *bytes, size_t length);

uint64_t spool_size(const struct spool *);
struct footprint spool_footprint(const struct spool *);

/* The range must lie inside the spool. -1 with a fault. */
int spool_read(const struct spool *, char *to, size_t length, uint64_t offset);

void spool_free(void *spool);

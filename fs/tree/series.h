/* The trees of the same traces over time. While a job runs, each snapshot of it has a tree of its own, which never
 * changes. Finished traces have just one. Any number of threads may call. */
#pragma once

#include "fs/tree/namespace.h"

/* Takes traces, OTF2 archives, and the names that a running `aimsfs record` was given. NULL with a fault. */
struct tree_series *series_open(char *const *paths, size_t count);

/* Nothing may be held. */
void series_close(struct tree_series *);

/* Each of these three holds a tree until series_release. The first makes a new one if the latest is too old, and may
 * give NULL with a fault. The last gives NULL if that tree has been idle for some seconds and is gone. */
struct name_space *series_fresh(struct tree_series *);
struct name_space *series_latest(struct tree_series *);
struct name_space *series_numbered(struct tree_series *, uint64_t number);

void series_release(struct name_space *);

struct log *series_log(struct tree_series *);

/* That of the trace at this place. */
struct follow *series_follow(struct tree_series *, int trace);

/* Whether some job was still being recorded when the series was opened. */
bool series_began_live(const struct tree_series *);

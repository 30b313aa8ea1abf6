/* The system's table of mounts. Nothing here asks a server, which may be busy or dead. */
#pragma once

#include <stdbool.h>

/* The folder's absolute path, to be freed, or NULL with errno set. */
char *mounts_resolve(const char *folder);

/* Whether a trace is mounted at that path. */
bool mounts_has(const char *resolved);

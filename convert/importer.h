/* Other tools' traces, coming in. */
#pragma once

#include "monitor/trace/writer.h"

/* Reads the OTF2 archive at `path`: a folder, or a file named NAME.otf2. -1 with a fault. */
int archive_import(const char *path, struct writer *);

/* A trace in other tools' formats. aims-formats(5) says what each holds. All depend on the events alone. */
#pragma once

#include "filters/text/provider.h"

file_function pablo_file, paragraph_file, upshot_file, paje_file, chrome_file, perfetto_file, pprof_file;
file_function avs_field_file, avs_cells_file, explorer_file;

/* The trace's own bytes. */
file_function aims_file;

/* An OTF2 archive: traces.otf2, traces.def and traces/. */
extern const struct subtree otf2_folder;

/* Writes the same files into a folder, which must be empty or not yet exist. -1 with a fault. */
int otf2_save(struct trace *, const char *folder);

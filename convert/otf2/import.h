/* OTF2 coming in. */
#pragma once

struct writer;

/* Writes the events and facts of the archive whose anchor is NAME.otf2. -1 with a fault, which names the file that is
 * damaged or missing. It tells its progress as a scan does. */
int otf2_import(const char *anchor, struct writer *);

/* A page's own markup, style and script, around its data. */
#pragma once

#include "filters/text/provider.h"

enum document { DOCUMENT_RUN, DOCUMENT_DIFF };

/* `write_members` adds to the object that has the palette, in a sink in memory. -1 with a fault. */
int document_write(enum document, const struct place *, placed_file_function *write_members, struct sink *);

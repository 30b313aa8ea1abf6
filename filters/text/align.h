/* Pads cells into columns. The rows wait in memory, or in a scratch file once they are many. */
#pragma once

#include "filters/text/sink.h"

struct aligner;

struct aligner *aligner_open(size_t columns);

/* Takes the next cell, which holds no tab or newline. A column with a number in it is set flush right. */
void aligner_add(struct aligner *, const char *cell, size_t length, bool number);

/* Writes the rows and frees the aligner. -1 with a fault. */
int aligner_close(struct aligner *, struct sink *);

/* Copies from a file to a sink. */
#pragma once

#include "filters/text/sink.h"

/* -1 with a fault, which calls the file `name`, if it does not have all those bytes. */
int copy_range(int fd, const char *name, uint64_t offset, uint64_t length, struct sink *);

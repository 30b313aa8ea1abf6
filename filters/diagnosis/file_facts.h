/* What the calls at each place do, and with which files. */
#pragma once

#include "filters/diagnosis/facts.h"

/* A map of the places' uses, remembered on the trace. NULL with a fault. */
const struct map *file_uses_of(struct trace *);

/* The slots of a place of the kind `io`, whose call has this name and site. */
void file_slots(const struct map *uses, struct code call, struct sink *);

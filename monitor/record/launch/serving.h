/* `record` is the copier of its own host, for readers on others: see monitor/part/copies.h. */
#pragma once

#include "monitor/record/gather/folders.h"

void serving_start(const struct folders *);

/* From its return on, nothing more is written. */
void serving_stop(void);

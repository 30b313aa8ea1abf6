/* The requests that a wait or a test may be for. */
#pragma once

#include "filters/now/needs.h"

/* Adds them to the stand's needs, unweighed, and sets `needed` if the call says how many it has. -1 with a fault. */
int awaited_list(struct trace *, struct stand *);

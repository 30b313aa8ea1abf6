/* --fold and --summary: a call is added to an earlier line, in the live file, and gives its own line back. */
#pragma once

#include "monitor/guest/core/track.h"

/* The call has finished, and its line is still in the live file. */
void call_fold(struct call *);

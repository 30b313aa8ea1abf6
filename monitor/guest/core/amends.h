/* The part's file of amends: changes to lines that have left the live file. Any thread may call. */
#pragma once

#include "monitor/part/amends.h"

/* Leaves a change of any sort to whoever reads the line. */
void amend_add(const struct amend *);

void amends_read(struct amending *, int thread);

/* These lines of the thread are in a gap now. */
void amends_drop(int thread, uint64_t first, uint64_t end);

void amends_forget(void);

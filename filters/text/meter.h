/* How far long work has come, from what its scans tell: for a terminal, and for the mount's log. */
#pragma once

#include "filters/text/sink.h"

/* One thread writes it, and any may read it. */
struct meter {
	_Atomic int64_t began;
	uint64_t done;
	_Atomic unsigned pass, percent;
	_Atomic bool is_told; /* so that those two mean something */
};

/* Follows this thread's scans until progress_watch(NULL, NULL). */
void meter_start(struct meter *);

unsigned meter_percent(uint64_t done, uint64_t total);

/* In nanoseconds. */
int64_t meter_now(void);
int64_t meter_age(const struct meter *);

/* Such as "12 s, pass 2, 45%". False in the first second, which is not worth a word. */
bool meter_describe(const struct meter *, char *text, size_t size);

/* For a command's main thread. If standard error is a terminal, it shows the work there as ticker.h says, until
 * meter_hide, which must come before any message. */
void meter_show(const char *label);
void meter_hide(void);

/* A sink on standard output to which the meter gives way, unless it is a file. */
struct sink meter_output(void);

/* What libaims.so offers to the library that programs link. A program keeps the copy that it was linked with, so this
 * never changes: more comes under a new name. */
#pragma once

#include <stddef.h>

#define AIMS_MONITOR aims_monitor_1

enum { ENDS_WITH_NUL = -1 };

/* A text has a length, or ENDS_WITH_NUL. `caller` is a return address in the program. */
struct aims_monitor {
	int (*recording)(void);
	int (*probe)(int probe, const char *text, int length, const void *caller);
	void (*unwind)(int scope);
	void (*land)(int scope);
	void (*count)(const char *name, int length, double value, const void *caller);
};

/* Contexts and groups, as communicators. The base context is `world`. */
#pragma once

#include "monitor/guest/pvm/task.h"

/* 0 for the wildcard, and for a context of PVM's own. */
uint32_t context_label(int context);
bool context_is_system(int context);

/* The context that the next call will use. */
int context_now(void);

struct pvm_group {
	uint64_t key;
	uint32_t label;
	int instance, tid; /* the task is a member for as long as it has this tid */
};

/* Good until the next is asked for. NULL for a name that PVM refuses, and without memory. */
struct pvm_group *group_named(const char *name);

/* One thread's counters: the kernel's own, and PAPI's. Nothing here exits or prints. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { METERS_MAX = 16, METER_NAME_BYTES = 128 };

#define OWN_METERS "cpu, system, faults, switches, memory"

struct meters {
	int count, set;
	bool usage; /* some need getrusage */
	struct counter {
		char name[METER_NAME_BYTES];
		int own; /* its place among OWN_METERS, or -1 for the next of PAPI's */
	} each[METERS_MAX];
	const char *culprit; /* the name that failed */
};

/* Starts the counters of a list with commas. NULL, or the cause of failure. Close them in either case. */
const char *meters_open(struct meters *, const char *list);

bool meters_read(const struct meters *, int64_t values[METERS_MAX]);
void meters_close(struct meters *);

/* Whether it adds up over the thread's life. `memory` is the process's peak instead. */
bool meter_is_sum(const struct counter *);

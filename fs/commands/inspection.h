/* `aimsfs check` with no trace: what this installation can do on this machine. Each answer comes from doing the thing,
 * with the installed programs, in a temporary folder. */
#pragma once

#include "fs/commands/trial.h"

struct inspection {
	const char *aimsfs, *job; /* our programs: see monitor/trial/ for the second */
	const char *folder;
	const char *paper; /* a trace of a few invented events */
	unsigned recordings;
	int status;
};

/* Prints a line for each topic, and gives the exit status. */
int inspect_machine(void);

/* The rest is for the files that do so. */

/* Prints one line. A text that follows a "no" gives the cause, a semicolon, and the way out. */
void inspection_say(struct inspection *, const char *topic, const char *answer, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* Runs `aimsfs record` with these arguments. It has passed only if the trace's event lines hold the text `wanted`. */
struct trial inspection_record(struct inspection *, const char *wanted, const char *const *arguments);
#define INSPECTION_RECORD(inspection, wanted, ...) \
	inspection_record(inspection, wanted, (const char *[]){__VA_ARGS__, NULL})

void inspect_mpis(struct inspection *);
void inspect_analyzers(struct inspection *);
void inspect_pvm(struct inspection *);
void inspect_samples(struct inspection *);
void inspect_counters(struct inspection *);
void inspect_mount(struct inspection *);
void inspect_libraries(struct inspection *);

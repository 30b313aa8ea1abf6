/* The courier does all the monitor's talking over PVM, so that the program's tasks do none, and a task that was killed
 * loses nothing. One on the host of `record` spawns one on each other host, in a context of their own, and asks. */
#pragma once

#include <pvm3.h>

#include "monitor/base/buffer.h"
#include "monitor/guest/core/parcel.h"
#include "monitor/part/clock.h"
#include "monitor/part/pvm.h"
#include "monitor/record/gather/folders.h"

/* A question is its tag and a number. The answer has the same tag. */
enum question {
	ASK_CLOCK = 1, /* a `struct clock_answer` */
	ASK_SURVEY,    /* with the machine's key: as survey_folder */
	ASK_PARTS,     /* the first parcel, or nothing when all have been sent */
	ASK_MORE,      /* likewise the next */
	ASK_REMOVE,    /* the parts are safe */
	ASK_LEAVE,
};

struct clock_answer {
	uint64_t clock;
	struct clock_reading reading;
};

/* Adds ints: how many processes are writing in the folder, then the tids that the machine's tasks there spawned. */
void survey_folder(const char *folder, uint64_t machine, struct buffer *survey);

/* Answers the parent until it leaves. */
void serve(const char *folder);

struct host {
	int64_t key; /* its daemon's tid */
	const char *name;
	int courier; /* 0 before the first question, and negative once it has failed */
	bool involved;
};

/* False if the host does not answer. `answer` is emptied first. */
bool host_ask(struct host *, const char *folder, enum question, uint64_t number, struct buffer *answer);

/* Notes, for the gatherer, how the host's clock stands to this one's. */
void host_compare_clock(struct host *, const char *folder);

/* Moves the host's parts into the folder, or notes that they are stranded. */
void host_fetch(struct host *, const char *folder);

void host_leave(struct host *);

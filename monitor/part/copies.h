/* How the parts of a running job reach a reader on another host: through the folder beside the output, and only when
 * it asks. That folder has
 *
 *	copies/request		a number, which a reader raises. Each host's one copier looks at it now and then.
 *	copies/request-home	likewise for the host of `record`, whose parts a reader there sees without a copy
 *	copies/ID/		a copy of one folder of parts, which is read as the original is
 *	copies/ID/answer	a `struct copies_answer`, and a `struct copied_part` for each part
 *
 * A reader makes no file, and a copier waits for no reader. Nothing here exits or prints.
 */
#pragma once

#include <stdbool.h>

#include "monitor/part/part.h"

#define COPIES_FOLDER "copies"
#define COPIES_REQUEST "request"
#define COPIES_HOME_REQUEST "request-home"
#define COPIES_ANSWER "answer"

struct copies_answer {
	uint64_t request;  /* the latest that is answered */
	uint64_t progress; /* it changes while a long copy goes on */
	uint64_t has_left; /* the copier's process has ended */
	uint64_t is_home, clock;
	struct clock_reading when; /* the copy has all that was recorded by then */
	char host[72];
};

struct copied_part {
	uint64_t key, presence;
};

enum { COPIER_SIGNATURES = 4096 };

/* Set the first three, and zero the rest. */
struct copier {
	const char *drop;
	uint64_t clock;
	bool is_home;
	_Atomic bool stops; /* any thread may set it */
	uint64_t answered;
	int64_t asked;				/* when it last was, in nanoseconds */
	uint64_t signatures[COPIER_SIGNATURES]; /* of files as they were last copied */
};

/* Tells readers that this host can be asked for the folder. False if the drop cannot be written. */
bool copier_enrol(struct copier *, const char *folder);

/* Whether there is a new request, which counts as answered from now on. */
bool copier_is_asked(struct copier *);

/* Copies what is new in the folder, and then answers. */
void copier_answer(struct copier *, const char *folder);

/* The nanoseconds until it should look again: many, unless somebody has asked of late. */
int64_t copier_pause(const struct copier *);

/* Tells readers not to wait. */
void copier_leave(struct copier *, const char *folder);

/* Shows the progress of waits on the terminals of those who wait. It has a thread of its own, so the seconds go on
 * while the work tells nothing. A wait shows after its first second.
 *
 * It is written at the cursor, which stays where it is, so that a prompt or a half line comes to no harm. While output
 * flows, which some program may be printing there, it goes into the terminal's title instead. Any thread may call.
 */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "filters/text/meter.h"

#define TITLE_RESTORE "\033]2;\a\033[23;2t"
#define OUTPUT_FLOWS INT64_MAX

enum notice_place { NOTICE_HIDDEN, NOTICE_AT_CURSOR, NOTICE_IN_TITLE };

struct progress_notice {
	const char *label;
	const struct meter *meter;
	/* A new descriptor of the terminal, or -1 if nothing is to be shown there now. The ticker's thread calls it. */
	int (*open_terminal)(void *context, enum notice_place);
	void *context;
	_Atomic int64_t output_at; /* when the work last gave output, or 0, or OUTPUT_FLOWS */

	/* The ticker's own. */
	_Atomic enum notice_place place;
	int terminal;
	bool is_listed;
	LIST_ENTRY(progress_notice) all;
};

struct ticker;

/* Never NULL: if its thread cannot start, it shows nothing. Do not fork and go on with it. */
struct ticker *ticker_start(void);

/* All notices must have been removed. */
void ticker_stop(struct ticker *);

void ticker_add(struct ticker *, struct progress_notice *);

/* Erases it. It may be called again. */
void ticker_remove(struct ticker *, struct progress_notice *);

/* Clears the cursor's line for output, until the caller sets `output_at` again. */
void ticker_give_way(struct ticker *, struct progress_notice *);

/* Whether a program, such as an editor, a pager or a shell at its prompt, takes the terminal's keys one by one. */
bool terminal_is_raw(int fd);

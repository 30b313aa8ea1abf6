/* What /proc tells of the process behind a request. Where it tells nothing, each answer is the one that is safe.
 *
 * The kernel sends the same request for every stat(2), whichever fields are wanted. `ls --color` wants a mode, and
 * Python's tarfile wants the size up to which it will copy. So only the program tells them apart, and all but the few
 * that are known here get a true size, however long that takes.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum requester_kind {
	REQUESTER_OTHER,
	REQUESTER_LISTS,     /* it prints names and sizes, and reads no file */
	REQUESTER_COMPLETES, /* a shell that is editing its command line */
	REQUESTER_STREAMS,   /* it reads in large blocks, and maps nothing */
};

enum requester_kind requester_kind(pid_t);

/* A new descriptor of its standard error, if that is its own terminal and it runs in the foreground. Else -1. */
int requester_terminal(pid_t);

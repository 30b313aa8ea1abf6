/* The library calls that are constructs, and the arguments that hold their data. */
#pragma once

#include "xinstrument/common/construct.h"

enum { NO_ARGUMENT = -1 };

struct call_buffers {
	int sent, received; /* positions among the arguments, from 0 */
	bool packs;	    /* as in PVM: it only copies to or from a message */
};

/* CONSTRUCT_COMM, CONSTRUCT_IO, or CONSTRUCT_KINDS for a call that is no construct. Either letter case. */
enum construct_kind library_call_kind(const char *name);

/* Likewise for a function of the C library. */
bool libc_call_is_io(const char *name);

struct call_buffers library_call_buffers(const char *name);

/* What the probe for a call's buffers passes to the monitor. NULL if neither variable has a name. */
const char *buffers_text(const struct word *sent, const struct word *received);

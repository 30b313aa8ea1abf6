/* The figures behind comm/sizes and its picture. */
#pragma once

#include "monitor/trace/trace.h"

struct volume {
	int64_t key; /* the receiver, in a row of the matrix */
	int64_t messages, bytes;
};

/* Class 0 is the empty message, and class c starts at 2^(c - 1) bytes. */
enum { SIZE_CLASSES = 64 };

struct sizes {
	struct volume classes[SIZE_CLASSES], all;
};

/* -1 with a fault. */
int sizes_count(struct trace *, struct sizes *);

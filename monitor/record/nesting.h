/* Keeps one thread's `enter` and `leave` lines in balance. */
#pragma once

#include "monitor/trace/buffer.h"
#include "monitor/trace/event.h"

/* `open` holds the thread's `enter` events that have no `leave` yet. Gives a `leave` its duration. Returns false for
 * one whose `enter` was lost. */
bool nesting_follow(struct buffer *open, struct event *);

/* Makes the `leave` of the innermost open region, at `time`. False if none is open. */
bool nesting_close(struct buffer *open, int64_t time, struct event *leave);

/* Whether a `leave` would skip an open region, whose own was lost. */
bool nesting_is_skipped(const struct buffer *open, const struct event *leave);

/* What all wrappers do. One that gets no track just calls libc. Nothing here changes errno. */
#pragma once

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/safety.h"
#include "monitor/guest/posix/names.h"
#include "monitor/guest/posix/runs.h"

#define POSIX_CALL(which) \
	{ \
		.site = CALLER(), .frame = FRAME(), .function = (which) \
	}

/* This thread's track, if the call may be recorded: not inside another call, nor where that is unsafe. */
struct live_track *posix_track(const struct posix_call *);

/* Fills in the call's file, and opens it. NULL if it is not recorded. */
struct call *posix_enter_file(struct posix_call *, int fd);

/* For a sleep, or a call whose file is found once it has returned. */
struct call *posix_enter(const struct posix_call *);

/* Ends a call that has returned. One whose file is NO_FILE leaves no line. */
void posix_finish(struct call *, const struct posix_call *, int64_t bytes);

/* What the kernel has read or written, and we have seen, whether or not it is recorded. */
static inline void bytes_seen(enum file_operation operation, int64_t bytes)
{
	count_known_bytes(operation == DOES_write, bytes);
}

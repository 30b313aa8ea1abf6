/* What all wrappers do. One that gets no track just calls libc. Nothing here changes errno. */
#pragma once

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

/* Accounts for bytes that the kernel has read or written. Those of an ordinary file stay unseen if a call that ought to
 * be recorded is not, as on a thread without a track. */
void bytes_seen(bool recorded, int fd, enum file_operation, int64_t bytes);

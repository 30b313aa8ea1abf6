/* What the kernel shows of another process's signals. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SIGNAL_BIT(number) (1ULL << ((number)-1))

struct signal_sets {
	uint64_t pending, blocked, caught;
};

/* Of a process or a thread. False if it has gone, or cannot be looked at. */
bool signal_sets_read(pid_t, struct signal_sets *);

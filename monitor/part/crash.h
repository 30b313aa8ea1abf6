#pragma once

#include <signal.h>
#include <stdbool.h>

/* Whether a process brings the signal on itself. The others come from whoever ends the job. */
static inline bool signal_is_crash(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT;
}

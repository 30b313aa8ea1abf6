#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The kernel interrupts a request for any signal to the reader, but files on a disk never give EINTR, and few programs
 * try again. So a reader is let go only for a signal that kills it or asks it to end, or if that cannot be told.
 * The handler of any other signal, such as a timer's, runs once the answer has come. */
bool reader_must_go(pid_t reader);

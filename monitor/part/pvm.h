/* What the tasks, `record` and the courier agree on about a virtual machine. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "monitor/base/checksum.h"

/* The program beside the library that waits for tasks, compares clocks and brings parts home. */
#define COURIER "aims-courier"

/* In the run's folder, once a task has been spawned: the address of the daemon that was asked. */
#define DAEMON_FILE "pvm-daemon"

/* A tid is two flags, a host and a number on that host. Number 0 is the daemon. */
enum { TID_HOST = 0x3ffc0000, TID_NUMBER = 0x3ffff, ADDRESS_BYTES = 128 };

static inline bool tid_is_task(int tid)
{
	return !(tid & ~(TID_HOST | TID_NUMBER)) && tid & TID_NUMBER;
}

/* Tids start again in each virtual machine. The address of the first task's daemon tells the machines apart. */
static inline uint64_t machine_key(const char *address)
{
	return checksum(address, strlen(address));
}

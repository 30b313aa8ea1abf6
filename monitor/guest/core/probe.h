/* This folder is what every source of events in the guest builds on: tracks, calls, notes and labels.
 *
 * The monitor's life in one process. Nothing happens until a wrapper is called, since the library also lands in
 * launchers and shells. Nothing in this folder exits, changes errno or keeps a descriptor open. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/word.h"
#include "monitor/guest/core/source.h"
#include "monitor/part/clock.h"

#define EXPORT __attribute__((visibility("default")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define CALLER() ((uintptr_t)__builtin_return_address(0))

static inline void errno_restore(const int *saved)
{
	errno = *saved;
}
/* Until the end of the block. */
#define KEEP_ERRNO __attribute__((cleanup(errno_restore), unused)) const int saved_errno = errno

/* What `aimsfs record` passed on, or NULL. */
#define SETTING(name) getenv("AIMSFS_" name)

enum probe_mode { MODE_FOLD = 1, MODE_SUMMARY = 2, MODE_PAUSED = 4, MODE_COUNTERS = 8 };

struct probe {
	unsigned mode;
	uint64_t part, clock; /* identities */
};
extern UNEXPORTED struct probe probe;

/* Starts the process's part if need be. False if it is not being recorded. */
bool probe_start(void);

/* Whether probe_start is known to say no. It takes no lock. */
bool probe_is_silent(void);

/* A forked child of a recorded process stays silent until this is called, and then is a process of its own. */
void probe_wake(void);

/* Writes the process's last notes. Runs at exit; whoever sends the part away calls it first. */
void probe_end(void);

/* One line on standard error. */
void probe_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Mixes one more number into a hash. */
static inline uint64_t hash_with(uint64_t hash, uint64_t number)
{
	hash = (hash ^ number) * 0x9e3779b97f4a7c15 + 1;
	return hash ^ hash >> 29;
}

uint64_t hash_text(uint64_t hash, const char *text);

/* How many libraries had been unloaded when the latest was loaded. Once it changes, an address may mean other code. */
extern uint64_t probe_unloads;

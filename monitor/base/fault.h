/* This folder has what any program needs, and knows nothing of traces.
 *
 * How a failure's cause travels to whoever can show it, and how long work learns that it should stop. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum fault_code {
	FAULT_INPUT,  /* what was asked for, or read, makes no sense */
	FAULT_SYSTEM, /* the machine failed us, and another try may work */
	FAULT_INTERRUPTED,
};

/* Each keeps one line of cause and a code for this thread, and returns -1. The arguments may include fault_text().
 * `fault` gives FAULT_SYSTEM if the format has %m, and else FAULT_INPUT. `fault_wrap` keeps the latest code. */
int fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
int fault_as(enum fault_code, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define fault_wrap(...) fault_as(fault_code(), __VA_ARGS__)

/* The latest on this thread. */
const char *fault_text(void);
enum fault_code fault_code(void);

/* Prints "PROGRAM: " and one line on standard error. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* From now on this thread's long work asks `wanted` whether to stop. NULL: never. */
void interrupt_watch(bool (*wanted)(void *), void *context);

/* True, with the cause set, if the work should stop. Scans ask once a chunk. */
bool interrupted(void);

/* When a thread that now begins to wait must wake to ask that, on the clock of pthread's timed waits. */
struct timespec interrupt_next_look(void);

/* From now on this thread's scans tell `told`, once a chunk, how many of their events they have read. NULL: none. */
void progress_watch(void (*told)(void *, uint64_t done, uint64_t total), void *context);
void progress_tell(uint64_t done, uint64_t total);

_Noreturn void out_of_memory(void);

/* Returns `memory`, or ends the program with a message if it is NULL. Never for the monitor, which is a guest. */
static inline __attribute__((returns_nonnull)) void *must_alloc(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

/* Zeroed memory for `count` things, through must_alloc(). */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* A copy, likewise. */
void *duplicate(const void *, size_t size) __attribute__((returns_nonnull));

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* For a variable of a hot path. It spares each use a look into the table of a shared library. */
#define UNEXPORTED __attribute__((visibility("hidden")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

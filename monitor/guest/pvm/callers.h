/* Who makes each call. PVM has no profiling interface, and its libraries call their own public functions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum caller_kind {
	CALLER_PROGRAM,
	CALLER_IGNORED, /* PVM's libraries, or any code of a process that is not recorded */
	CALLER_UNCLEAR, /* PVM inside a call, else the program: a tail call, or a module that holds both */
};

struct caller {
	uintptr_t address;
	enum caller_kind kind;
	/* In a routine of libfpvm3, the program's return address lies this far above the wrapper's frame. Else 0. */
	size_t site_offset;
	const struct caller *next;
};

enum { CALLER_BUCKETS = 1024 };
extern const struct caller *callers[CALLER_BUCKETS];

/* `frame` is the wrapper's canonical frame address, and the wrapper must be running. */
const struct caller *caller_learn(uintptr_t address, uintptr_t frame);

static inline const struct caller *caller_at(uintptr_t address, uintptr_t frame)
{
	const struct caller *caller = __atomic_load_n(&callers[address % CALLER_BUCKETS], __ATOMIC_ACQUIRE);
	while (caller && caller->address != address)
		caller = caller->next;
	return caller ? caller : caller_learn(address, frame);
}

static inline uintptr_t caller_site(const struct caller *caller, uintptr_t frame)
{
	return caller->site_offset ? *(const uintptr_t *)(frame + caller->site_offset - sizeof frame) : caller->address;
}

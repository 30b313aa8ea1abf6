/* Walks a thread's own stack, also in a signal handler. It stops where it is not sure. */
#pragma once

#include <ucontext.h>

#include "monitor/guest/stacks/cfi.h"
#include "monitor/part/stream.h"

enum { RULE_BITS = 11 };

struct registers {
	uintptr_t pc;
	uintptr_t values[REGISTERS];
	uint64_t known;		      /* a bit for each value */
	uintptr_t slots[SAVED_COUNT]; /* by SAVED_FP and so on: where the value was read, if it is no witness yet */
	bool was_interrupted;	      /* `pc` is the next instruction to run, and no return address */
};

/* A word of the stack that decided a walk. Another walk from the same place that finds the same words gives the same
 * frames. The place of each follows from those before it. */
struct witness {
	const uintptr_t *slot;
	uintptr_t value;
};

/* One thread's. Zeroed is ready. */
struct unwinder {
	uintptr_t stack_low, stack_high; /* of the thread's own stack, if they are known */
	bool is_confined; /* to that stack, which is another thread's: anything else may go at any moment */

	/* The latest walk, innermost first. */
	int count, witness_count;
	bool is_whole, met_unknown_code;
	uintptr_t addresses[WALK_FRAMES_MAX]; /* each of a byte of the frame's instruction */
	uint64_t frames[WALK_FRAMES_MAX];
	struct witness witnesses[4 * WALK_FRAMES_MAX];

	struct known_rule {
		uintptr_t address;
		uint64_t frame;
		uint32_t epoch;
		struct frame_rule rule;
	} rules[1 << RULE_BITS];
};

/* The caller's registers, for a function with a frame pointer: pass __builtin_frame_address(0) and its CFA. */
void registers_of_caller(struct registers *, const uintptr_t *frame, uintptr_t cfa);
void registers_of_signal(struct registers *, const ucontext_t *);

void unwind(struct unwinder *, struct registers *);

/* The frame for an address. Its image may be IMAGE_UNKNOWN. */
uint64_t unwinder_frame(struct unwinder *, uintptr_t address);

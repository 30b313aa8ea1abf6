/* Reads the call frame information in .eh_frame: how to get from an instruction to its function's caller. It takes no
 * lock, allocates nothing, and survives a table that is no longer there. */
#pragma once

#include "monitor/guest/stacks/memory.h"

/* DWARF's numbers. BASE is the other register that compilers base a frame on. */
#ifdef __aarch64__
enum { REGISTER_BASE = 19, REGISTER_FP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31, REGISTERS };
#else
enum { REGISTER_BASE = 3, REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, REGISTERS };
#endif

enum place_kind {
	PLACE_SAME,	   /* the function has not touched it */
	PLACE_UNDEFINED,   /* for the return address: there is no caller */
	PLACE_UNKNOWN,	   /* by a rule that we do not follow */
	PLACE_REGISTER,	   /* it is the register plus the offset */
	PLACE_AT_REGISTER, /* it is stored there */
	PLACE_AT_CFA,
};

struct cfi_place {
	int32_t offset;
	uint8_t kind, base;
};

enum { SAVED_RETURN, SAVED_FP, SAVED_BASE, SAVED_COUNT };

/* The canonical frame address, CFA, is the caller's stack pointer. */
struct frame_rule {
	struct cfi_place cfa, saved[SAVED_COUNT];
	bool is_signal; /* the caller was interrupted, and made no call */
};

/* `table` is the image's .eh_frame_hdr. Where there is no rule that we can follow, the CFA is PLACE_UNKNOWN. */
struct frame_rule cfi_rule(uintptr_t table, uintptr_t address);

/* Datatypes: their sizes, and their names, which may come after their first use. */
#pragma once

#include "monitor/guest/mpi/backend/handles.h"

/* Notes which type, request or file the call makes or frees, given its address, so that readers can pair the two. */
#define CALL_NAMES_HANDLE(call, at) \
	((at) ? pairs_add(&(call)->line->pairs, KEY_HANDLE, (int64_t)HANDLE(*(at))) : (void)0)

int64_t type_size_slowly(MPI_Datatype, uint32_t *label);

/* The size of `count` elements, or NONE if MPI will refuse them. `label` is 0 for an unnamed predefined type. */
ALWAYS_INLINE int64_t type_bytes(int64_t count, MPI_Datatype type, uint32_t *label)
{
	const struct handle_info *known = handle_find(HANDLE_TYPE, HANDLE(type));
	int64_t size, bytes;
	if (LIKELY(known && known->size != NONE)) {
		size = known->size;
		*label = known->label;
	} else {
		uint32_t found; /* so that the caller's can stay in a register */
		size = type_size_slowly(type, &found);
		*label = found;
	}
	if (UNLIKELY(count < 0 || size < 0 || __builtin_mul_overflow(count, size, &bytes)))
		return count ? NONE : 0;
	return bytes;
}

void type_name(MPI_Datatype, const char *name);
void type_forget(const MPI_Datatype *);

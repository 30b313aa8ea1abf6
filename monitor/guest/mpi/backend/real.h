/* The files of this folder are compiled once for each MPI, as its backend. The library links to none of them, so
 * functions come through REAL(), and Open MPI's predefined handles through a table. */
#pragma once

#include <mpi.h>

#include "monitor/guest/mpi/entry/entry.h"

/* Functions that only another MPI's header declares, with MPI_SESSION_NULL if sessions are among them. A session's
 * handle is as wide as any other. */
#ifndef MPI_SESSION_NULL
typedef MPI_Comm MPI_Session;
#endif
#include "borrowed.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define REAL(name) ((typeof(&PMPI_##name))(void (*)(void))mpi_real[F_##name])
#define HANDLE(handle) ((uintptr_t)(handle))

#ifdef OPEN_MPI
// clang-format off
#define PREDEFINED_LIST(X) \
	X(ompi_mpi_comm_world) X(ompi_mpi_comm_self) X(ompi_mpi_comm_null) X(ompi_mpi_datatype_null) \
	X(ompi_mpi_byte) X(ompi_mpi_int) X(ompi_mpi_op_min) X(ompi_mpi_errors_return) X(ompi_mpi_info_null) \
	X(ompi_mpi_group_null) X(ompi_request_null)
// clang-format on
#define PREDEFINED_MEMBER(name) void *name;
extern UNEXPORTED struct predefined {
	PREDEFINED_LIST(PREDEFINED_MEMBER)
} predefined;
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)predefined.name)
#endif

bool real_bind(void);

/* For a function that is newer than MPI-3.0, which the running MPI may lack whatever its header said: NULL then.
 * REAL() is for the older ones, and for those that must come with a function that the program has called. */
void *real_function(const char *name);

/* Where a status's layout is part of the MPI's binary interface, reading it saves two calls a message. */
static inline int64_t status_bytes(const MPI_Status *status)
{
#if defined(MPI_ABI_VERSION)
	MPI_Count bytes = NONE;
	REAL(Get_elements_x)(status, MPI_BYTE, &bytes);
	return bytes;
#elif defined(OPEN_MPI)
	return (int64_t)status->_ucount;
#else
	return (int64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 | (unsigned)status->count_lo;
#endif
}

static inline bool status_cancelled(const MPI_Status *status)
{
#if defined(MPI_ABI_VERSION)
	int cancelled = false;
	REAL(Test_cancelled)(status, &cancelled);
	return cancelled;
#elif defined(OPEN_MPI)
	return status->_cancelled;
#else
	return status->count_hi_and_cancelled & 1;
#endif
}

/* Asking about a bad handle would raise the error on another handler than the program's own call does. MPICH's handles
 * are integers with their kind in them. */
#ifdef MPICH_NUMVERSION
#define IS_PLAUSIBLE(handle, null) ((unsigned)(handle) >> 30 && ((handle)&0x3c000000) == (null))
#else
#define IS_PLAUSIBLE(handle, null) ((handle) && (handle) != (null))
#endif

static inline bool type_is_plausible(MPI_Datatype type)
{
	return IS_PLAUSIBLE(type, MPI_DATATYPE_NULL);
}

static inline bool comm_is_plausible(MPI_Comm comm)
{
	return IS_PLAUSIBLE(comm, MPI_COMM_NULL);
}

int error_class(int code);

/* Stamps the exit. A call that failed started nothing, unless it only cut a message short. */
void mpi_failed(struct call *, int code);

static inline void mpi_return(struct call *call, int result)
{
	call_return(call);
	if (UNLIKELY(result != MPI_SUCCESS))
		mpi_failed(call, result);
}

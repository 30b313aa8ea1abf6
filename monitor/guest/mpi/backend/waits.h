/* Every form of wait and test. MPI overwrites the handles that it completes, so they are copied first, and it is
 * given statuses where the program ignores them. */
#pragma once

#include "monitor/guest/mpi/backend/requests.h"

enum { WAIT_FEW = 16 };

struct awaited {
	MPI_Request handle;
	struct mpi_request *request;
};

struct mpi_wait {
	int count;
	bool shown; /* its requests are on the call's line */
	const MPI_Request *handles;
	struct awaited *awaited;
	MPI_Status *statuses;
	void *memory;
	struct awaited few_awaited[WAIT_FEW];
	MPI_Status few_statuses[WAIT_FEW];
};

enum wait_form {
	WAIT_ONE_STATUS = 1,
	WAIT_BLOCKS_FOR_ALL = 2,
};

/* Leaves `few_awaited` as it is. */
static inline void wait_of_few(struct mpi_wait *wait, int count, const MPI_Request *handles, MPI_Status *statuses)
{
	wait->count = count;
	wait->shown = false;
	wait->handles = handles;
	wait->awaited = wait->few_awaited;
	wait->statuses = statuses;
	wait->memory = NULL;
}

/* Returns the statuses to pass to MPI. */
MPI_Status *wait_begin(struct mpi_wait *, struct call *, int count, const MPI_Request *, MPI_Status *, unsigned form);

/* MPI has reported `done` requests: those at `indices`, or without them the first ones. */
void wait_end(struct mpi_wait *, struct call *, int result, int done, const int *indices);

/* An output argument, which a call that failed may have been given as NULL. */
static inline int output(const int *value)
{
	return value ? *value : 0;
}

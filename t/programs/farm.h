/* The parts of a master and its workers. A task is a number of milliseconds to work, and a negative one means stop. */
#pragma once

#include "planted.h"

/* Waits for a request, and gives the worker that made it. */
HELPER int next_request(void)
{
	MPI_Status status;
	MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
	return status.MPI_SOURCE;
}

HELPER void ask(void)
{
	MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
}

/* Does the task that the master answers with. False if there is none left. */
HELPER bool do_task(void)
{
	int task;
	MPI_Recv(&task, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
	if (task > 0)
		work(task);
	return task >= 0;
}

HELPER void be_worker(void)
{
	do
		ask();
	while (do_task());
}

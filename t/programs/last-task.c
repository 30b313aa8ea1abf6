/* The longest task is handed out last, to the last worker. */
#include "farm.h"

int main(int argc, char **argv)
{
	begin(argc, argv);
	int tasks_left[size];
	for (int i = 0; i < size; i++)
		tasks_left[i] = STEPS;
	for (int i = 0; rank == 0 && i < (STEPS + 1) * (size - 1); i++) {
		int worker = next_request(), remaining = tasks_left[worker]--;
		int task = healthy ? LONG_MS : remaining == 1 && worker == size - 1 ? 2 * LONG_MS : SHORT_MS;
		MPI_Send(remaining ? &task : &(int){-1}, 1, MPI_INT, worker, 0, WORLD);
	}
	for (bool more = rank > 0; more; more = do_task())
		MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD); /* culprit */
	return MPI_Finalize();
}

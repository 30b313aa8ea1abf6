/* Compares clocks by the quickest of several round trips. */
#include "monitor/guest/core/notes.h"
#include "monitor/guest/mpi/backend/collect.h"

enum { ROUND_TRIPS = 24 };

struct answer {
	uint64_t clock;
	int64_t ticks;
};

static void ask(MPI_Comm comm, int parent)
{
	struct answer best = {0}, answer;
	int64_t quickest = INT64_MAX, own = 0;
	for (int i = 0; i < ROUND_TRIPS; i++) {
		int64_t before = clock_ticks();
		if (REAL(Sendrecv)(NULL, 0, MPI_BYTE, parent, 0, &answer, sizeof answer, MPI_BYTE, parent, 0, comm,
				   MPI_STATUS_IGNORE) != MPI_SUCCESS)
			return;
		int64_t trip = clock_ticks() - before;
		if (trip < quickest) {
			quickest = trip;
			best = answer;
			own = before + trip / 2;
		}
	}
	note_same_moment(own, best.clock, best.ticks);
}

static void answer_to(MPI_Comm comm, int child)
{
	for (int i = 0; i < ROUND_TRIPS; i++) {
		REAL(Recv)(NULL, 0, MPI_BYTE, child, 0, comm, MPI_STATUS_IGNORE);
		struct answer answer = {probe.clock, clock_ticks()};
		REAL(Send)(&answer, sizeof answer, MPI_BYTE, child, 0, comm);
	}
}

void clocks_compare(MPI_Comm comm)
{
	int rank = 0, size = 1;
	REAL(Comm_rank)(comm, &rank);
	REAL(Comm_size)(comm, &size);
	for (int step = 1; step < tree_reach(rank, size); step *= 2)
		answer_to(comm, rank + step);
	if (rank)
		ask(comm, tree_parent(rank));
}

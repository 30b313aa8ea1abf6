/* The monitor's own traffic: it compares clocks, and brings the parts to where `aimsfs record` can see them.
 * It runs on private communicators, and ranks that share a clock and a folder exchange no messages. */
#pragma once

#include "monitor/guest/mpi/backend/real.h"

/* After MPI_Init, on every rank. */
void collect_begin(void);

/* Before MPI_Finalize, and inside it after the program's own callbacks, which may still communicate. */
void collect_during(struct call *finalize);
void collect_end(void);

/* For ranks that cannot confer: a part that is not at home is copied beside the output when the process ends. */
void collect_without_mpi(void);

/* Measures the clocks of the communicator's ranks against each other's, down a tree. */
void clocks_compare(MPI_Comm);

/* Each rank that is `away` copies its own part into `drop`. Returns whether this one's is proven to be where the rank
 * that `stores` would find it. If not, no copy is left. */
bool parts_deposit(MPI_Comm, bool away, bool stores, const char *drop);

/* Moves the parts of the ranks that are `away` to rank 0, which stores them in `folder`. Returns whether all arrived.
 */
bool parts_send(MPI_Comm, bool away, const char *folder);

/* Rank 0 is the root of a binomial tree. A rank's children are itself plus each power of two below this. */
static inline int tree_reach(int rank, int size)
{
	return rank ? LESSER(rank & -rank, size - rank) : size;
}

static inline int tree_parent(int rank)
{
	return rank & (rank - 1);
}

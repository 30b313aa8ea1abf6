/* What a rank gives to a collective and gets from it, in bytes, its own share included. MPI_IN_PLACE changes neither.
 */
#pragma once

#include "monitor/guest/mpi/backend/transfer.h"

/* Counts and types as the call has them. Nothing is read through them unless it matters on this rank. */
struct amount {
	int64_t count;
	const void *counts; /* one for each rank, if `count_size` is not 0 */
	size_t count_size;
	MPI_Datatype type;
	const MPI_Datatype *types;
};

#define ONE(count_, type_) (&(struct amount){.count = (count_), .type = (type_)})
#define EACH(counts_, type_) (&(struct amount){.counts = (counts_), .count_size = sizeof *(counts_), .type = (type_)})
#define EACH_TYPED(counts_, types_) \
	(&(struct amount){.counts = (counts_), .count_size = sizeof *(counts_), .types = (types_)})

struct transfer barrier(struct call *, MPI_Comm);
struct transfer broadcast(struct call *, const struct amount *, int root, MPI_Comm);
struct transfer reduction(struct call *, const struct amount *, int root, MPI_Comm);
struct transfer reduction_for_all(struct call *, const struct amount *, MPI_Comm);
struct transfer exclusive_scan(struct call *, const struct amount *, MPI_Comm);
struct transfer reduce_scatter(struct call *, const struct amount *, MPI_Comm);

/* `buffer` is the one that may be MPI_IN_PLACE. */
struct transfer gathering(struct call *, const void *buffer, const struct amount *sent, const struct amount *received,
			  int root, MPI_Comm);
struct transfer scattering(struct call *, const void *buffer, const struct amount *sent, const struct amount *received,
			   int root, MPI_Comm);
struct transfer all_gather(struct call *, const void *buffer, const struct amount *sent, const struct amount *received,
			   MPI_Comm);
struct transfer all_to_all(struct call *, const void *buffer, const struct amount *sent, const struct amount *received,
			   MPI_Comm);

struct transfer neighbour_gather(struct call *, const struct amount *sent, const struct amount *received, MPI_Comm);
struct transfer neighbour_exchange(struct call *, const struct amount *sent, const struct amount *received, MPI_Comm);

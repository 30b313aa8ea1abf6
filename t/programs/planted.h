/* What the programs with a planted fault share.
 *
 * Each has one fault, and loses it when given the argument `healthy`. The comment `culprit` marks the site that a
 * diagnosis should name. Work is a sleep, so that the faults hold on a machine with few or busy cores.
 */
#pragma once

#include <errno.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define HELPER __attribute__((no_instrument_function, unused)) static
#define WORLD MPI_COMM_WORLD

enum { STEPS = 3, LONG_MS = 400, SHORT_MS = 80, DISTURBED_MS = 40 };

static int rank, size;
static bool healthy;

HELPER void begin(int argc, char **argv)
{
	healthy = argc > 1 && strcmp(argv[1], "healthy") == 0;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
}

HELPER double clock_seconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

/* A busy machine wakes a sleeper late. The next sleep is shorter by as much, so that lateness does not add up.
 * One that is very late has changed the fault, and says so. */
HELPER void work(double milliseconds)
{
	static double overslept;
	double until = clock_seconds(CLOCK_MONOTONIC) + milliseconds / 1000 - overslept;
	struct timespec wake = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) == EINTR)
		;
	overslept = clock_seconds(CLOCK_MONOTONIC) - until;
	if (overslept > DISTURBED_MS / 1000.0)
		fprintf(stderr, "disturbed: rank %d woke %.0f ms late\n", rank, 1000 * overslept);
}

/* One step's work, of which the rank `slow` has five times as much as the others, unless the run is healthy. */
HELPER void work_unevenly(int slow)
{
	work(healthy || rank == slow ? LONG_MS : SHORT_MS);
}

/* A window of one int on each rank. */
HELPER MPI_Win open_window(MPI_Comm comm)
{
	int *memory;
	MPI_Win window;
	MPI_Win_allocate(sizeof *memory, sizeof *memory, MPI_INFO_NULL, comm, &memory, &window);
	return window;
}

/* The ranks from `first` to `last`. */
HELPER MPI_Group group_of(int first, int last)
{
	MPI_Group world, some;
	MPI_Comm_group(WORLD, &world);
	MPI_Group_range_incl(world, 1, (int[][3]){{first, last, 1}}, &some);
	MPI_Group_free(&world);
	return some;
}

HELPER int left(void)
{
	return rank > 0 ? rank - 1 : MPI_PROC_NULL;
}

HELPER int right(void)
{
	return rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
}

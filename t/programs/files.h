/* What the programs with a fault in their I/O share. The fault lasts a fixed time, whatever the file system's speed.
 * The twins only work: on a busy disk one byte can take long. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "planted.h"

enum { FAULT_MS = 150 };

/* A file of the rank's own, or with `shared` one for all. It has no name once all have opened it. */
HELPER int scratch_file(const char *program, bool shared)
{
	char name[64];
	snprintf(name, sizeof name, "%s.%s.%d", program, healthy ? "healthy" : "faulty", shared ? 0 : rank);
	int fd = healthy ? -1 : open(name, O_RDWR | O_CREAT, 0600);
	MPI_Barrier(WORLD);
	if (fd >= 0)
		unlink(name);
	return fd;
}

/* True for FAULT_MS from its first call in a step, unless the run is healthy. */
HELPER bool fault_lasts(void)
{
	static double until;
	double now = clock_seconds(CLOCK_MONOTONIC);
	until = until > 0 ? until : now + FAULT_MS / 1000.0;
	if (healthy || now > until)
		until = 0;
	return until > 0;
}

HELPER void must(long result)
{
	if (result < 0)
		MPI_Abort(WORLD, 1);
}

HELPER int run_steps(void (*step)(int fd), int fd)
{
	for (int i = 0; i < STEPS; i++) {
		work(healthy ? LONG_MS : SHORT_MS / 4);
		step(fd);
		MPI_Barrier(WORLD);
	}
	return MPI_Finalize();
}

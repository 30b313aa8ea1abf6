/* For programs that time their own waits. Each prints lines of a pattern and seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(double milliseconds)
{
	for (double end = now() + milliseconds / 1e3; now() < end;)
		for (volatile int i = 0; i < 200; i++)
			;
}

/* Two threads on one core might never meet at a lock. So each counts its requests, and the holder waits until the other
 * has made one, or has had all its turns. */
static _Atomic int requests, turns_begun;

static void await_rival(int own_turn, int turns)
{
	int begun = ++turns_begun;
	while (requests == begun && begun - own_turn - 1 < turns)
		;
}

struct mode {
	const char *name;
	void (*run)(void);
};

/* Runs the modes that the arguments name. The table ends with a row of zeros. */
static int run_modes(int argc, char **argv, const struct mode *modes)
{
	int provided;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
	for (int i = 1; i < argc; i++)
		for (const struct mode *mode = modes; mode->name; mode++)
			if (strcmp(mode->name, argv[i]) == 0)
				mode->run();
	return MPI_Finalize();
}

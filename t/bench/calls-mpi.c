/* Nanoseconds for a call of small messages to itself: the best of many batches, each long enough for several flushes.
 * The argument puts so many frames between main and the loop. Each kind of loop is timed bare, and with the floor
 * around each call: two readings of the clock and a store, which no tracer can go below. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 25, ROUNDS = 16384, STAMPS = 8192 };

static volatile struct {
	uint64_t start, end;
} stamps[STAMPS];

static inline uint64_t read_clock(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_nsec;
#endif
}

#define BARE(call) call
#define STAMPED(call) \
	do { \
		static unsigned count; \
		uint64_t start = read_clock(); \
		call; \
		stamps[count++ % STAMPS] = (__typeof__(*stamps)){start, read_clock()}; \
	} while (0)

#define LOOPS(name, AROUND) \
	static __attribute__((noinline)) void name##_blocking(void) \
	{ \
		for (long i = 0, in; i < ROUNDS; i++) { \
			AROUND(MPI_Send(&i, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD)); \
			AROUND(MPI_Recv(&in, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)); \
		} \
	} \
	static __attribute__((noinline)) void name##_waiting(void) \
	{ \
		MPI_Request request; \
		for (long i = 0, in; i < ROUNDS; i++) { \
			AROUND(MPI_Irecv(&in, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD, &request)); \
			AROUND(MPI_Send(&i, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD)); \
			AROUND(MPI_Wait(&request, MPI_STATUS_IGNORE)); \
		} \
	}
LOOPS(bare, BARE)
LOOPS(stamped, STAMPED)

static struct loop {
	const char *name;
	void (*run)(void);
	int calls;
	double least;
} loops[] = {{"blocking", bare_blocking, 2, 1e9},
	     {"blocking-floor", stamped_blocking, 2, 1e9},
	     {"waiting", bare_waiting, 3, 1e9},
	     {"waiting-floor", stamped_waiting, 3, 1e9}},
  *const end = loops + sizeof loops / sizeof *loops;

static __attribute__((noinline)) void descend(long frames, const struct loop *loop)
{
	if (frames > 1)
		descend(frames - 1, loop);
	else
		loop->run();
	__asm__ volatile(""); /* so that neither call becomes a jump */
}

int main(int argc, char **argv)
{
	long frames = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	MPI_Init(&argc, &argv);
	for (int batch = 0; batch < BATCHES; batch++)
		for (struct loop *loop = loops; loop < end; loop++) {
			double start = MPI_Wtime();
			descend(frames, loop);
			double time = MPI_Wtime() - start;
			loop->least = time < loop->least ? time : loop->least;
		}
	for (const struct loop *loop = loops; loop < end; loop++)
		printf("%s %.1f\n", loop->name, loop->least * 1e9 / ROUNDS / loop->calls);
	return MPI_Finalize();
}

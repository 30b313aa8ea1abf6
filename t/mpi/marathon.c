/* marathon STEPS [WORD...]: a ring that trades a burst of messages in each step, and counts what it does in the file
 * counts.RANK. The messages of a channel differ in size, so a wrong pair shows. Some are in flight at any moment.
 *
 *	fault	in the last tenth, rank 1 has far more to compute
 *	nap	likewise, but it sleeps, which shows on busy cores too
 *	tags	some messages have the step as their tag
 *	kill	the ranks end by SIGKILL
 *	fill	rank 0 fills TMPDIR after a tenth
 */
#include <aims.h>
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BURST = 32, LAG = 3, SIZES = 101, BURST_TAG = 1, LAG_TAG = 2, WRITE_EVERY = 500 };

static char out[SIZES], in[BURST + 1][SIZES];
static long messages, bytes, writes;
static int rank, next, previous, word_count;
static char **words;

static int has(const char *word)
{
	for (int i = 0; i < word_count; i++)
		if (strcmp(words[i], word) == 0)
			return 1;
	return 0;
}

static __attribute__((noinline)) void relax(long turns)
{
	for (volatile long i = 0; i < turns; i++)
		;
}

static __attribute__((noinline)) void refine(long turns)
{
	for (volatile long i = turns; i > 0; i--)
		;
}

static int next_size(void)
{
	int size = (int)(messages++ % SIZES);
	bytes += size;
	return size;
}

static void exchange(long step, int has_tags)
{
	MPI_Request requests[2 * BURST + 1];
	for (int i = 0; i < BURST; i++)
		MPI_Irecv(in[i], SIZES, MPI_BYTE, previous, BURST_TAG, MPI_COMM_WORLD, &requests[i]);
	for (int i = 0; i < BURST; i++)
		MPI_Isend(out, next_size(), MPI_BYTE, next, BURST_TAG, MPI_COMM_WORLD, &requests[BURST + i]);
	MPI_Waitall(2 * BURST, requests, MPI_STATUSES_IGNORE);
	MPI_Bsend(out, next_size(), MPI_BYTE, next, has_tags ? LAG_TAG + step % 30000 : LAG_TAG, MPI_COMM_WORLD);
	if (step >= LAG)
		MPI_Recv(in[BURST], SIZES, MPI_BYTE, previous, has_tags ? LAG_TAG + (step - LAG) % 30000 : LAG_TAG,
			 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void fill_disk(void)
{
	static char block[4096];
	if (fork() == 0) {
		int fd = openat(open(getenv("TMPDIR"), O_RDONLY), "filler", O_WRONLY | O_CREAT, 0600);
		while (write(fd, block, sizeof block) > 0)
			;
		_exit(0);
	}
}

static void write_counts(long steps)
{
	char name[32];
	snprintf(name, sizeof name, "counts.%d", rank);
	FILE *file = fopen(name, "w");
	fprintf(file, "matrix %d %d %ld %ld\nwrites %ld\n", rank, next, messages, bytes, writes);
	fprintf(file, "calls MPI_Irecv %ld\ncalls MPI_Isend %ld\ncalls MPI_Waitall %ld\ncalls MPI_Bsend %ld\n",
		steps * BURST, steps * BURST, steps, steps);
	fprintf(file, "calls MPI_Recv %ld\ncalls MPI_Allreduce %ld\ncalls exchange %ld\ncalls solve 1\n", steps - LAG,
		steps, steps);
	fclose(file);
}

int main(int argc, char **argv)
{
	static char buffer[1 << 16];
	long steps = atol(argv[1]);
	int size, log = open("log", O_WRONLY | O_CREAT, 0600);
	words = argv + 2;
	word_count = argc - 2;
	int has_tags = has("tags"), has_fault = has("fault"), naps = has("nap");
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Buffer_attach(buffer, sizeof buffer);
	next = (rank + 1) % size;
	previous = (rank + size - 1) % size;
	aims_enter("solve");
	for (long step = 0; step < steps; step++) {
		double residual = 1;
		relax(5000);
		aims_enter("exchange");
		exchange(step, has_tags);
		aims_leave("exchange");
		if (has_fault && rank == 1 && step >= steps - steps / 10)
			refine(200000);
		if (naps && rank == 1 && step >= steps - steps / 10)
			usleep(5000);
		MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
		if (step % WRITE_EVERY == 0)
			writes += write(log, out, 10) == 10;
		if (step == steps / 10 && rank == 0 && has("fill"))
			fill_disk();
	}
	write_counts(steps);
	if (has("kill")) {
		MPI_Barrier(MPI_COMM_WORLD);
		raise(SIGKILL);
	}
	aims_leave("solve");
	for (long step = steps - LAG; step < steps; step++)
		MPI_Sendrecv(out, 0, MPI_BYTE, MPI_PROC_NULL, 0, in[0], SIZES, MPI_BYTE, previous, MPI_ANY_TAG,
			     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return MPI_Finalize();
}

/* Programs that are bound by the processor, each with a fault, and with the fix that a diagnosis proposes.
 *
 *	mended-mpi NAME [mended]	prints the seconds of its loop
 */
#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
/* A unit is about a millisecond. */
#define ROUTINE(name) \
	static __attribute__((noipa)) void name(double units) \
	{ \
		double x = units; \
		for (long i = 0; i < (long)(units * 500000); i++) \
			x = x * 0.999999 + 1e-3; \
		result = x; \
	}

enum { STEPS = 100, VALUES = 20000 };

static int rank;
static bool mended;
static volatile _Thread_local double result;

ROUTINE(common)
ROUTINE(fluid)
ROUTINE(solid)

static void sum(void)
{
	double value = 1;
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void trade(void)
{
	double value = 1;
	MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void imbalance(int step)
{
	(void)step;
	fluid(mended ? 4 : rank ? 7 : 1);
	common(6);
	sum();
}

static void two_imbalances(int step)
{
	(void)step;
	fluid(mended ? 4 : rank ? 7 : 1);
	sum();
	solid(mended ? 4 : rank ? 2 : 6);
	sum();
}

static void wandering(int step)
{
	fluid(mended ? 5 : (step + rank) % 2 ? 9 : 1);
	common(3);
	sum();
}

static void serialized(int step)
{
	double value = step;
	if (mended)
		fluid(5);
	for (int turn = 0; turn < 2; turn++) {
		if (turn == rank && !mended)
			fluid(5);
		if (turn == rank)
			MPI_Send(&value, 1, MPI_DOUBLE, 1 - rank, 0, WORLD);
		else
			MPI_Recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
	}
}

static void needless_barrier(int step)
{
	(void)step;
	fluid(rank ? 7 : 1);
	if (!mended)
		MPI_Barrier(WORLD);
	solid(rank ? 1 : 7);
	trade();
}

static void small_messages(int step)
{
	static double out[VALUES], in[VALUES];
	int count = mended ? VALUES : 1;
	common(5);
	for (int i = 0; i < VALUES / 2; i += count)
		MPI_Sendrecv(out + i, mended ? VALUES / 2 : 1, MPI_DOUBLE, 1 - rank, step, in + i, count, MPI_DOUBLE,
			     1 - rank, step, WORLD, MPI_STATUS_IGNORE);
}

/* Only the messages are mended. */
static void one_of_two(int step)
{
	static double large[100 * VALUES];
	small_messages(step);
	MPI_Allreduce(MPI_IN_PLACE, large, 100 * VALUES, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void collectives(int step)
{
	static double values[VALUES / 2];
	int count = mended ? VALUES / 2 : 1;
	(void)step;
	common(5);
	for (int i = 0; i < VALUES / 2; i += count)
		MPI_Allreduce(MPI_IN_PLACE, values + i, count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void small_io(int step)
{
	static char record[VALUES * 4];
	static int fd;
	size_t size = mended ? sizeof record : 8;
	if (!step)
		fd = open(rank ? "out.1" : "out.0", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	common(5);
	for (size_t done = 0; done < sizeof record; done += size)
		if (write(fd, record + done, size) < 0)
			abort();
	sum();
}

static void drift(int step)
{
	common(4);
	fluid(mended ? 0 : step * 0.12);
	sum();
}

static void thread_imbalance(int step)
{
	(void)step;
#pragma omp parallel num_threads(2)
	fluid(mended ? 6 : omp_get_thread_num() ? 10 : 2);
	sum();
}

static void serial_section(int step)
{
	(void)step;
	if (!mended)
		solid(8);
#pragma omp parallel num_threads(2)
	{
		if (mended)
			solid(4);
		fluid(3);
	}
	sum();
}

static void *do_share(void *units)
{
	fluid(*(double *)units);
	return NULL;
}

static void in_two_threads(double first, double second)
{
	pthread_t threads[2];
	double units[] = {first, second};
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, do_share, &units[i]);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void new_threads(int step)
{
	(void)step;
	in_two_threads(mended ? 20 : 5, mended ? 20 : 35);
	sum();
}

static sem_t begun[2], done;

static void *serve(void *own)
{
	for (sem_t *turn = own; !sem_wait(turn); sem_post(&done))
		fluid(mended ? 20 : turn - begun + rank ? 35 : 5);
	return NULL;
}

/* One rank has a pool of two threads, or each of two ranks has one. */
static void pooled(int step)
{
	int size;
	MPI_Comm_size(WORLD, &size);
	if (!step)
		sem_init(&done, 0, 0);
	for (int i = 0; i < 3 - size; i++) {
		if (!step) {
			sem_init(&begun[i], 0, 0);
			pthread_create(&(pthread_t){0}, NULL, serve, &begun[i]);
		}
		sem_post(&begun[i]);
	}
	for (int i = 0; i < 3 - size; i++)
		sem_wait(&done);
	sum();
}

static void brief_threads(int step)
{
	(void)step;
	for (int i = 0; i < 100; i++)
		if (mended) {
#pragma omp parallel num_threads(2)
			fluid(0.1);
		} else {
			in_two_threads(0.1, 0.1);
		}
	sum();
}

static void *uneven_work(void *unused)
{
	fluid(mended ? 4 : rank ? 7 : 1);
	return unused;
}

/* The next three hold the quicker rank in a call that needs nothing more from the other, except that it be in MPI. */
static void held_halo(int step)
{
	static double out[100], in[100];
	MPI_Request requests[2];
	MPI_Irecv(in, 100, MPI_DOUBLE, 1 - rank, step, WORLD, requests);
	MPI_Isend(out, 100, MPI_DOUBLE, 1 - rank, step, WORLD, requests + 1);
	uneven_work(NULL);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	common(3);
}

static void held_sum(int step)
{
	MPI_Request request;
	MPI_Iallreduce(MPI_IN_PLACE, &step, 1, MPI_INT, MPI_SUM, WORLD, &request);
	uneven_work(NULL);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	common(3);
}

static void held_file(int step)
{
	static MPI_File file;
	if (!step)
		MPI_File_open(WORLD, "ordered", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
	uneven_work(NULL);
	MPI_File_write_ordered(file, &step, 1, MPI_INT, MPI_STATUS_IGNORE);
	common(3);
	if (step == STEPS - 1)
		MPI_File_close(&file);
}

static void *read_pipe(void *end)
{
	return read(*(int *)end, &(char){0}, 1) < 0 ? end : NULL;
}

static void blocked_thread(int step)
{
	static pthread_t reader;
	static int ends[2];
	if (!step && (pipe(ends) < 0 || pthread_create(&reader, NULL, read_pipe, ends)))
		abort();
	imbalance(step);
	if (step == STEPS - 1 && close(ends[1]) == 0)
		pthread_join(reader, NULL);
}

static void rare_work(int step)
{
	common(5);
	solid(step % 10 ? 0 : mended ? 30 : 60 * rank);
	sum();
}

/* Each exchange has a rank of its own that is late. */
static void two_fields(int step)
{
	(void)step;
	fluid(mended ? 4 : rank ? 6 : 2);
	MPI_Sendrecv(NULL, 0, MPI_INT, 1 - rank, 1, NULL, 0, MPI_INT, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
	solid(mended ? 4 : rank ? 2 : 6);
	trade();
}

/* Both ranks test between their blocks, whose number wanders. */
static void tested_blocks(int step)
{
	MPI_Request request;
	int in, done = 0, blocks = mended ? 40 : (step / 3 + rank) % 2 ? 60 : 20;
	MPI_Irecv(&in, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
	for (int block = 0; block < blocks; block++) {
		fluid(0.2);
		if (!done)
			MPI_Test(&request, &done, MPI_STATUS_IGNORE);
	}
	MPI_Send(&step, 1, MPI_INT, 1 - rank, 0, WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
#define CASE(name) \
	{ \
#name, name \
	}
	static const struct {
		const char *name;
		void (*step)(int);
	} cases[] = {CASE(imbalance),
		     CASE(two_imbalances),
		     CASE(wandering),
		     CASE(serialized),
		     CASE(needless_barrier),
		     CASE(small_messages),
		     CASE(collectives),
		     CASE(small_io),
		     CASE(drift),
		     CASE(thread_imbalance),
		     CASE(serial_section),
		     CASE(one_of_two),
		     CASE(held_halo),
		     CASE(held_sum),
		     CASE(held_file),
		     CASE(blocked_thread),
		     CASE(rare_work),
		     CASE(two_fields),
		     CASE(tested_blocks),
		     CASE(new_threads),
		     CASE(brief_threads),
		     CASE(pooled)};
	int level;
	mended = argc > 2;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Barrier(WORLD);
	double start = MPI_Wtime();
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		for (int step = 0; argc > 1 && strcmp(cases[i].name, argv[1]) == 0 && step < STEPS; step++)
			cases[i].step(step);
	MPI_Barrier(WORLD);
	if (!rank)
		printf("%.6f\n", MPI_Wtime() - start);
	MPI_Finalize();
	return 0;
}

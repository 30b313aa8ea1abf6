/* Planted faults with two OpenMP threads, and each construct that waits. */
#include <omp.h>

#include "own.h"

enum { STEPS = 20, TINY_REGIONS = 20000, MIXED_STEPS = 200 };

static __attribute__((noinline)) void kernel(double milliseconds)
{
	spin(milliseconds);
}

static __attribute__((noinline)) void alone(double milliseconds)
{
	spin(milliseconds);
}

static void steps(double serial, double first, double second)
{
	double barrier = 0, idle = 0, ended[2], since = now();
	for (int step = 0; step < STEPS; step++) {
		alone(serial);
		idle += now() - since;
#pragma omp parallel num_threads(2) /* steps */
		{
			kernel(omp_get_thread_num() ? second : first);
			ended[omp_get_thread_num()] = now();
		}
		since = now();
		barrier += ended[0] > ended[1] ? ended[0] - ended[1] : ended[1] - ended[0];
	}
	printf("thread-barrier %.6f\nthread-idle %.6f\n", barrier, idle);
}

static void uneven(void)
{
	steps(0, 2, 15);
}

static void serial(void)
{
	steps(12, 3, 3);
}

static void even(void)
{
	steps(0, 15, 15);
}

/* A thread waits from when it asks until the other is about to let go. */
static void critical(void)
{
	double waited = 0, released = 0;
#pragma omp parallel num_threads(2)
	for (int step = 0; step < STEPS; step++) {
		double asked = now();
		requests++;
#pragma omp critical
		{
			waited += released > asked ? released - asked : 0;
			await_rival(step, STEPS);
			kernel(6);
			released = now();
		}
		kernel(1);
	}
	printf("thread-lock %.6f\n", waited);
}

static void tiny(void)
{
	long sum = 0;
	for (int i = 0; i < TINY_REGIONS; i++) {
#pragma omp parallel num_threads(2) reduction(+ : sum)
		sum++;
	}
	printf("sum %ld\n", sum);
}

/* Most regions are tiny, but nearly all time is in the one that is not. */
static void mixed(void)
{
	for (int step = 0; step < MIXED_STEPS; step++) {
		for (int i = 0; i < 12; i++) {
#pragma omp parallel num_threads(2)
			kernel(0);
		}
#pragma omp parallel num_threads(2) /* long */
		kernel(1);
	}
}

/* One directive with other data each time, from ever other depths, and with a region inside. */
static __attribute__((noinline)) long descend(int depth)
{
	long below = depth > 1 ? descend(depth - 1) : 0, sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
	{
		long mine = 0;
#pragma omp parallel num_threads(2) reduction(+ : mine)
		mine += omp_get_thread_num() ? 0 : depth;
		sum += mine;
	}
	return below + sum;
}

static void varied(void)
{
	long sum = 0;
	omp_set_max_active_levels(1);
	for (int i = 0; i < 400; i++)
		sum += descend(1 + i % 40);
	printf("sum %ld\n", sum);
}

/* Prints the size of each team. The runtime may give fewer threads than are asked for. */
static void sizes(void)
{
	for (int i = 0; i < 8; i++) {
		omp_set_dynamic(i >= 4);
#pragma omp parallel num_threads(2 + i % 4)
		if (omp_get_num_threads() > 1)
			printf("size=%d\n", omp_get_num_threads());
	}
}

static void barriers(void)
{
#pragma omp parallel num_threads(2)
	for (int i = 0; i < TINY_REGIONS; i++) {
#pragma omp barrier
	}
}

/* The tasks run in the closing barrier. */
static void tasks(void)
{
	double worked = 0;
#pragma omp parallel num_threads(2)
#pragma omp single nowait
	for (int i = 0; i < STEPS; i++) {
#pragma omp task
		{
			double start = now();
			kernel(5);
			double time = now() - start;
#pragma omp atomic
			worked += time;
		}
	}
	printf("worked %.6f\n", worked);
}

static int fibonacci(int n)
{
	int a = n, b = 0;
	if (n >= 2) {
#pragma omp task shared(a)
		a = fibonacci(n - 1);
#pragma omp task shared(b)
		b = fibonacci(n - 2);
#pragma omp taskwait
	}
	return a + b;
}

static void constructs(void)
{
	omp_lock_t lock;
	omp_nest_lock_t nest;
	long sum = 0, order = 0, locked = 0, nested = 0;
	int fib = 0;
	omp_init_lock(&lock);
	omp_init_nest_lock(&nest);
	omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
	{
		int copied = 0;
#pragma omp single copyprivate(copied)
		copied = 7;
#pragma omp for ordered schedule(dynamic)
		for (int i = 0; i < 6; i++) {
			kernel(0.3);
#pragma omp ordered
			order = order * 10 + i;
		}
		omp_set_lock(&lock);
		kernel(1);
		locked += copied;
		omp_unset_lock(&lock);
		omp_set_nest_lock(&nest);
		omp_set_nest_lock(&nest);
		nested++;
		omp_unset_nest_lock(&nest);
		omp_unset_nest_lock(&nest);
#pragma omp sections
		{
#pragma omp section
			fib = fibonacci(12);
#pragma omp section
			kernel(1);
		}
#pragma omp master
		MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(2)
#pragma omp atomic
		sum++;
#pragma omp parallel if (0)
		{
#pragma omp barrier
		}
	}
#pragma omp parallel for num_threads(3) schedule(dynamic) reduction(task, + : sum)
	for (int i = 0; i < 10; i++) {
#pragma omp task in_reduction(+ : sum)
		sum += 100;
	}
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop
	for (int i = 0; i < 10; i++) {
#pragma omp critical(named)
		sum += 10000;
	}
	printf("sum %ld order %ld locked %ld nested %ld fibonacci %d\n", sum, order, locked, nested, fib);
}

static void turns(void)
{
#pragma omp parallel num_threads(2)
	for (int step = 0; step < STEPS; step++) {
		spin(1);
		if (omp_get_thread_num() == (step % 7 < 3))
			MPI_Barrier(MPI_COMM_WORLD);
#pragma omp barrier
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {{"uneven", uneven},
					    {"serial", serial},
					    {"even", even},
					    {"critical", critical},
					    {"tiny", tiny},
					    {"mixed", mixed},
					    {"varied", varied},
					    {"sizes", sizes},
					    {"barriers", barriers},
					    {"tasks", tasks},
					    {"constructs", constructs},
					    {"turns", turns},
					    {0}};
	return run_modes(argc, argv, modes);
}

/* One routine of five takes nearly all the time. */
#include "planted.h"

static void prepare(void)
{
	work(healthy ? SHORT_MS : 5);
}

static void solve(void) /* culprit */
{
	work(healthy ? SHORT_MS : LONG_MS);
}

static void update(void)
{
	work(healthy ? SHORT_MS : 5);
}

static void measure(void)
{
	work(healthy ? SHORT_MS : 5);
}

static void report(void)
{
	work(healthy ? SHORT_MS : 5);
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0; step < STEPS; step++) {
		prepare();
		solve();
		update();
		measure();
		report();
		MPI_Barrier(WORLD);
	}
	return MPI_Finalize();
}

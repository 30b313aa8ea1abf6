/* Each rank spends its time in the kernel, which makes random bytes for it. */
#include "planted.h"

#include <sys/random.h>

static void draw_from_kernel(double milliseconds)
{
	static char bytes[1 << 16];
	double until = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) + milliseconds / 1000;
	while (clock_seconds(CLOCK_PROCESS_CPUTIME_ID) < until && getrandom(bytes, sizeof bytes, 0) > 0)
		;
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	for (int step = 0; step < STEPS; step++) {
		if (healthy)
			work(LONG_MS);
		else
			draw_from_kernel(SHORT_MS);
		MPI_Barrier(WORLD); /* culprit */
	}
	return MPI_Finalize();
}

/* The work that uftrace, perf and strace also record. It prints the nanoseconds that matter for each:
 *
 *	peers calls N    N calls of an empty function take
 *	peers writes N   N writes of 8 bytes take
 *	peers spin N     are lost to interruptions in N nanoseconds of spinning, 20 frames deep
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "monitor/guest/link/aims.h"

/* Between two readings of the clock. A longer pause is another process's turn. */
enum { INTERRUPTION_MIN = 500, INTERRUPTION_MAX = 200000, FRAMES = 20 };

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static __attribute__((noinline)) void empty(void)
{
	__asm__ volatile("");
}

static long calls(long count)
{
	long start = now();
	while (count--)
		empty();
	return now() - start;
}

static long writes(long count)
{
	int fd = open("written", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	long start = now();
	while (count--)
		if (write(fd, &count, sizeof count) < 0)
			exit(1);
	return now() - start;
}

/* A sample costs too little to show in the length of a run, so the program adds up the pauses that it sees. */
static __attribute__((noinline)) long spin(long nanoseconds, int frames)
{
	long lost = frames ? spin(nanoseconds, frames - 1) : 0;
	for (long last = now(), end = last + nanoseconds, next; !frames && last < end; last = next) {
		next = now();
		lost += next - last > INTERRUPTION_MIN && next - last < INTERRUPTION_MAX ? next - last : 0;
	}
	return lost;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	long size = strtol(argv[2], NULL, 10);
	aims_enter("all"); /* a program without MPI is recorded only if it has a region */
	long result = strcmp(argv[1], "calls") == 0    ? calls(size)
		      : strcmp(argv[1], "writes") == 0 ? writes(size)
						       : spin(size, FRAMES);
	aims_leave("all");
	printf("%ld\n", result);
	return 0;
}

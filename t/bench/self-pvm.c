/* self-pvm pack|send ROUNDS: packs a number, or sends one to itself and receives it, and prints the nanoseconds of this
 * process's CPU time that a call took. */
#include <pvm3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double cpu_nanoseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	int me = pvm_mytid(), number = 0;
	if (argc != 3 || me < 0)
		return 1;
	long rounds = strtol(argv[2], NULL, 10);
	int sends = strcmp(argv[1], "send") == 0;
	pvm_initsend(PvmDataRaw);
	pvm_pkint(&number, 1, 1);
	double start = cpu_nanoseconds();
	for (long i = 0; i < rounds; i++) {
		if (sends) {
			pvm_send(me, 1);
			pvm_recv(me, 1);
		} else {
			pvm_initsend(PvmDataRaw);
			pvm_pkint(&number, 1, 1);
		}
	}
	printf("%.1f\n", (cpu_nanoseconds() - start) / 2 / (double)rounds);
	return pvm_exit();
}

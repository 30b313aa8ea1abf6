/* Prints the nanoseconds that a call takes: `fwrite` or `fprintf` into stdio's buffer, or `write`. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	long rounds = strtol(argv[2], NULL, 10);
	FILE *file = fopen("written", "w");
	if (!file)
		return 1;
	int kind = strcmp(argv[1], "fwrite") == 0 ? 0 : strcmp(argv[1], "fprintf") == 0 ? 1 : 2, fd = fileno(file);
	double start = MPI_Wtime();
	for (long i = 0; i < rounds; i++)
		if (kind == 0	? !fwrite(&i, sizeof i, 1, file)
		    : kind == 1 ? fprintf(file, "%ld\n", i) < 0
				: write(fd, &i, sizeof i) < 0)
			return 1;
	printf("%.1f\n", (MPI_Wtime() - start) * 1e9 / (double)rounds);
	fclose(file);
	unlink("written");
	return MPI_Finalize();
}

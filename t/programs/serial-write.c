/* Rank 0 writes everybody's results through stdio, while the other waits. */
#include "files.h"

static void dump(int fd)
{
	static char block[1 << 20];
	FILE *file = rank == 0 && !healthy ? fdopen(fd, "w") : NULL;
	for (; file && fault_lasts(); rewind(file))
		fwrite(block, 1, sizeof block, file); /* culprit */
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	return run_steps(dump, scratch_file("serial-write", false));
}

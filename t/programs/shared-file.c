/* Both ranks write their blocks into one file, each by itself. */
#include "files.h"

static void save(int fd)
{
	static char block[1 << 16];
	while (fault_lasts())
		must(pwrite(fd, block, sizeof block, rank * (long)sizeof block)); /* culprit */
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	return run_steps(save, scratch_file("shared-file", true));
}

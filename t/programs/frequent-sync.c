/* Rank 0 waits for the disk after each record, and the other waits for it. */
#include "files.h"

static void checkpoint(int fd)
{
	while (rank == 0 && fault_lasts()) {
		must(pwrite(fd, &rank, sizeof rank, 0));
		for (int i = 0; i < 10; i++) /* so that they count even where a sync has nothing to do */
			must(fsync(fd));     /* culprit */
	}
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	return run_steps(checkpoint, scratch_file("frequent-sync", false));
}

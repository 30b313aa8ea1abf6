/* Each rank writes its results a number at a time. */
#include "files.h"

static void save(int fd)
{
	for (long i = 0; fault_lasts(); i++)
		must(pwrite(fd, &i, sizeof i, i % 1000 * (long)sizeof i)); /* culprit */
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	return run_steps(save, scratch_file("small-io", false));
}

/* Each rank asks again and again whether a file has come. */
#include "files.h"

static void look_for_input(int fd)
{
	(void)fd;
	for (struct stat status; fault_lasts();)
		stat("no/such/input", &status); /* culprit */
}

int main(int argc, char **argv)
{
	begin(argc, argv);
	return run_steps(look_for_input, scratch_file("metadata-storm", false));
}

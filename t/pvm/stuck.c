/* A task and its child both receive first. */
#include <pvm3.h>
#include <stddef.h>

int main(int argc, char **argv)
{
	int other = pvm_parent();
	if (argc > 1 && pvm_spawn(argv[0], NULL, PvmTaskDefault, NULL, 1, &other) != 1)
		return 1;
	pvm_recv(other, 4); // receives
	return pvm_exit();
}

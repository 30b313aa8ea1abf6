/* A library that uses MPI from its constructor, by name and through a pointer. With -DLOADER, a program without MPI
 * that loads it, finds MPI_Finalize in it and calls that. */
#ifdef LOADER
#include <dlfcn.h>
#include <stddef.h>

int main(void)
{
	void *library = dlopen("libearly.so", RTLD_LAZY | RTLD_LOCAL);
	int (*finalize)(void) = library ? dlsym(library, "MPI_Finalize") : NULL;
	return finalize ? finalize() : 1;
}
#else
#include "ledger.h"

static int (*volatile barrier_pointer)(MPI_Comm) = MPI_Barrier;

__attribute__((constructor)) static void start(void)
{
	begin();
	ring(1, 10);
	barrier_pointer(WORLD);
	took_part("Barrier", -1, 0, 0);
}
#endif

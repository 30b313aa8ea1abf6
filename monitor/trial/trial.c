/* The small job that `aimsfs check` records, so that it needs no compiler. It links no MPI, and takes any:
 *
 *	aims-trial name LIBRARY    prints the path of an MPI library, and what it calls itself
 *	aims-trial mpi LIBRARY     starts and ends that MPI, as a job of one process
 *	aims-trial work            computes in a region, long enough for some samples
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "monitor/guest/link/aims.h"

enum { VERSION_BYTES = 1 << 14 }; /* above any MPI's MPI_MAX_LIBRARY_VERSION_STRING */

static void *find(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_GLOBAL), *function = handle ? dlsym(handle, name) : NULL;
	if (!function) {
		fprintf(stderr, "%s\n", dlerror());
		exit(EXIT_FAILURE);
	}
	return function;
}

static int name(const char *library)
{
	static char version[VERSION_BYTES];
	int length, (*get_version)(char *, int *) = find(library, "MPI_Get_library_version");
	Dl_info place;
	if (!dladdr(get_version, &place) || get_version(version, &length) != 0)
		return EXIT_FAILURE;
	return printf("%s\n%.*s\n", place.dli_fname, (int)strcspn(version, ",\n"), version) < 0;
}

static int start_and_end(const char *library)
{
	int (*init)(int *, char ***) = find(library, "MPI_Init"), (*finalize)(void) = find(library, "MPI_Finalize");
	return init(NULL, NULL) != 0 || finalize() != 0;
}

static int work(void)
{
	aims_enter("work");
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
	aims_leave("work");
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "name") == 0)
		return name(argv[2]);
	if (argc == 3 && strcmp(argv[1], "mpi") == 0)
		return start_and_end(argv[2]);
	if (argc == 2 && strcmp(argv[1], "work") == 0)
		return work();
	fputs("aims-trial is run by `aimsfs check`\n", stderr);
	return 2;
}

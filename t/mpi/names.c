/* Looks for MPI's and PVM's functions as a program does for which they are optional, and prints what it finds: at the
 * start, with the library that the first argument names loaded, and after unloading it. A second argument makes the
 * library global. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdio.h>

// clang-format off
#define NAMES(X) \
	X(MPI_Init) X(PMPI_Init) X(MPI_Bcast_c) X(PMPI_Isendrecv) X(MPI_Session_init) X(MPI_Get_version) \
	X(mpi_send_) X(mpi_send_f08_) X(mpi_send_f08ts_) X(mpi_send_f08ts_large_) X(pvm_send) X(pvm_barrier)
// clang-format on

#define DECLARE(name) void name(void) __attribute__((weak));
NAMES(DECLARE)

static void report(const char *when, const char *name, void (*weak)(void), void *library)
{
	void *found = dlsym(RTLD_DEFAULT, name);
	const char *error = dlerror();
	printf("%s %s%s%s%s%s%s%s\n", when, name, weak ? " weak" : "", found ? " default" : "",
	       dlsym(RTLD_NEXT, name) ? " next" : "", library && dlsym(library, name) ? " handle" : "",
	       weak && (void *)weak != found ? " differ" : "", error ? " error" : "");
}

static void report_all(const char *when, void *library)
{
#define REPORT(name) report(when, #name, name, library);
	NAMES(REPORT)
}

int main(int argc, char **argv)
{
	report_all("start", NULL);
	for (int round = 0; argc > 1 && round < 2; round++) {
		void *library = dlopen(argv[1], RTLD_LAZY | (argc > 2 ? RTLD_GLOBAL : RTLD_LOCAL));
		if (!library)
			return 1;
		report_all("loaded", library);
		dlclose(library);
		report_all("unloaded", NULL);
	}
}

/* The sources of the preloaded library, which are told of things in this order. */
#include "monitor/guest/core/probe.h"

extern const struct source mpi_source, posix_source, pvm_source, regions_source, sensors_source, loader_source;
extern const struct source stacks_source, python_source, paths_source, samples_source, threads_source;
extern const struct source lookout_source;

const struct source *const all_sources[] = {
#if HAVE_OPENMPI || HAVE_MPICH
	&mpi_source,
#endif
#if HAVE_PVM
	&pvm_source,
#endif
	&regions_source,
	&sensors_source,
	&stacks_source,
	&python_source,
	&paths_source,
	&lookout_source,
	&posix_source,
	&threads_source,
	&loader_source,
	&samples_source, /* it looks for the threads that the loader's hooks have come too late for */
	NULL,
};

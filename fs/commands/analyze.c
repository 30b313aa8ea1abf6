#include "filters/replay/analyze.h"

#include <stdlib.h>
#include <unistd.h>

#include "fs/commands/command.h"
#include "monitor/base/install.h"

static const char help[] =
	"usage: mpirun -n K aimsfs analyze TRACE\n"
	"Corrects a trace and analyzes its waits on K ranks, each with a share of its nodes, or alone without a launcher.\n"
	"The results are kept under XDG_CACHE_HOME, where mount, cat and the filters find them.\n";

/* The MPI that started this process, or NULL. A batch system's launcher may serve either kind. */
static const char *launching_mpi(void)
{
	if (getenv("OMPI_COMM_WORLD_SIZE"))
		return "openmpi";
	if (getenv("PMIX_RANK"))
		return HAVE_OPENMPI ? "openmpi" : "mpich";
	if (getenv("PMI_RANK"))
		return HAVE_MPICH ? "mpich" : "openmpi";
	return NULL;
}

static int become_rank(const char *mpi, char *trace)
{
	const char *program = installed(word_format("lib/aimsfs/analyze-%s", mpi)->text);
	execv(program, (char *[]){"aimsfs", trace, NULL});
	return fault("cannot run %s: %m; build aimsfs with MPICC set to this MPI's compiler wrapper", program);
}

int analyze_command(int argc, char **argv)
{
	command_option(argc, argv, NULL, help);
	if (argc - optind != 1)
		return command_misused("analyze", "it takes one trace");
	const char *mpi = launching_mpi();
	if (mpi) {
		become_rank(mpi, argv[optind]);
		return command_failed();
	}
	enum verdict verdict = analyze(argv[optind], &group_of_one);
	return verdict == BROKEN ? command_failed() : verdict != ANALYZED;
}

/* Which MPIs are here, and whether they and PVM can be recorded. */
#include <stdlib.h>
#include <unistd.h>

#include "fs/commands/inspection.h"
#include "monitor/base/buffer.h"
#include "monitor/base/install.h"
#include "monitor/base/word.h"

/* Open MPI's; MPICH's, as its kin, Debian and Cray name it; and the standard interface. */
static const char *const libraries[] = {"libmpi.so.40",	     "libmpi.so.12",	"libmpich.so.12",
					"libmpi_cray.so.12", "libmpi_abi.so.0", "libmpi_abi.so.1"};

struct mpi_search {
	struct inspection *inspection;
	struct buffer seen; /* of words: the libraries' real paths */
	size_t recorded, refused;
};

static bool is_new(struct mpi_search *search, const char *library)
{
	char *real = realpath(library, NULL);
	const struct word *path = word_of(real ?: library);
	free(real);
	BUFFER_EACH (&search->seen, const struct word *, seen)
		if (*seen == path)
			return false;
	*BUFFER_PUSH(&search->seen, const struct word *) = path;
	return true;
}

/* MPICH's is "MPICH Version:      4.0.2", with a tab. */
static const char *squeezed(const char *text)
{
	struct buffer words = {0};
	for (size_t length; (length = strcspn(text += strspn(text, " \t\n"), " \t\n")); text += length)
		if (!starts_with(text, "Version:"))
			buffer_print(&words, "%s%.*s", words.length ? " " : "", (int)length, text);
	return word_text(word_take(&words));
}

static void try_recording(struct mpi_search *search, const char *library, const char *title)
{
	struct inspection *inspection = search->inspection;
	struct trial trial = INSPECTION_RECORD(inspection, "\tMPI_Finalize\t", inspection->job, "mpi", library);
	if (trial.passed) {
		search->recorded++;
		inspection_say(inspection, "mpi", "yes", "%s, in %s", title, library);
		return;
	}
	struct trial alone = TRIAL(inspection->job, "mpi", library);
	search->refused += alone.passed;
	if (alone.passed)
		inspection_say(inspection, "mpi", "no",
			       "%s, in %s: %s; build aimsfs with MPICC set to its compiler wrapper", title, library,
			       trial.cause);
	else
		inspection_say(inspection, "mpi", "?",
			       "%s, in %s, does not start without a launcher: %s; record a short job to see", title,
			       library, alone.cause);
}

/* `name` is a path, or is left to the loader. */
static void try_library(struct mpi_search *search, const char *name)
{
	struct trial named = TRIAL(search->inspection->job, "name", name);
	size_t length = strcspn(named.output, "\n");
	const char *library = named.passed ? word_text(word_intern(named.output, length)) : name;
	if (!strchr(library, '/') || !is_new(search, library))
		return;
	if (named.passed)
		try_recording(search, library, squeezed(named.output + length));
	else
		inspection_say(search->inspection, "mpi", "?", "%s cannot be loaded: %s; load its module", library,
			       named.cause);
}

/* Programs often find their MPI by a path that is linked in, so the loader alone does not know it. */
static void try_beside_launcher(struct mpi_search *search, const char *folder)
{
	static const char *const subfolders[] = {"lib", "lib64", "lib/release"};
	char *prefix = realpath(word_format("%s/mpiexec", folder)->text, NULL);
	for (int up = 0; prefix && up < 2 && strrchr(prefix, '/'); up++)
		*strrchr(prefix, '/') = 0;
	for (size_t i = 0; prefix && i < COUNT(subfolders) * COUNT(libraries); i++) {
		const struct word *path = word_format("%s/%s/%s", prefix, subfolders[i / COUNT(libraries)],
						      libraries[i % COUNT(libraries)]);
		if (access(path->text, R_OK) == 0)
			try_library(search, path->text);
	}
	free(prefix);
}

void inspect_mpis(struct inspection *inspection)
{
	struct mpi_search search = {.inspection = inspection};
	const char *path = getenv("PATH") ?: "";
	for (size_t length; (length = strcspn(path += strspn(path, ":"), ":")); path += length)
		try_beside_launcher(&search, word_intern(path, length)->text);
	for (size_t i = 0; i < COUNT(libraries); i++)
		try_library(&search, libraries[i]);
	if (!search.seen.length)
		inspection_say(inspection, "mpi", "no",
			       "no MPI library is found; load the module of your MPI, and check again");
	inspection->status |= search.refused && !search.recorded;
	buffer_free(&search.seen);
}

/* With this variable the loader lists a program's libraries, as for ldd(1), and runs nothing. */
static void inspect_analyzer(struct inspection *inspection, const char *kind, const char *title)
{
	const char *program = installed(word_format("lib/aimsfs/analyze-%s", kind)->text);
	if (access(program, X_OK) < 0)
		return;
	setenv("LD_TRACE_LOADED_OBJECTS", "1", true);
	struct trial listed = TRIAL(program);
	unsetenv("LD_TRACE_LOADED_OBJECTS");
	if (listed.passed && !strstr(listed.output, "not found"))
		inspection_say(inspection, "analyze", "yes", "`mpirun aimsfs analyze` finds the libraries of %s",
			       title);
	else
		inspection_say(
			inspection, "analyze", "no",
			"`mpirun aimsfs analyze` does not find the libraries of %s; if you use that MPI, put them in "
			"LD_LIBRARY_PATH",
			title);
}

void inspect_analyzers(struct inspection *inspection)
{
	inspect_analyzer(inspection, "openmpi", "Open MPI");
	inspect_analyzer(inspection, "mpich", "MPICH");
}

void inspect_pvm(struct inspection *inspection)
{
	struct trial trial = INSPECTION_RECORD(inspection, "\twork\t", "--pvm", inspection->job, "work");
	if (trial.passed)
		inspection_say(inspection, "pvm", "yes", "`aimsfs record --pvm` starts a private daemon");
	else
		inspection_say(inspection, "pvm", "no", "%s; only PVM programs need it: see aimsfs-pvm(7)",
			       trial.cause + (starts_with(trial.cause, "--pvm: ") ? strlen("--pvm: ") : 0));
}

#include "monitor/record/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/part.h"
#include "monitor/trace/buffer.h"
#include "monitor/trace/word.h"

int launcher_rank(void)
{
	/* A batch script has a SLURM_PROCID too, but it is 0 there. */
	static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID",
						"SLURM_PROCID"};
	for (size_t i = 0; i < COUNT(variables); i++)
		if (getenv(variables[i]))
			return (int)strtol(getenv(variables[i]), NULL, 10);
	return -1;
}

static void add_to(const char *variable, const char *item, const char *separator)
{
	const char *before = getenv(variable);
	struct buffer list = {0};
	buffer_print(&list, "%s%s%s", before ? before : "", before && *before ? separator : "", item);
	setenv(variable, need(list.data), 1);
	buffer_free(&list);
}

static int preload(void)
{
	char *program = realpath("/proc/self/exe", NULL);
	if (!program)
		return fault("cannot find the monitor: /proc/self/exe: %m");
	*strrchr(program, '/') = 0;
	char *slash = strrchr(program, '/');
	const char *folder = word_format("%.*s/lib/aimsfs", slash ? (int)(slash - program) : 0, program)->text;
	const char *library = word_format("%s/" LIBRARY_NAME, folder)->text;
	free(program);
	if (access(library, R_OK) < 0)
		return fault("cannot read the monitor, %s: %m", library);
	if (strchr(folder, ':'))
		return fault("cannot preload the monitor from %s: the loader takes no path with a colon", folder);
	/* LD_PRELOAD has no way to quote a space. */
	if (strchr(folder, ' '))
		add_to("LD_LIBRARY_PATH", folder, ":");
	add_to("LD_PRELOAD", strchr(folder, ' ') ? LIBRARY_NAME : library, ":");
	add_to("ASAN_OPTIONS", "verify_asan_link_order=0", ":");
	return 0;
}

static bool must_travel(const char *entry)
{
	return strncmp(entry, "AIMSFS_", strlen("AIMSFS_")) == 0 ||
	       strncmp(entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0;
}

/* MPICH's launcher and Slurm pass on the whole environment, but Open MPI's only what a file or -x names. */
static int forward(const struct folders *folders)
{
	char *path = path_in(folders->local, "exports");
	FILE *file = fopen(path, "we");
	for (char **entry = environ; file && *entry; entry++)
		if (must_travel(*entry))
			fprintf(file, "-x %.*s\n", (int)strcspn(*entry, "="), *entry);
	int result = !file || fclose(file) != 0 ? fault("cannot write %s: %m", path) : 0;
	add_to("OMPI_MCA_mca_base_envar_file_prefix", path, ",");
	free(path);
	return result;
}

int environment_prepare(const struct folders *folders)
{
	setenv("AIMSFS_FOLDER", folders->local, 1);
	setenv("AIMSFS_DROP", folders->drop, 1);
	if (preload() < 0)
		return -1;
	if (launcher_rank() > 0)
		return setenv("AIMSFS_PER_RANK", "1", 1);
	return forward(folders);
}

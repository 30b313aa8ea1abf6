#include "monitor/record/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/part.h"
#include "monitor/trace/word.h"
#include "monitor/travel.h"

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

const char *library_folder(void)
{
	char *program = realpath("/proc/self/exe", NULL);
	if (!program) {
		fault("cannot find the monitor: /proc/self/exe: %m");
		return NULL;
	}
	*strrchr(program, '/') = 0;
	char *slash = strrchr(program, '/');
	const char *folder = word_format("%.*s/lib/aimsfs", slash ? (int)(slash - program) : 0, program)->text;
	free(program);
	return folder;
}

static int preload(void)
{
	const char *folder = library_folder();
	if (!folder)
		return -1;
	const char *library = word_format("%s/" LIBRARY_NAME, folder)->text;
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

/* MPICH's launcher and Slurm pass on the whole environment, and Open MPI's does not. Its -x and mca_base_env_list
 * refuse to be mixed, and the job may use either; so the variables go to its daemons, whose ranks inherit them. */
static void forward(const char *variable, const char *daemon)
{
	const char *folder = library_folder();
	struct buffer command = {0};
	buffer_print(&command, "/usr/bin/env");
	for (char **entry = environ; *entry; entry++)
		if (must_travel(*entry, folder))
			print_for_shell(&command, *entry);
	buffer_print(&command, " %s", getenv(variable) ? getenv(variable) : daemon);
	/* Open MPI hands the command on inside double quotes. */
	if (!strpbrk(need(command.data), "\"$`\\\n"))
		setenv(variable, command.data, 1);
	buffer_free(&command);
}

void print_for_shell(struct buffer *command, const char *argument)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
	const char *quote = *argument && !argument[strspn(argument, plain)] ? "" : "'";
	buffer_print(command, " %s", quote);
	for (const char *c = argument; *c; c++)
		buffer_print(command, *c == '\'' ? "'\\%c'" : "%c", *c);
	buffer_print(command, "%s", quote);
}

int environment_prepare(const struct folders *folders)
{
	setenv("AIMSFS_FOLDER", folders->local, 1);
	setenv("AIMSFS_DROP", folders->drop, 1);
	if (launcher_rank() > 0)
		setenv("AIMSFS_PER_RANK", "1", 1);
	if (preload() < 0)
		return -1;
	forward("OMPI_MCA_orte_launch_agent", "orted");
	forward("PRTE_MCA_prte_launch_agent", "prted");
	return 0;
}

#include "monitor/record/launch/environment.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/install.h"
#include "monitor/base/word.h"
#include "monitor/part/environment.h"
#include "monitor/part/part.h"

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
	setenv(variable, must_alloc(list.data), 1);
	buffer_free(&list);
}

/* LD_PRELOAD has no way to quote a space, so a library in such a folder is found by LD_LIBRARY_PATH. */
static bool needs_search(const char *folder)
{
	return strchr(folder, ' ');
}

static const char *preload_item(const char *folder)
{
	return needs_search(folder) ? LIBRARY_NAME : word_format("%s/" LIBRARY_NAME, folder)->text;
}

static int preload(const char *folder)
{
	const char *library = word_format("%s/" LIBRARY_NAME, folder)->text;
	if (access(library, R_OK) < 0)
		return fault("cannot read the monitor, %s: %m", library);
	if (strchr(folder, ':'))
		return fault("cannot preload the monitor from %s: the loader takes no path with a colon", folder);
	if (needs_search(folder))
		add_to("LD_LIBRARY_PATH", folder, ":");
	add_to("LD_PRELOAD", preload_item(folder), ":");
	add_to("ASAN_OPTIONS", SANITIZER_OPTION, ":");
	return 0;
}

static void print_encoded(struct buffer *command, const char *folder)
{
	const char *separator = " " ENCODED_VARIABLE "=";
	for (char **entry = environ; *entry; entry++) {
		if (!must_travel(*entry, folder))
			continue;
		buffer_print(command, "%s", separator);
		for (const unsigned char *c = (unsigned char *)*entry; *c; c++)
			buffer_print(command, isalnum(*c) || strchr("_-./:=", *c) ? "%c" : "%%%02X", *c);
		separator = ",";
	}
}

/* MPICH's launcher passes on the whole environment, and Open MPI's does not. Its -x and mca_base_env_list refuse to be
 * mixed, and the job may use either; so the variables go to its daemons, whose ranks inherit them. The command passes
 * through no shell, one or several, so no quoting is right: it is encoded, and the monitor in a second env decodes it.
 */
static void forward_to_daemon(const char *folder, const char *variable, const char *daemon)
{
	if (strpbrk(folder, "\"$`\\\n"))
		return; /* a shell could trip over the path, and fail the job; its far ranks are then reported as
			   missing */
	struct buffer command = {0};
	buffer_print(&command, "/usr/bin/env");
	if (needs_search(folder))
		print_for_shell(&command, word_format("LD_LIBRARY_PATH=%s", folder)->text);
	print_for_shell(&command, word_format("LD_PRELOAD=%s", preload_item(folder))->text);
	print_encoded(&command, folder);
	buffer_print(&command, " /usr/bin/env %s", getenv(variable) ?: daemon);
	setenv(variable, must_alloc(command.data), 1);
	buffer_free(&command);
}

static bool lists(const char *list, const char *name)
{
	return !fnmatch(word_format("?(*,)%s?([=,]*)", name)->text, list, FNM_EXTMATCH | FNM_CASEFOLD);
}

/* After `sbatch --export=NONE`, or with a list, this variable has srun drop the rest of the environment. Ours are
 * added to it, without what the user had in them. A list gives the later of two values. */
static void forward_to_steps(const char *folder, const char *variable)
{
	const char *list = getenv(variable);
	if (!list || lists(list, "ALL"))
		return;
	if (lists(list, "@(NONE|NIL)"))
		unsetenv(variable);
	const char *const own[][2] = {{"LD_PRELOAD", preload_item(folder)},
				      {"ASAN_OPTIONS", SANITIZER_OPTION},
				      {"LD_LIBRARY_PATH", needs_search(folder) ? folder : NULL}};
	for (size_t i = 0; i < COUNT(own); i++) {
		const char *name = own[i][0], *item = own[i][1];
		list = getenv(variable) ?: "";
		const char *given = strstr(list, word_format("%s=", name)->text);
		if (item && given)
			add_to(variable, word_format("%.*s:%s", (int)strcspn(given, ","), given, item)->text, ",");
		else if (item && !lists(list, name))
			add_to(variable, word_format("%s=%s", name, item)->text, ",");
	}
	for (char **entry = environ; *entry; entry++)
		if (starts_with(*entry, "AIMSFS_"))
			add_to(variable, word_intern(*entry, strcspn(*entry, "="))->text, ",");
}

int environment_prepare(const struct folders *folders)
{
	const char *folder = installed("lib/aimsfs");
	setenv("AIMSFS_FOLDER", folders->local, 1);
	setenv("AIMSFS_DROP", folders->drop, 1);
	if (launcher_rank() > 0)
		setenv("AIMSFS_PER_RANK", word_format("%" PRIu64, launch_identity())->text, 1);
	if (preload(folder) < 0)
		return -1;
	forward_to_daemon(folder, ORTE_AGENT, "orted");
	forward_to_daemon(folder, PRTE_AGENT, "prted");
	/* Open MPI 5 hands the agent on to its daemons cut at the first `=`, so they could not start further ones. */
	setenv("PRTE_MCA_plm_ssh_no_tree_spawn", "1", 0);
	forward_to_steps(folder, "SLURM_EXPORT_ENV");
	forward_to_steps(folder, "SRUN_EXPORT_ENV");
	return 0;
}

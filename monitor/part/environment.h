/* What `aimsfs record` and the monitor agree on about the environment, and what of it a process that is started
 * elsewhere needs. */
#pragma once

#include <fnmatch.h>
#include <stdlib.h>

#include "monitor/base/buffer.h"
#include "monitor/base/checksum.h"
#include "monitor/base/word.h"

/* Without it, a program with AddressSanitizer refuses to start behind a preloaded library. */
#define SANITIZER_OPTION "verify_asan_link_order=0"

/* Entries NAME=VALUE, joined by commas, with %XX for each byte that a shell might act on. The first process that
 * loads the monitor puts them into its environment. */
#define ENCODED_VARIABLE "AIMSFS_ENCODED"

#define ORTE_AGENT "OMPI_MCA_orte_launch_agent"
#define PRTE_AGENT "PRTE_MCA_prte_launch_agent"

/* What `record --without` can leave out. */
#define OPTIONAL_SOURCES "paths,samples,threads,io,memory"

/* Whether `record` made this entry, NAME=VALUE, as a whole. */
static inline bool is_setting(const char *entry)
{
	return starts_with(entry, "AIMSFS_") || starts_with(entry, ORTE_AGENT "=") ||
	       starts_with(entry, PRTE_AGENT "=");
}

/* `library` is the monitor's path or folder. If that has a space, the monitor is preloaded by its bare name. */
static inline bool must_travel(const char *entry, const char *library)
{
	return !fnmatch("@(AIMSFS_*|LD_PRELOAD|ASAN_OPTIONS)=*", entry, FNM_EXTMATCH) ||
	       (library && strchr(library, ' ') && starts_with(entry, "LD_LIBRARY_PATH="));
}

/* Equal in two processes unless a launcher stands between them. */
static inline uint64_t launch_identity(void)
{
	static const char *const variables[] = {
		"OMPI_MCA_ess_base_jobid", "PMIX_NAMESPACE", "PMI_FD", "PMI_PORT", "PALS_APID", "SLURM_STEP_ID"};
	uint64_t identity = 0;
	for (size_t i = 0; i < COUNT(variables); i++) {
		const char *value = getenv(variables[i]) ?: "";
		identity = identity * 31 + checksum(value, strlen(value));
	}
	return identity;
}

/* Adds a space and the argument, quoted if a shell would need that. */
static inline void print_for_shell(struct buffer *command, const char *argument)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
	const char *quote = *argument && !argument[strspn(argument, plain)] ? "" : "'";
	buffer_print(command, " %s", quote);
	for (const char *c = argument; *c; c++)
		buffer_print(command, *c == '\'' ? "'\\%c'" : "%c", *c);
	buffer_print(command, "%s", quote);
}

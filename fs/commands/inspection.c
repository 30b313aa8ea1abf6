#include "fs/commands/inspection.h"

#include <fnmatch.h>
#include <gnu/libc-version.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#include "filters/text/units.h"
#include "fs/commands/command.h"
#include "monitor/base/install.h"
#include "monitor/base/temporary.h"

void inspection_say(struct inspection *inspection, const char *topic, const char *answer, const char *format, ...)
{
	char *text;
	va_list arguments;
	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	inspection->status |= command_print(word_format("%-12s %-4s %s\n", topic, answer, text)->text);
	free(text);
}

struct trial inspection_record(struct inspection *inspection, const char *wanted, const char *const *arguments)
{
	const char *trace = word_format("%s/%u.aims", inspection->folder, inspection->recordings++)->text;
	const char *start[] = {inspection->aimsfs, "record", "--no-source", "-o", trace};
	struct buffer words = {0};
	buffer_add(&words, start, sizeof start);
	do
		*BUFFER_PUSH(&words, const char *) = *arguments;
	while (*arguments++);
	struct trial trial = trial_run(BUFFER_ITEMS(&words, const char *));
	buffer_free(&words);
	if (!trial.passed)
		return trial;
	struct trial events = TRIAL(inspection->aimsfs, "cat", trace, "events");
	trial.passed = strstr(events.output, wanted);
	if (events.passed && !trial.passed)
		trial.cause = "a trial was recorded without them";
	return trial;
}

/* Under `srun aimsfs check`, the trials must not take themselves for ranks of that job. Nor may they meet the user's
 * own PVM daemon. */
static void isolate(const char *folder)
{
	static const char launchers[] =
		"@(PMI_*|PMIX_!(MCA_*|INSTALL_*)|SLURM_*|PALS_*|HYDI_*|HYDRA_*|OMPI_COMM_WORLD_*|"
		"OMPI_MCA_@(ess|orte|pmix)*|OMPI_APP_CTX_NUM_PROCS|PVMSOCK|PVM_VMID)";
	for (char **entry = environ; *entry;) {
		const char *name = word_text(word_intern(*entry, strcspn(*entry, "=")));
		bool dropped =
			strchr(*entry, '=') && fnmatch(launchers, name, FNM_EXTMATCH) == 0 && unsetenv(name) == 0;
		entry = dropped ? environ : entry + 1;
	}
	setenv("PVM_TMP", folder, true);
	signal(SIGCHLD, SIG_DFL);
}

static const char *drawback_of(const struct statfs *system)
{
#define SHARED(name) "; it is on " name ", and a local disk would disturb the job less"
	static const struct {
		uint32_t type;
		const char *drawback;
	} systems[] = {
		{0x01021994, "; it is a tmpfs, so what is written there takes the job's memory"},
		{0x6969, SHARED("NFS")},
		{0x0BD00BD0, SHARED("Lustre")},
		{0x47504653, SHARED("GPFS")},
		{0x19830326, SHARED("BeeGFS")},
		{0x00C36400, SHARED("Ceph")},
	};
	for (size_t i = 0; i < COUNT(systems); i++)
		if (systems[i].type == (uint32_t)system->f_type)
			return systems[i].drawback;
	return "";
}

static bool write_paper(const struct inspection *inspection, const char *events)
{
	FILE *file = fopen(events, "we");
	if (!file)
		return false;
	fputs("0 1 0 0 call MPI_Barrier - - - world a.c:1 -\n", file);
	if (fclose(file) != 0)
		return false;
	TRIAL(inspection->aimsfs, "pack", "-o", inspection->paper, events);
	return true;
}

static bool inspect_scratch(struct inspection *inspection, struct temporary *folder)
{
	struct statfs system;
	const char *parent = scratch_parent();
	bool made = temporary_folder(folder, word_format("%s/aimsfs-check-", parent)->text) == 0;
	if (made) {
		inspection->folder = folder->path;
		inspection->paper = word_format("%s/paper.aims", folder->path)->text;
	}
	if (!made || !write_paper(inspection, word_format("%s/events", folder->path)->text) ||
	    statfs(parent, &system) < 0) {
		inspection_say(inspection, "tmpdir", "no",
			       "cannot write in %s: %m; set TMPDIR to a local folder, since all else needs one",
			       parent);
		return false;
	}
	double room = (double)system.f_bavail * (double)system.f_bsize;
	inspection_say(inspection, "tmpdir", "yes", "%s has %s free, of which a recording takes up to a tenth%s",
		       parent, human_bytes(room).text, drawback_of(&system));
	return true;
}

static bool inspect_monitor(struct inspection *inspection)
{
	struct trial trial = INSPECTION_RECORD(inspection, "\twork\t", inspection->job, "work");
	if (trial.passed)
		inspection_say(inspection, "record", "yes", "the monitor loads, and writes a trace");
	else
		inspection_say(inspection, "record", "no", "%s; install aimsfs again, as aimsfs-install(7) shows",
			       trial.cause);
	inspection->status |= !trial.passed;
	return trial.passed;
}

static void introduce(struct inspection *inspection)
{
	struct utsname system = {0};
	uname(&system);
	inspection->status |=
		command_print(word_format("# aimsfs " VERSION " in %s on %s, with Linux %s and glibc %s\n",
					  installed(""), system.nodename, system.release, gnu_get_libc_version())
				      ->text);
}

int inspect_machine(void)
{
	struct inspection inspection = {.aimsfs = installed("bin/aimsfs"), .job = installed("lib/aimsfs/aims-trial")};
	struct temporary folder = {0};
	introduce(&inspection);
	bool has_room = inspect_scratch(&inspection, &folder);
	if (has_room) {
		isolate(folder.path);
		if (inspect_monitor(&inspection)) {
			inspect_mpis(&inspection);
			inspect_pvm(&inspection);
			inspect_samples(&inspection);
			inspect_counters(&inspection);
		}
		inspect_mount(&inspection);
		inspect_libraries(&inspection);
		inspect_analyzers(&inspection);
	}
	temporary_remove(&folder);
	return inspection.status || !has_room;
}

/* Whether a recording here gets samples and counters. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fs/commands/inspection.h"
#include "monitor/counters/counters.h"

void inspect_samples(struct inspection *inspection)
{
	if (INSPECTION_RECORD(inspection, "\tsample\t", inspection->job, "work").passed) {
		inspection_say(inspection, "samples", "yes", "stacks are sampled by default");
		return;
	}
	struct trial asked = INSPECTION_RECORD(inspection, "\tsample\t", "--sample", "250", inspection->job, "work");
	if (asked.passed)
		inspection_say(inspection, "samples", "no", "not by default on this kernel; record with --sample 250");
	else
		inspection_say(inspection, "samples", "no", "%s; xinstrument(1) times routines without samples",
			       asked.cause);
}

/* PAPI says only that it has no such event, so the kernel is asked why. NULL if the kernel would count. */
static const char *kernel_obstacle(void)
{
	struct perf_event_attr instructions = {.type = PERF_TYPE_HARDWARE,
					       .size = sizeof instructions,
					       .config = PERF_COUNT_HW_INSTRUCTIONS,
					       .exclude_kernel = true,
					       .exclude_hv = true};
	int fd = (int)syscall(SYS_perf_event_open, &instructions, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0) {
		close(fd);
		return NULL;
	}
	if (errno == EACCES || errno == EPERM)
		return "the kernel does not let you use hardware counters; an administrator can set "
		       "kernel.perf_event_paranoid to 2, or allow perf_event_open in a container";
	return "the kernel has no hardware counters here, as in most virtual machines; check on a compute host";
}

static void inspect_papi(struct inspection *inspection)
{
	struct trial trial =
		INSPECTION_RECORD(inspection, "PAPI_TOT_INS=", "--counters", "PAPI_TOT_INS", inspection->job, "work");
	const char *obstacle = kernel_obstacle(), *cause = trial.cause;
	if (trial.passed)
		inspection_say(inspection, "papi", "yes",
			       "--counters PAPI_TOT_INS works; papi_avail(1) lists the others");
	else if (obstacle)
		inspection_say(inspection, "papi", "no", "%s", obstacle);
	else
		inspection_say(inspection, "papi", "no", "%s; %s", strstr(cause, "cannot count") ?: cause,
			       HAVE_PAPI ? "load a module of PAPI that knows this processor"
					 : "build aimsfs with PAPI");
}

void inspect_counters(struct inspection *inspection)
{
	struct trial trial =
		INSPECTION_RECORD(inspection, "faults=", "--counters", OWN_METERS, inspection->job, "work");
	if (trial.passed)
		inspection_say(inspection, "counters", "yes", "--counters takes " OWN_METERS);
	else
		inspection_say(inspection, "counters", "no", "%s; record without --counters", trial.cause);
	inspect_papi(inspection);
}

/* Runs the recorded command, and stands in for it: signals go to it, and its end is ours. */
#pragma once

#include <signal.h>

#include "monitor/record/gather/folders.h"

struct job {
	pid_t pid;
	int status;		/* as from waitpid */
	_Atomic bool signalled; /* somebody wants the run to end */
};

/* From here on, signals that would end `record` wait for these functions. -1 with a fault, and a shell's status. */
int job_start(struct job *, char **command);
void job_wait(struct job *);

/* Waits for recorded processes that outlive the command, until a signal says not to. */
void job_wait_for_writers(struct job *, const struct folders *);

/* Sleeps a little. False if a signal came. */
bool job_nap(struct job *);

/* Returns the command's exit status, or dies of its signal. */
int job_end_alike(const struct job *);

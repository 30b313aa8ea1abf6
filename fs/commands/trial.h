/* Runs a program for `aimsfs check`, with a time limit and no input, and keeps what it says. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct trial {
	pid_t pid; /* 0 once it has ended */
	int out, errors;
	long naps;

	/* Set when it has ended. The texts are words. */
	bool passed;	    /* its exit status was 0 */
	const char *output; /* the first WORD_MAX bytes */
	const char *cause;  /* its first complaint, without its name and the way out; or else how it ended */
};

/* The first word is the program's path, and a NULL follows the last. */
struct trial trial_start(const char *const *words);

/* Sleeps a moment. False once the program has ended, as it is made to at the time limit. */
bool trial_nap(struct trial *);

/* Asks it to end, and waits. */
void trial_stop(struct trial *);

struct trial trial_run(const char *const *words);
#define TRIAL(...) trial_run((const char *[]){__VA_ARGS__, NULL})

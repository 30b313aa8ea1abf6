/* Samples a thread's stack as it uses CPU time. */
#pragma once

#include <stdbool.h>
#include <time.h>

struct sampler {
	timer_t timer;
	bool running;
};

/* For the calling thread, which has a track. NULL, or the cause of failure. */
const char *sampler_start(struct sampler *, long rate);
void sampler_stop(struct sampler *);

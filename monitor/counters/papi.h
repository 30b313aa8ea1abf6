/* PAPI, loaded privately. Each function gives NULL, or the cause of its failure. */
#pragma once

/* It refuses if the program has PAPI itself, as a thread can run only one set of events. */
const char *papi_load(void);

/* Adds an event to the calling thread's set, which starts as NO_SET. */
enum { NO_SET = -1 };
const char *papi_add(int *set, const char *event);
const char *papi_start(int set);
const char *papi_read(int set, long long *values);
void papi_end(int *set);

/* tune/facts: the measurements that the rules read. rules/00-facts.clp says what each slot means. */
#pragma once

#include "filters/diagnosis/survey.h"
#include "filters/text/sink.h"

file_function facts_file;

/* The same, while one of the threads does a further job. The run's slots from tune/efficiency take a replay of their
 * own, so they are there only with `efficiency`. */
int facts_beside(struct trace *, struct sink *, bool efficiency, int (*job)(void *), void *context);

/* Its parts, for this folder. Each gives -1 with a fault. */
typedef int facts_part(struct trace *, const struct survey *, struct sink *);
facts_part place_facts, thread_facts, stop_facts, present_fact, host_facts;

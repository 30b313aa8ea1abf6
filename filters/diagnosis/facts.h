/* tune/facts: the measurements that the rules read. rules/00-facts.clp says what each slot means. */
#pragma once

#include "filters/diagnosis/groundwork.h"
#include "filters/diagnosis/survey.h"
#include "filters/text/sink.h"

file_function facts_file;

/* The same, for a caller with a job of its own, or with no use for some slots. */
int facts_from(const struct groundwork *, struct sink *);

/* Its parts, for this folder. Each gives -1 with a fault. */
typedef int facts_part(struct trace *, const struct survey *, struct sink *);
facts_part place_facts, thread_facts, stop_facts, present_fact, host_facts;

/* This folder works after the job: it aligns clocks, numbers nodes and communicators, and resolves sites.
 *
 * Makes a trace from the parts of a run. */
#pragma once

#include "monitor/trace/writer.h"

/* Whether this is a folder of parts. */
bool parts_recognize(const char *path);

enum gathered { GATHERED_ALL, GATHERED_SOME, GATHERED_NOTHING, GATHERED_UNWRITTEN };

/* Says on standard error what the trace lacks. GATHERED_SOME: some ranks have no part here. -1 with a fault, which
 * the last two leave too: no process was recorded, or none could write. */
int parts_gather(const char *folder, struct writer *);

/* Whether every rank of every world has a part in the folder. */
bool parts_are_all_here(const char *folder);

/* Whose parts a folder holds. The last that applies to any of them. */
enum company { COMPANY_NONE, COMPANY_NO_RANK, COMPANY_LATER_RANK, COMPANY_FIRST_RANK };
enum company parts_company(const char *folder);

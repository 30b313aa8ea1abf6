/* The parts of a run that a page with a summary holds in full. */
#pragma once

#include "filters/diagnosis/diagnosis.h"
#include "filters/model/phases.h"
#include "viewers/page/string_table.h"

enum { FINDINGS_MAX = 20 }; /* that the page shows */

/* The member "closeups": the end of a run that did not finish, the findings' windows, and a typical step of each
 * phase. `sites` gets theirs. -1 with a fault. */
int closeups_write(struct trace *, const struct diagnosis *, struct string_table *sites, struct sink *);

/* The index of a finding's first culprit among the trace's nodes, or 0. */
size_t finding_culprit(const struct trace *, const struct finding *);

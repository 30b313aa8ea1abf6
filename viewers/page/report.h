/* The members of the page's data that are of the whole run. script/model.d.ts gives their shapes. */
#pragma once

#include "filters/diagnosis/diagnosis.h"
#include "viewers/page/json.h"
#include "viewers/page/string_table.h"

struct report {
	struct trace *trace;
	struct trace *totals; /* the same; or, if that is its last window, the trace with gaps */
	const struct diagnosis *diagnosis;
	struct string_table string_table;
	struct sink *sink;
};

/* Each gives -1 with a fault. */
typedef int report_part(struct report *);
report_part report_findings, report_strip, report_tree, report_tables, report_memory;

/* An empty one where the build lacks the rules, and then `failure` says so. NULL with a fault. */
const struct diagnosis *diagnosis_for_page(struct trace *, const char **failure);

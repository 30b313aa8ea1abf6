/* This folder turns the replay's results into facts, and what the rules conclude into sentences.
 *
 * What the rules make of a run: what is slow, whose fault it is, and what to try. */
#pragma once

#include "filters/text/provider.h"

enum { FINDINGS_IN_FULL = 3 }; /* later ones get their headline. */

/* Texts are plain, unwrapped sentences. They hold names from the trace, so escape them for any markup. */
struct finding {
	const struct word *cause;	 /* one token, such as "imbalance" */
	int64_t time;			 /* lost, summed over nodes */
	double percent;			 /* of all nodes' time */
	const struct word *nodes, *site; /* the culprit's. Nodes are written as for only/: "2", "0-3,8". */
	const struct word *routine;	 /* at fault, or NULL */
	const struct word *phase;	 /* such as "2" or "1-3", or NULL */
	bool fatal;			 /* it ended the run */
	bool timeless;			 /* it costs no time yet, as a leak; such a one is always told in full */
	int64_t gain;			 /* how much sooner the run would end with it fixed, or NONE if unknown */
	int64_t gain_low, gain_high;	 /* the range that the real fix should lie in, or NONE */
	const struct word *whatif;	 /* the settings that gave `gain`, or NULL */
	int64_t from, until;		 /* a window that shows it; both 0 if there is none */
	const struct word *window;	 /* in a trace with gaps, the one that its figures are of; or NULL */
	const struct word *headline;	 /* "41% of the run (1.6 s) is lost to uneven work on node 2, ..." */
	const struct word *detail, *advice, *outlook; /* the evidence, what to try, the gain in words; or NULL */
};

struct diagnosis {
	struct buffer preface;	/* of const struct word *: what to know first, such as a deadlock or too few cores */
	struct buffer findings; /* of struct finding, the costliest first */
	struct buffer notes;	/* of const struct word *: the program's pattern, good health, what was left out */
	bool has_windows;
};

/* Made with the installed rules, and remembered on the trace, which owns it. NULL with a fault. */
const struct diagnosis *diagnosis_of(struct trace *);

/* The same with a file or a folder of further rules, which may be NULL. The caller frees it. */
struct diagnosis *diagnosis_make(struct trace *, const char *own_rules);
void diagnosis_free(struct diagnosis *);

/* tune/diagnosis and tune/findings, of a diagnosis and of a trace. */
void diagnosis_print(const struct diagnosis *, struct sink *);
void diagnosis_tabulate(const struct diagnosis *, struct table *);
file_function diagnosis_file;
table_function findings_table;

/* A frame's profile and matrix, in bins of time and groups of nodes. The sums over any run of bins and of groups are
 * exactly those of the files under time/ and only/. Its memory follows their number, not the events. */
#pragma once

#include "monitor/base/map.h"
#include "viewers/data/frame.h"

enum { LEDGER_BINS_MAX = 160, MATRIX_GROUPS_MAX = 64 };

enum ledger_figure {
	FIGURE_COUNT,	/* what starts in the bin */
	FIGURE_CARRIED, /* what is going on at its start: a window that starts there counts it too */
	FIGURE_TIME,	/* for sends, their bytes */
	FIGURE_INNER,	/* the time less the self time */
	FIGURE_DOUBT,	/* not 0 if a window that ends with the bin has a count that is no sum */
	LEDGER_FIGURES
};

struct ledger_account {
	struct account_key {
		const struct word *name, *site;
		const struct word *asking; /* the site outside any wrapper */
		uint16_t kind; /* KIND_CALL, _ENTER, _SAMPLE, _MARK or _SEND; KIND_DEF for the nodes' lives */
		uint16_t group;
		uint16_t from, to; /* of sends: the matrix's row and column */
	} key;
	int64_t (*figures)[LEDGER_BINS_MAX];
};

struct frame_ledger {
	struct frame frame;
	int64_t edges[LEDGER_BINS_MAX + 1]; /* one more than there are bins */
	size_t bins, nodes_per_group;
	struct map accounts;
	bool lacks_profile; /* there are too many names, or their times do not add up. The sends are right. */
};

/* -1 with a fault. Free it in any case. */
int frame_ledger_fill(struct frame_ledger *, struct trace *, struct frame);

/* Joins bins, and then groups, until about so many figures are not zero. */
void frame_ledger_shrink(struct frame_ledger *, size_t most_figures);

void frame_ledger_free(struct frame_ledger *);

/* For frame_ledger_fill. Adding an account moves the others, but not their figures. */
struct ledger_account *frame_ledger_open_account(struct frame_ledger *, struct account_key);
void frame_ledger_join_groups(struct frame_ledger *);

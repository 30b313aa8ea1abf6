/* The accounts of a ledger, and how it gets coarser. */
#include "viewers/page/ledger.h"

#include <stdlib.h>

enum { BINS_LEAST = 20 }; /* while groups can be joined instead */

struct ledger_account *frame_ledger_open_account(struct frame_ledger *ledger, struct account_key key)
{
	struct ledger_account *account = map_get(&ledger->accounts, &key);
	if (!account->figures)
		account->figures = allocate(LEDGER_FIGURES, sizeof *account->figures);
	return account;
}

static void free_accounts(struct map *accounts)
{
	MAP_EACH (accounts, struct ledger_account, account)
		free(account->figures);
	map_free(accounts);
}

void frame_ledger_join_groups(struct frame_ledger *ledger)
{
	struct map halves = ledger->accounts;
	ledger->accounts = (struct map)MAP_OF(struct ledger_account);
	ledger->nodes_per_group *= 2;
	MAP_EACH (&halves, struct ledger_account, half) {
		struct account_key key = half->key;
		key.group /= 2;
		struct ledger_account *joined = frame_ledger_open_account(ledger, key);
		for (size_t figure = 0; figure < LEDGER_FIGURES; figure++)
			for (size_t bin = 0; bin < ledger->bins; bin++)
				joined->figures[figure][bin] =
					capped_sum(joined->figures[figure][bin], half->figures[figure][bin]);
	}
	free_accounts(&halves);
}

static int64_t joined_figure(enum ledger_figure figure, int64_t first, int64_t second)
{
	return figure == FIGURE_CARRIED ? first : figure == FIGURE_DOUBT ? second : capped_sum(first, second);
}

static void join_bins(struct frame_ledger *ledger)
{
	size_t bins = group_count(ledger->bins, 2);
	MAP_EACH (&ledger->accounts, struct ledger_account, account)
		for (enum ledger_figure figure = 0; figure < LEDGER_FIGURES; figure++) {
			int64_t *values = account->figures[figure];
			for (size_t bin = 0; bin < ledger->bins; bin += 2)
				values[bin / 2] = bin + 1 < ledger->bins
							  ? joined_figure(figure, values[bin], values[bin + 1])
							  : values[bin];
		}
	for (size_t edge = 1; edge <= bins; edge++)
		ledger->edges[edge] = ledger->edges[LESSER(2 * edge, ledger->bins)];
	ledger->bins = bins;
}

static size_t figures_used(const struct frame_ledger *ledger)
{
	size_t used = 0;
	MAP_EACH (&ledger->accounts, const struct ledger_account, account)
		for (size_t figure = 0; figure < LEDGER_FIGURES; figure++)
			for (size_t bin = 0; bin < ledger->bins; bin++)
				used += account->figures[figure][bin] != 0;
	return used;
}

void frame_ledger_shrink(struct frame_ledger *ledger, size_t most_figures)
{
	while (figures_used(ledger) > most_figures) {
		if (ledger->bins <= BINS_LEAST && ledger->nodes_per_group < ledger->frame.tracks)
			frame_ledger_join_groups(ledger);
		else if (ledger->bins > 1)
			join_bins(ledger);
		else
			break;
	}
}

void frame_ledger_free(struct frame_ledger *ledger)
{
	free_accounts(&ledger->accounts);
}

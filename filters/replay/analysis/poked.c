#include "filters/replay/analysis/poked.h"

#include "filters/model/calls.h"
#include "filters/replay/analysis/store.h"

enum { WAITING_SHARE = 20 }; /* of the work between the tests at a site, that they may wait */

struct test_site {
	const struct word *key;
	int64_t waiting, between; /* times */
	int64_t repeats, exits;
	const struct word *next; /* the costliest exit's */
};

static bool is_test(const struct cost *row)
{
	return !use_is_work(row->key.use) && row->key.code.site && call_is_test(call_type(row->key.code.name));
}

/* Of tests, and of the computing before and after them, summed over all nodes. */
static struct map rows_at_tests(const struct group *group, const struct costs *spending)
{
	struct map rows = MAP_OF(struct cost), sites = MAP_OF(struct test_site);
	COSTS_EACH (spending, row)
		if (is_test(row))
			cost_add(&rows,
				 &(struct cost){{.use = row->key.use, .code = row->key.code}, .time = row->time});
	rows_share(group, &rows, NULL);
	MAP_EACH (&rows, struct cost, row)
		map_get(&sites, &row->key.code.site);
	struct map computing = MAP_OF(struct cost);
	COSTS_EACH (spending, row) {
		const struct code *code = &row->key.code;
		if (row->key.use == USE_COMPUTING && !code->name && code->site &&
		    (map_find(&sites, &code->site) || map_find(&sites, &code->after)))
			cost_add(&computing,
				 &(struct cost){{.use = USE_COMPUTING, .code = *code}, row->count, .time = row->time});
	}
	rows_share(group, &computing, NULL);
	MAP_EACH (&computing, struct cost, row)
		cost_add(&rows, row);
	map_free(&computing);
	map_free(&sites);
	return rows;
}

static struct map sum_by_site(const struct costs *rows)
{
	struct map sites = MAP_OF(struct test_site);
	COSTS_EACH (rows, row)
		if (is_test(row))
			((struct test_site *)map_get(&sites, &row->key.code.site))->waiting +=
				use_is_wait(row->key.use) ? row->time : 0;
	COSTS_EACH (rows, row) {
		struct test_site *site = row->key.use == USE_COMPUTING ? map_find(&sites, &row->key.code.after) : NULL;
		if (site && row->key.code.site == site->key) {
			site->between = row->time;
			site->repeats = row->count;
		} else if (site) {
			site->exits += row->count;
			site->next = site->next ?: row->key.code.site;
		}
	}
	return sites;
}

void poked_find(const struct group *group, const struct costs *spending, struct map *counterparts)
{
	struct map all = rows_at_tests(group, spending);
	struct costs rows = costs_of(&all);
	struct map sites = sum_by_site(&rows);
	COSTS_EACH (&rows, row) {
		const struct test_site *site =
			row->key.use == USE_COMPUTING ? map_find(&sites, &row->key.code.site) : NULL;
		if (site && site->next && site->repeats > site->exits && site->waiting < site->between / WAITING_SHARE)
			((struct counterpart *)map_get(counterparts, &row->key.code))->site = site->next;
	}
	map_free(&sites);
	map_free(&all);
}

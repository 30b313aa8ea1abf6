#include "filters/tables/profile.h"

#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/tables/tables.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/totals.h"

struct profile_sum {
	const struct word *key[2]; /* name and site */
	struct total sum;
	bool region;
	int32_t node;
	int64_t nodes, on_node, most;
};

static void gather(const struct total *total, int32_t node, void *gatherings)
{
	if (total->key.type > TOTAL_REGION)
		return;
	struct profile_sum *row = map_get(gatherings, (const struct word *[]){total->key.name, total->key.site});
	if (!row->nodes || row->node != node) {
		row->nodes++;
		row->node = node;
		row->on_node = 0;
	}
	row->on_node = capped_sum(row->on_node, total->time);
	row->most = GREATER(row->most, row->on_node);
	row->region |= total->key.type == TOTAL_REGION;
	total_merge(&row->sum, total);
}

static int by_self_time(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	if (a->self != b->self)
		return ORDER(b->self, a->self);
	return a->name != b->name ? word_compare(a->name, b->name) : word_compare(a->site, b->site);
}

static int64_t life_of_threads(const struct track *tracks, size_t count)
{
	int64_t life = 0;
	for (size_t i = 0; i < count; i++)
		life = capped_sum(life, tracks[i].end - tracks[i].chunks[0].first);
	return life;
}

static struct profile *make_profile(struct trace *trace, const struct node *node, bool by_site)
{
	struct map gatherings = MAP_OF(struct profile_sum);
	if (totals_each(trace, node, by_site, gather, &gatherings) < 0) {
		map_free(&gatherings);
		return NULL;
	}
	struct profile *profile = allocate(1, sizeof *profile + gatherings.count * sizeof(struct profile_row));
	struct profile_row *rows = (struct profile_row *)(profile + 1);
	MAP_EACH (&gatherings, struct profile_sum, g)
		rows[profile->count++] = (struct profile_row){g->key[0],   g->sum.site, g->region,    g->sum.calls,
							      g->sum.time, g->sum.self, g->sum.bytes, g->sum.min,
							      g->sum.max,  g->nodes,	g->most};
	qsort(rows, profile->count, sizeof *rows, by_self_time);
	profile->rows = rows;
	profile->life = node ? life_of_threads(node->tracks, node->track_count)
			     : life_of_threads(trace->tracks, trace->track_count);
	map_free(&gatherings);
	return profile;
}

static void *make_by_name(struct trace *trace)
{
	return make_profile(trace, NULL, false);
}

static void *make_by_site(struct trace *trace)
{
	return make_profile(trace, NULL, true);
}

const struct profile *profile_of(struct trace *trace)
{
	static const struct memo memo = {make_by_name, free};
	return memo_get(trace, &memo);
}

const struct profile *sites_of(struct trace *trace)
{
	static const struct memo memo = {make_by_site, free};
	return memo_get(trace, &memo);
}

static int put_profile(const struct profile *profile, size_t nodes, bool by_site, struct table *table)
{
	if (!profile)
		return -1;
	table_begin(table, TABLE_ALIGNED,
		    by_site ? "site name calls time self percent min max bytes imbalance nodes"
			    : "name calls time self percent min max bytes imbalance");
	for (const struct profile_row *row = profile->rows; row < profile->rows + profile->count; row++) {
		if (by_site)
			table_word(table, row->site);
		table_word(table, row->name);
		table_integer(table, row->calls);
		table_seconds(table, row->time);
		table_seconds(table, row->self);
		table_percent(table, (double)row->self, (double)profile->life);
		table_moment(table, row->min);
		table_moment(table, row->max);
		table_integer(table, row->bytes);
		table_real(table, row->time ? (double)row->most * (double)nodes / (double)row->time : NAN, 2);
		if (by_site)
			table_integer(table, row->nodes);
	}
	return 0;
}

int profile_table(struct trace *trace, struct table *table)
{
	return put_profile(profile_of(trace), trace->node_count, false, table);
}

int sites_table(struct trace *trace, struct table *table)
{
	return put_profile(sites_of(trace), trace->node_count, true, table);
}

int node_profile_table(struct trace *trace, const struct node *node, struct table *table)
{
	struct profile *profile = make_profile(trace, node, false);
	int result = put_profile(profile, 1, false, table);
	free(profile);
	return result;
}

#include "filters/tables/profile.h"

#include <math.h>
#include <stdlib.h>

#include "filters/model/calls.h"
#include "filters/model/memo.h"
#include "filters/tables/tables.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/event/sample.h"
#include "monitor/trace/totals.h"

struct profile_sum {
	const struct word *key[2]; /* name and site */
	struct total sum;
	bool region, timed;
	int64_t samples;
	int32_t node, worst;
	int64_t nodes, on_node, most;
};

static void gather(const struct total *total, int32_t node, void *gatherings)
{
	bool sampled = total->key.type == TOTAL_SAMPLED;
	if (total->key.type > TOTAL_REGION && !sampled)
		return;
	struct profile_sum *row = map_get(gatherings, (const struct word *[]){total->key.name, total->key.site});
	if (!row->nodes || row->node != node) {
		row->nodes++;
		row->node = node;
		row->on_node = 0;
	}
	row->on_node = capped_sum(row->on_node, total->time);
	row->worst = row->on_node > row->most || row->nodes == 1 ? node : row->worst;
	row->most = GREATER(row->most, row->on_node);
	row->region |= total->key.type == TOTAL_REGION;
	row->timed |= !sampled;
	row->samples += sampled ? total->calls : 0;
	struct total part = *total;
	part.calls *= !sampled;
	total_merge(&row->sum, &part);
}

static int by_self_time(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	if (a->self != b->self)
		return ORDER(b->self, a->self);
	if (a->sampled && b->sampled && a->time != b->time)
		return ORDER(b->time, a->time);
	if (a->sampled != b->sampled)
		return ORDER(a->sampled, b->sampled);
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
		rows[profile->count++] = (struct profile_row){
			g->key[0],   g->sum.site, g->region,	!g->timed,  g->timed ? g->sum.calls : g->samples,
			g->sum.time, g->sum.self, g->sum.bytes, g->sum.min, g->sum.max,
			g->nodes,    g->most,	  g->worst};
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

REMEMBERED(const struct profile, profile_of, make_by_name, free)
REMEMBERED(const struct profile, sites_of, make_by_site, free)

static const char *kind_of(const struct profile_row *row)
{
	if (row->sampled)
		return row->name == word_of(ROUTINE_OFF_CPU) ? "sleep" : "sampled";
	return row->region ? "region" : call_family(call_type(row->name));
}

static int put_profile(const struct profile *profile, size_t nodes, bool by_site, struct table *table)
{
	if (!profile)
		return -1;
	table_begin(table, TABLE_ALIGNED,
		    by_site ? "site name calls time self percent min max bytes imbalance nodes"
			    : "name calls time self percent min max bytes imbalance kind worst");
	for (const struct profile_row *row = profile->rows; row < profile->rows + profile->count; row++) {
		if (by_site)
			table_word(table, row->site);
		table_word(table, row->name);
		table_optional(table, row->sampled ? NONE : row->calls, NONE);
		table_seconds(table, row->time);
		table_seconds(table, row->self);
		table_percent(table, (double)row->self, (double)profile->life);
		table_moment(table, row->min);
		table_moment(table, row->max);
		table_optional(table, row->sampled ? NONE : row->bytes, NONE);
		table_real(table, row->time ? (double)row->most * (double)nodes / (double)row->time : NAN, 2);
		if (by_site) {
			table_integer(table, row->nodes);
			continue;
		}
		table_text(table, kind_of(row));
		table_optional(table, row->time ? row->worst : NONE, NONE);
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

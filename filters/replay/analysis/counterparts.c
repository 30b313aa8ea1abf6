#include "filters/replay/analysis/counterparts.h"

#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/analysis/kinship.h"
#include "filters/replay/analysis/poked.h"
#include "filters/replay/analysis/store.h"

enum {
	WORKS_MAX = 32,	   /* counterparts are sought for the costliest works only */
	LEAST_SHARE = 100, /* and only down to this fraction of the costliest */
	SURPLUS_SHARE = 8, /* counts that differ by less than this fraction are equal: a window may cut a step */
	LOOP_MIN = 4,	   /* fewer instances are no loop, so their count is no evidence */
	WORK_SHARE = 64,   /* a smaller fraction of the work may be no more than the gap between two calls */
	SHARED_END_WEIGHT = 8,
};

struct site_entry {
	const struct word *key;
};

/* Some consecutive rows, of those sorted by node and site. */
struct rows {
	const struct cost **first, **end;
};

#define ROWS_EACH(rows, row) for (const struct cost **row = (rows).first; row < (rows).end; row++)

/* The search for the counterparts of one work. */
struct counterpart_search {
	const struct cost *work; /* on the node that spends most on it */
	struct map known;	 /* as rows, so that ranks can share them: see `pattern` below */
	struct map *counterparts;
	struct kinship *kinship; /* NULL until the counts have left a doubt */
};

/* In the `pattern` of those rows. */
enum {
	KNOWN_CODE,    /* the work's node runs that code so often, and for so long */
	KNOWN_ENDING,  /* it computes for so long before that site */
	KNOWN_REACHED, /* some node reaches both that site and the work's */
	FOUND_DOUBT,
};

/* The rows of a peer that end at one site, as far as the peer runs them more often than the work's node. */
struct candidate {
	struct rows rows;
	int64_t surplus, time; /* of those rows */
	bool shares_end, is_akin;
};

static bool is_unnamed_computing(const struct cost *row)
{
	return row->key.use == USE_COMPUTING && !row->key.code.name && row->key.code.site;
}

static int by_node_and_site(const void *left, const void *right)
{
	const struct cost *a = *(const struct cost *const *)left, *b = *(const struct cost *const *)right;
	return ORDER(a->key.node, b->key.node) ?: word_compare(a->key.code.site, b->key.code.site) ?: ORDER(a, b);
}

/* Takes the rows of the first node, or of its first site, off the front. */
static struct rows take_rows(struct rows *rest, bool one_site)
{
	struct rows taken = {rest->first, rest->first};
	const struct cost_key *key = &(*rest->first)->key;
	while (taken.end < rest->end && (*taken.end)->key.node == key->node &&
	       (!one_site || (*taken.end)->key.code.site == key->code.site))
		taken.end++;
	rest->first = taken.end;
	return taken;
}

static int64_t surplus(int64_t count, int64_t other)
{
	return count - other > count / SURPLUS_SHARE ? count - other : 0;
}

static struct cost own_sum(const struct counterpart_search *search, uint16_t pattern, struct code code)
{
	const struct cost *own = map_find(&search->known, &(struct cost_key){.pattern = pattern, .code = code});
	return own ? *own : (struct cost){0};
}

/* How much more often the peer runs the row's code than the work's node does. */
static int64_t surplus_of_peer(const struct counterpart_search *search, const struct cost *row)
{
	return map_find(search->counterparts, &row->key.code)
		       ? 0
		       : surplus(row->count, own_sum(search, KNOWN_CODE, row->key.code).count);
}

/* A peer may go on from its work to a loop of calls at the same site, such as one that collects results. */
static bool is_other_loop(const struct counterpart_search *search, struct rows rows, const struct cost *row)
{
	if (!code_has_one_site(row->key.code) || code_has_one_site(search->work->key.code))
		return false;
	ROWS_EACH (rows, other)
		if (*other != row && 2 * surplus_of_peer(search, *other) >= search->work->count &&
		    (*other)->time >= search->work->time / WORK_SHARE)
			return true;
	return false;
}

static struct candidate weigh(const struct counterpart_search *search, struct rows rows)
{
	const struct code *work = &search->work->key.code;
	struct candidate candidate = {.rows = rows};
	const struct word *site = (*rows.first)->key.code.site;
	int64_t other_ways = site == work->site ? 0 : own_sum(search, KNOWN_ENDING, (struct code){.site = site}).time;
	ROWS_EACH (rows, row) {
		int64_t more = surplus_of_peer(search, *row);
		other_ways -= own_sum(search, KNOWN_CODE, (*row)->key.code).time;
		candidate.is_akin |= more && search->kinship && is_akin(search->kinship, *row);
		candidate.surplus += more;
		candidate.time = capped_sum(candidate.time, more ? (*row)->time : 0);
		candidate.shares_end |=
			more && ((*row)->key.code.after == work->after || (*row)->key.code.site == work->site);
	}
	/* If those take about as long, they are this work of the peer's, after a call that it made at another site. */
	if (!candidate.shares_end && other_ways > candidate.time / 2)
		candidate.time = 0;
	return candidate;
}

/* A master's code is no counterpart of its workers', though it too runs once a task: nobody makes the calls of both.
 * But a master that also works spends its time where they do. */
static bool is_plausible(const struct counterpart_search *search, const struct candidate *candidate, int64_t missing)
{
	if (2 * candidate->surplus < missing)
		return false;
	struct cost_key reached = {.pattern = KNOWN_REACHED, .code.site = (*candidate->rows.first)->key.code.site};
	if (missing >= LOOP_MIN && (candidate->is_akin || map_find(&search->known, &reached)))
		return true;
	return candidate->shares_end && candidate->time >= search->work->time / WORK_SHARE;
}

static double score(const struct candidate *candidate)
{
	return (double)candidate->time * (candidate->shares_end ? SHARED_END_WEIGHT : 1);
}

static void search_peer(const struct counterpart_search *search, struct rows peer, struct map *found)
{
	int64_t count = 0;
	ROWS_EACH (peer, row)
		if (memcmp(&(*row)->key.code, &search->work->key.code, sizeof(struct code)) == 0)
			count = (*row)->count;
	int64_t missing = surplus(search->work->count, count);
	struct candidate best = {0};
	bool might = false;
	while (missing && peer.first < peer.end) {
		struct candidate candidate = weigh(search, take_rows(&peer, true));
		if (is_plausible(search, &candidate, missing) && score(&candidate) > score(&best))
			best = candidate;
		candidate.is_akin = true;
		might |= candidate.time >= search->work->time / WORK_SHARE && is_plausible(search, &candidate, missing);
	}
	if (might && !best.time)
		map_get(found, &(struct cost_key){.pattern = FOUND_DOUBT});
	ROWS_EACH (best.rows, row)
		if (surplus_of_peer(search, *row) && !is_other_loop(search, best.rows, *row))
			map_get(found, &(struct cost_key){.code = (*row)->key.code});
}

static void add_known(struct counterpart_search *search, uint16_t pattern, struct code code, const struct cost *row)
{
	cost_add(&search->known, &(struct cost){{.pattern = pattern, .code = code}, row->count, .time = row->time});
}

static void note_node(struct counterpart_search *search, struct rows node)
{
	const struct word *site = search->work->key.code.site;
	bool reaches = false;
	ROWS_EACH (node, row)
		reaches |= (*row)->key.code.site == site || (*row)->key.code.after == site;
	for (const struct cost **row = node.first; reaches && row < node.end; row++) {
		struct code code = (*row)->key.code;
		map_get(&search->known, &(struct cost_key){.pattern = KNOWN_REACHED, .code.site = code.site});
		map_get(&search->known, &(struct cost_key){.pattern = KNOWN_REACHED, .code.site = code.after});
		if ((*row)->key.node != search->work->key.node)
			continue;
		add_known(search, KNOWN_CODE, code, *row);
		add_known(search, KNOWN_ENDING, (struct code){.site = code.site}, *row);
	}
}

/* Gives every rank what all have found. */
static struct map search_peers(const struct group *group, const struct counterpart_search *search, struct rows all)
{
	struct map found = MAP_OF(struct cost);
	map_get(&found, &(struct cost_key){.code = search->work->key.code});
	while (all.first < all.end)
		search_peer(search, take_rows(&all, false), &found);
	rows_share(group, &found, NULL);
	return found;
}

/* Samples take memory, so they are asked only if the counts leave a doubt. */
static void search_work(struct kinship *kinship, const struct cost *work, struct rows all, struct map *counterparts)
{
	struct counterpart_search search = {work, MAP_OF(struct cost), .counterparts = counterparts};
	for (struct rows rest = all; rest.first < rest.end;)
		note_node(&search, take_rows(&rest, false));
	rows_share(kinship->group, &search.known, NULL);
	struct map found = search_peers(kinship->group, &search, all);
	if (map_find(&found, &(struct cost_key){.pattern = FOUND_DOUBT}) && kinship_with(kinship, work)) {
		map_free(&found);
		search.kinship = kinship;
		found = search_peers(kinship->group, &search, all);
	}
	MAP_EACH (&found, struct cost, row)
		if (row->key.pattern != FOUND_DOUBT)
			((struct counterpart *)map_get(counterparts, &row->key.code))->site = work->key.code.site;
	map_free(&found);
	map_free(&search.known);
}

/* A loop's first step starts after another call than the rest, but is no work of its own. */
static bool is_new_work(const struct cost *row, const struct map *counterparts, struct map *sites_seen)
{
	bool seen = map_find(sites_seen, &row->key.code.site);
	map_get(sites_seen, &row->key.code.site);
	return !map_find(counterparts, &row->key.code) && (!seen || row->count >= LOOP_MIN);
}

/* Only a code's costliest row can be a new work, or its costliest that is a loop. */
static struct map possible_works(const struct costs *spending)
{
	struct map works = MAP_OF(struct cost), seen = SET_OF(struct cost_key);
	COSTS_EACH (spending, row) {
		struct cost_key kind = {row->count >= LOOP_MIN, .code = row->key.code};
		if (is_unnamed_computing(row) && !map_find(&seen, &kind) && map_get(&seen, &kind))
			cost_add(&works, row);
	}
	map_free(&seen);
	return works;
}

static void keep_possible_works(struct map *rows)
{
	struct map works = possible_works((struct costs[]){costs_of(rows)});
	map_free(rows);
	*rows = works;
}

static void search_works(struct kinship *kinship, const struct costs *works, struct rows all, struct map *counterparts)
{
	struct map sites = MAP_OF(struct site_entry);
	int64_t searched = 0;
	COSTS_EACH (works, row)
		if (row->time >= works->rows->time / LEAST_SHARE && is_new_work(row, counterparts, &sites) &&
		    searched++ < WORKS_MAX)
			search_work(kinship, row, all, counterparts);
	map_free(&sites);
}

/* Closes the kinship. */
static int find_with(struct kinship kinship, const struct costs *spending, struct map *counterparts)
{
	const struct group *group = kinship.group;
	const struct cost **sorted = allocate(spending->count + 1, sizeof(const struct cost *));
	struct rows all = {sorted, sorted};
	COSTS_EACH (spending, row)
		if (is_unnamed_computing(row))
			*all.end++ = row;
	qsort(sorted, (size_t)(all.end - all.first), sizeof(const struct cost *), by_node_and_site);
	struct map works = possible_works(spending);
	rows_share(group, &works, keep_possible_works);
	*counterparts = (struct map)MAP_OF(struct counterpart);
	poked_find(group, spending, counterparts);
	search_works(&kinship, (struct costs[]){costs_of(&works)}, all, counterparts);
	map_free(&works);
	free(sorted);
	return kinship_close(&kinship);
}

void counterparts_find(const struct group *group, const struct costs *spending, const struct costs *sampled,
		       struct map *counterparts)
{
	find_with((struct kinship){group, .sampled = sampled}, spending, counterparts);
}

static void release(void *counterparts)
{
	map_free(counterparts);
	free(counterparts);
}

static void *make(struct trace *trace)
{
	const struct costs *spending = spending_of(trace);
	struct map *counterparts = spending ? allocate(1, sizeof *counterparts) : NULL;
	if (!counterparts || find_with((struct kinship){&group_of_one, .trace = trace}, spending, counterparts) == 0)
		return counterparts;
	release(counterparts);
	return NULL;
}

REMEMBERED(const struct map, counterparts_of, make, release)

const struct word *work_site(const struct map *counterparts, struct code code)
{
	const struct counterpart *counterpart = map_find(counterparts, &code);
	return counterpart ? counterpart->site : code.site;
}

static void add_counterparts(const struct activities *activities, const struct map *counterparts, bool *marked)
{
	struct map works = MAP_OF(struct site_entry);
	for (int adding = 0; adding < 2; adding++)
		for (size_t i = 0; i < activities->all.count; i++) {
			const struct activity_key *key = &activity_at(activities, i)->key;
			const struct word *site = work_site(counterparts, key->code);
			if (!use_is_work(key->use) || key->code.name)
				continue;
			if (marked[i])
				map_get(&works, &site);
			marked[i] |= adding && map_find(&works, &site);
		}
	map_free(&works);
}

bool *activities_named(const struct graph *graph, const struct word *name)
{
	const struct activities *activities = &graph->activities;
	const struct map *counterparts = name ? counterparts_of(graph->partition.trace) : NULL;
	if (name && !counterparts)
		return NULL;
	bool *marked = allocate(activities->all.count, sizeof *marked);
	for (size_t i = 0; i < activities->all.count; i++)
		marked[i] = name ? activity_computes_in(activities, i, name)
				 : use_is_work(activity_at(activities, i)->key.use);
	if (name)
		add_counterparts(activities, counterparts, marked);
	return marked;
}

/* tune/tree/: all threads' time by use, then routine, then site, then node. */
#include <stdlib.h>
#include <string.h>

#include "filters/model/memo.h"
#include "filters/replay/analysis/works.h"
#include "filters/replay/tune.h"

enum { FOLDER_LEVELS = 3, NAME_BYTES_MAX = 255 };

#define SUMMARY "summary"

struct tuning_branch {
	struct branch_key {
		int32_t parent, node; /* a node under a site, else NONE */
		const struct word *name;
	} key;
	int32_t number, level; /* the root is 0 in both */
	int64_t time;
	const struct word *routine; /* that is to blame for a pattern of waiting */
	size_t first, count;	    /* its parts, once they are sorted */
};

/* What is not fit for a file's name or a bare field becomes `_`. Names that then agree share a folder. */
static const struct word *folder_name(const struct word *word, const char *otherwise)
{
	if (!word)
		return word_of(otherwise);
	char name[NAME_BYTES_MAX];
	size_t length = LESSER(word->length, sizeof name);
	for (size_t i = 0; i < length; i++) {
		unsigned char c = (unsigned char)word->text[i];
		name[i] = (char)(c <= ' ' || c == 0x7f || c == '/' || c == '\\' || (!i && strchr(".#-", c)) ? '_' : c);
	}
	const struct word *safe = word_intern(name, length);
	bool taken = strcmp(safe->text, SUMMARY) == 0 || strncmp(safe->text, SUMMARY ".", sizeof SUMMARY) == 0;
	return taken ? word_format("_%.254s", safe->text) : safe;
}

static struct tuning_branch *add_time(struct map *tree, struct branch_key key, int32_t level, int64_t time)
{
	size_t known = tree->count;
	struct tuning_branch *branch = map_get(tree, &key);
	if (tree->count > known)
		*branch = (struct tuning_branch){key, (int32_t)known, level, .time = 0};
	branch->time = capped_sum(branch->time, time);
	return branch;
}

static int by_parent_and_cost(const void *left, const void *right)
{
	const struct tuning_branch *a = left, *b = right;
	int order = a->key.parent != b->key.parent ? ORDER(a->key.parent, b->key.parent) : ORDER(b->time, a->time);
	order = order ? order : ORDER(a->key.node, b->key.node);
	return order ? order : word_compare(a->key.name, b->key.name);
}

static void find_parts(struct map *tree)
{
	map_sort(tree, by_parent_and_cost);
	struct tuning_branch *branches = BUFFER_ITEMS(&tree->items, struct tuning_branch);
	size_t *place_of = allocate(tree->count, sizeof *place_of);
	for (size_t i = 0; i < tree->count; i++)
		place_of[branches[i].number] = i;
	for (size_t i = 1; i < tree->count; i++) {
		struct tuning_branch *parent = &branches[place_of[branches[i].key.parent]];
		parent->first = parent->count++ ? parent->first : i;
	}
	free(place_of);
}

static void add_row(struct map *tree, const struct cost *row)
{
	const struct stack_frame *working = frame_at_work(row->key.path);
	bool off = working && working->routine == word_of(ROUTINE_OFF_CPU);
	const struct word *name = row->key.code.name ?: working && !off ? working->routine : NULL;
	const struct word *names[FOLDER_LEVELS] = {
		word_of(off ? USE_NAME_OFF_CPU : use_names[row->key.use]),
		folder_name(name, use_is_work(row->key.use) ? "no-region" : "no-name"),
		folder_name(row->key.code.site, "no-site")};
	int32_t parent = 0;
	for (int32_t i = 0; i < FOLDER_LEVELS; i++)
		parent = add_time(tree, (struct branch_key){parent, NONE, names[i]}, i + 1, row->time)->number;
	add_time(tree, (struct branch_key){parent, row->key.node, NULL}, FOLDER_LEVELS + 1, row->time);
}

/* Gives each pattern of waiting the routine of its costliest cause. */
static void blame_routines(struct map *tree, const struct costs *causes, const struct sampled_works *works)
{
	bool seen[USES] = {0};
	COSTS_EACH (causes, row) {
		struct tuning_branch *waits =
			map_find(tree, &(struct branch_key){0, NONE, word_of(use_names[row->key.pattern])});
		if (waits && !seen[row->key.pattern] && row->key.use == USE_COMPUTING && row->slept <= row->time / 2)
			waits->routine = routine_to_blame(works, row->key.node, row->key.code, row->time);
		seen[row->key.pattern] |= row->key.use != USE_SETUP;
	}
}

static void *grow(struct trace *trace)
{
	const struct costs *spending = spending_of(trace), *sampled = spending ? sampled_of(trace) : NULL;
	const struct sampled_works *works = sampled ? sampled_works_of(trace) : NULL;
	const struct costs *causes = works && sampled->count ? causes_of(trace) : sampled;
	if (!works || !causes)
		return NULL;
	struct map *tree = allocate(1, sizeof *tree);
	*tree = (struct map)MAP_OF(struct tuning_branch);
	add_time(tree, (struct branch_key){NONE, NONE, NULL}, 0, spending->total);
	struct map shown = MAP_OF(struct cost);
	struct costs rows = costs_with_sleep(spending, &shown);
	COSTS_EACH (&rows, row)
		if (row->key.use != USE_COMPUTING || !sampled->count)
			add_row(tree, row);
	map_free(&shown);
	COSTS_EACH (sampled, row)
		if (row->time)
			add_row(tree, row);
	blame_routines(tree, causes, works);
	find_parts(tree);
	return tree;
}

static void fell(void *tree)
{
	map_free(tree);
	free(tree);
}

struct tuning_spot {
	const struct tuning_branch *root, *folder; /* no folder if there is no such path */
	bool summary;
};

static int locate(const struct place *place, const char *path, struct tuning_spot *spot)
{
	static const struct memo memo = {grow, fell};
	const struct map *tree = memo_get(place->trace, &memo);
	if (!tree)
		return -1;
	const struct tuning_branch *root = BUFFER_ITEMS(&tree->items, struct tuning_branch);
	*spot = (struct tuning_spot){root, root, false};
	while (*path && spot->folder && !(spot->summary = strcmp(path, SUMMARY) == 0)) {
		size_t length = strcspn(path, "/");
		spot->folder =
			map_find(tree, &(struct branch_key){spot->folder->number, NONE, word_intern(path, length)});
		path += length + (path[length] == '/');
	}
	return 0;
}

static int find(const struct place *place, const char *path)
{
	struct tuning_spot spot;
	if (locate(place, path, &spot) < 0)
		return -1;
	if (spot.folder)
		return spot.summary ? ENTRY_TABLE : ENTRY_FOLDER;
	fault("no time was spent there; each folder's summary lists its parts");
	return ENTRY_ABSENT;
}

static int list(const struct place *place, const char *path, entry_visitor *visit, void *context)
{
	struct tuning_spot spot;
	if (locate(place, path, &spot) < 0)
		return -1;
	visit(context, SUMMARY, ENTRY_TABLE);
	for (size_t i = 0; spot.folder->level < FOLDER_LEVELS && i < spot.folder->count; i++)
		visit(context, spot.root[spot.folder->first + i].key.name->text, ENTRY_FOLDER);
	return 0;
}

static int summary(const struct place *place, const char *path, struct table *table)
{
	static const char *const columns[FOLDER_LEVELS + 1] = {
		"use time percent run-percent routine", "name time percent run-percent",
		"site time percent run-percent", "node time percent run-percent"};
	struct tuning_spot spot;
	if (locate(place, path, &spot) < 0)
		return -1;
	table_begin(table, TABLE_ALIGNED, columns[spot.folder->level]);
	for (size_t i = 0; i < spot.folder->count; i++) {
		const struct tuning_branch *part = &spot.root[spot.folder->first + i];
		if (part->key.name)
			table_word(table, part->key.name);
		else
			table_integer(table, part->key.node);
		table_seconds(table, part->time);
		table_real(table, 100.0 * (double)part->time / (double)spot.folder->time, 2);
		table_real(table, 100.0 * (double)part->time / (double)spot.root->time, 2);
		if (!spot.folder->level)
			table_word(table, part->routine);
	}
	return 0;
}

const struct subtree tuning_tree = {.find = find, .list = list, .table = summary};

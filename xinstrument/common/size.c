#include "xinstrument/common/size.h"

#include <fnmatch.h>

#include "xinstrument/common/calls.h"

/* Calls are followed this deep, in rounds. So a size does not depend on where a walk would enter a recursion. */
enum { CALL_LEVELS = 6 };

/* Two of these multiply without overflow. */
#define SIZE_LIMIT INT32_MAX

/* What stands in for the things that the source does not say. */
struct guesses {
	int64_t many_turns, few_turns, unseen_call, waiting_call, largest_call, percent_of_branches;
};
static const struct guesses likely = {1000, 8, 250, 4000, SIZE_LIMIT, 50};
static const struct guesses least = {1, 1, 5, 100, SIZE_LIMIT, 0};

/* Whoever declares a routine inline expects it to be short: it hands on to another, or does much only in rare cases. */
static const struct guesses inlined = {1000, 0, 250, 4000, 250, 0};

struct callee {
	const struct word *key;
	const struct construct *routine;
	int64_t size; /* after the latest round */
};

void construct_add_work(struct construct *construct, int64_t operations)
{
	construct->work += operations;
}

void construct_add_sweep(struct construct *construct)
{
	construct->work++;
	construct->sweeps = true;
}

void construct_add_call(struct construct *construct, const struct word *key)
{
	construct->work++;
	*BUFFER_PUSH(&construct->callees, const struct word *) = key;
}

static bool waits(const char *name)
{
	return library_call_kind(name) != CONSTRUCT_KINDS || !fnmatch("?(u|nano|clock_nano)sleep", name, FNM_EXTMATCH);
}

/* A header's routine must have one size in all files, so it does not look into those that only one of them has. */
static int64_t call_size(const struct construct *caller, const struct word *key, const struct map *callees,
			 const struct guesses *guesses)
{
	const struct callee *callee = map_find(callees, &key);
	if (callee && (callee->routine->in_header || !caller->in_header))
		return callee->routine == caller ? 0 : LESSER(callee->size, guesses->largest_call);
	return waits(word_text(key)) ? guesses->waiting_call : guesses->unseen_call;
}

static int64_t turns_of(const struct construct *loop, const struct guesses *guesses)
{
	if (loop->turns > 0)
		return LESSER(loop->turns, SIZE_LIMIT);
	return loop->turns == TURNS_FEW ? guesses->few_turns : guesses->many_turns;
}

/* From the last construct to the first, so that each comes after those in it. */
static void measure_round(struct outline *outline, const struct map *callees, const struct guesses *guesses)
{
	OUTLINE_EACH (outline, item)
		(*item)->size = (*item)->work + (*item)->sweeps * guesses->many_turns;
	for (size_t i = BUFFER_COUNT(&outline->constructs, struct construct *); i-- > 0;) {
		struct construct *construct = BUFFER_ITEMS(&outline->constructs, struct construct *)[i];
		BUFFER_EACH (&construct->callees, const struct word *, key)
			construct->size += call_size(construct->routine, *key, callees, guesses);
		construct->size = LESSER(construct->size, SIZE_LIMIT);
		if (construct->kind == CONSTRUCT_LOOP)
			construct->size = LESSER((construct->size + 1) * turns_of(construct, guesses), SIZE_LIMIT);
		int64_t percent = construct->kind == CONSTRUCT_IF ? guesses->percent_of_branches : 100;
		if (construct->parent)
			construct->parent->size += construct->size * percent / 100;
	}
}

static void measure(struct outline *outline, const struct guesses *guesses)
{
	struct map callees = MAP_OF(struct callee);
	OUTLINE_EACH (outline, item)
		if (!(*item)->parent)
			((struct callee *)map_get(&callees, &(*item)->key))->routine = *item;
	for (int round = 0; round < CALL_LEVELS; round++) {
		measure_round(outline, &callees, guesses);
		MAP_EACH (&callees, struct callee, callee)
			callee->size = callee->routine->size;
	}
	map_free(&callees);
}

void outline_measure(struct outline *outline)
{
	measure(outline, &least);
	OUTLINE_EACH (outline, item)
		(*item)->least_size = (*item)->size;
	measure(outline, &inlined);
	OUTLINE_EACH (outline, item)
		(*item)->inline_size = (*item)->size;
	measure(outline, &likely);
	OUTLINE_EACH (outline, item)
		if ((*item)->is_main || !(*item)->routine->work)
			(*item)->size = INT64_MAX;
		else if ((*item)->is_inline)
			(*item)->size = (*item)->inline_size;
}

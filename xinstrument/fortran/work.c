/* How much each statement does, as far as this file alone can tell. A name from a module is taken for a scalar, or
 * with a list for an array: a function has probes of its own. */
#include <fnmatch.h>
#include <string.h>

#include "xinstrument/common/size.h"
#include "xinstrument/fortran/deck.h"

static const char reductions[] = "@(all|any|count|dot_product|findloc|m@(in|ax)@(loc|val)|matmul|norm2|product|sum)";

struct work_counting {
	const struct deck *deck;
	const struct program_unit *unit;
};

static int64_t greater_extent(int64_t a, int64_t b)
{
	return a == UNKNOWN_EXTENT || b == UNKNOWN_EXTENT ? UNKNOWN_EXTENT : GREATER(a, b);
}

/* Of one part of A%B(1:N). A range of a scalar is a substring. */
static int64_t part_extent(const struct work_counting *counting, const struct entity *entity, const char *rest)
{
	if (entity && !entity->is_array)
		return 1;
	if (*rest != '(')
		return entity ? entity->elements : 1;
	int64_t extent = extent_of(counting->deck, counting->unit, rest, false);
	return extent == UNKNOWN_EXTENT && entity ? entity->elements : extent;
}

/* The elements of the variable that the text begins with, or UNKNOWN_EXTENT. */
static int64_t variable_extent(const struct work_counting *counting, const char *text)
{
	int64_t extent = 1;
	for (const struct word *name = name_at(text); name;) {
		const struct entity *entity = entity_named(counting->deck, counting->unit, name);
		extent = greater_extent(extent, part_extent(counting, entity, text = name_end(text)));
		while (*text == '(' || *text == '[')
			text = group_end(text);
		name = *text == '%' ? word_format("%%%s", word_text(name_at(++text))) : NULL;
	}
	return extent;
}

/* Adds the calls of this file's functions, and returns the elements of the largest reduction. */
static int64_t read_references(const struct work_counting *counting, const char *text, struct construct *construct)
{
	int64_t extent = 1;
	for (const char *end; *text; text = end > text ? end : text + 1) {
		const struct word *name = *(end = name_end(text)) == '(' ? name_at(text) : NULL;
		const struct entity *entity = name ? entity_named(counting->deck, counting->unit, name) : NULL;
		if (!name || (entity && entity->is_array))
			continue;
		if (map_find(&counting->deck->routines, &name))
			construct_add_call(construct, name);
		else if (!fnmatch(reductions, name->text, FNM_EXTMATCH))
			extent = greater_extent(extent, variable_extent(counting, end + 1));
	}
	return extent;
}

/* Returns the arguments. CALL A(I)%B(X) calls b. */
static const char *add_call(const char *text, struct construct *construct)
{
	for (const char *at = text; *at; at = *at == '(' ? group_end(at) : at + 1)
		if (*at == '%')
			text = at + 1;
	construct_add_call(construct, name_at(text));
	return name_end(text);
}

static int64_t turns_of(const struct work_counting *counting, const char *control)
{
	control += strspn(control, "0123456789,");
	if (*name_end(control) != '=')
		return starts_with(control, "CONCURRENT") ? TURNS_MANY : TURNS_FEW;
	int64_t bounds[] = {0, 0, 1};
	control = name_end(control);
	for (size_t i = 0; i < COUNT(bounds) && *control; i++) {
		control++;
		if (!constant_take(counting->deck, counting->unit, &control, &bounds[i]))
			return TURNS_MANY;
	}
	return bounds[2] ? GREATER((bounds[1] - bounds[0]) / bounds[2] + 1, 1) : TURNS_MANY;
}

/* Each sign stands for an operation, and each parenthesis for a load. */
static int64_t operations_in(const char *text)
{
	int64_t count = 0;
	for (; *text; text++)
		count += strchr("+-*/=<>(", *text) != NULL;
	return count;
}

static int64_t target_extent(const struct work_counting *counting, const struct action *action)
{
	if (!strcmp(action->keyword, "FORALL"))
		return UNKNOWN_EXTENT;
	const char *text = !strcmp(action->keyword, "WHERE") ? group_end(action->rest) : action->text;
	bool assigns = action->verb == VERB_ASSIGNMENT || text != action->text;
	return assigns && !strstr(text, "=>") ? variable_extent(counting, text) : 1;
}

static void count_statement(const struct work_counting *counting, const struct statement *statement)
{
	struct construct *construct = statement->construct ?: statement->around;
	const struct action *action = &statement->then;
	const char *rest = action->rest;
	if (action->verb == VERB_DO)
		construct->turns = turns_of(counting, rest);
	else if (action->verb == VERB_IO)
		construct_add_call(construct, name_at(action->keyword));
	else if (action->verb == VERB_CALL)
		rest = add_call(rest, construct);
	int64_t extent = greater_extent(target_extent(counting, action), read_references(counting, rest, construct));
	if (extent == UNKNOWN_EXTENT)
		construct_add_sweep(construct);
	construct_add_work(construct, LESSER(operations_in(statement->text) * GREATER(extent, 1), INT32_MAX));
}

void work_count(const struct deck *deck, const struct program_unit *unit)
{
	struct work_counting counting = {deck, unit};
	construct_add_work(unit->routine, 1);
	for (int i = unit->executable; i < unit->end; i++) {
		const struct statement *statement = statement_at(deck, i);
		if (statement->action.verb == VERB_ENTRY)
			construct_add_work(statement->construct, 1);
		else if (statement->action.verb >= VERB_ASSIGNMENT)
			count_statement(&counting, statement);
	}
}

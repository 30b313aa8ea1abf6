/* Splits the statements into units, and finds where each one's declarations end. */
#include <string.h>

#include "xinstrument/fortran/deck.h"

enum { HOSTS_MAX = 2 }; /* a module, and a routine of it */

int statement_fault(const struct deck *deck, const struct statement *statement, const char *cause)
{
	return card_fault(card_at(deck, statement->before.card), cause);
}

/* An array from a module looks the same, unless all must be declared. The routine then starts a statement late, which
 * changes no result. */
static bool is_statement_function(const struct deck *deck, const struct program_unit *unit,
				  const struct statement *statement)
{
	const struct word *name = name_at(statement->text);
	const struct entity *entity = entity_named(deck, unit, name);
	const char *at = name_end(statement->text);
	struct card_place first;
	directives_before(deck, statement, 0, DIRECTIVE_DECLARES, &first);
	if (*at != '(' || (entity ? entity->is_array : unit->declares_all) || statement->is_target ||
	    first.card != statement->before.card)
		return false;
	do
		at = name_end(at + 1);
	while (*at == ',');
	return at[0] == ')' && at[1] == '=';
}

static void find_start(const struct deck *deck, struct program_unit *unit)
{
	int entry = NO_STATEMENT; /* the first with no declaration after it */
	unit->declarations = NO_STATEMENT;
	for (unit->executable = unit->first;; unit->executable++) {
		const struct statement *statement = statement_at(deck, unit->executable);
		enum verb verb = statement->action.verb;
		if (verb >= VERB_ASSIGNMENT &&
		    (verb != VERB_ASSIGNMENT || !is_statement_function(deck, unit, statement)))
			break;
		if (verb == VERB_ASSIGNMENT && unit->declarations == NO_STATEMENT)
			unit->declarations = unit->executable;
		if (verb == VERB_ENTRY && entry == NO_STATEMENT)
			entry = unit->executable;
		else if (verb != VERB_ENTRY && verb != VERB_ANYWHERE)
			entry = NO_STATEMENT;
	}
	if (entry != NO_STATEMENT)
		unit->executable = entry;
	if (unit->declarations == NO_STATEMENT)
		unit->declarations = unit->executable;
}

static bool may_follow_if(enum verb verb)
{
	return verb == VERB_ASSIGNMENT || verb == VERB_PLAIN || (verb >= VERB_ARITHMETIC_IF && verb < VERB_END);
}

/* The interfaces and types that are open. */
struct open_definitions {
	int depth;
	bool is_type; /* the outermost */
};

/* What a definition holds is only skipped, but for a type's components. */
static enum verb verb_among(struct open_definitions *definitions, const struct action *action)
{
	if (!definitions->depth)
		definitions->is_type = !strcmp(action->keyword, "TYPE");
	definitions->depth += (action->verb == VERB_DEFINITION) - (action->verb == VERB_END_DEFINITION);
	if (definitions->depth <= 0)
		return definitions->depth ? VERB_UNKNOWN : action->verb;
	return definitions->is_type && action->verb == VERB_DECLARATION ? VERB_COMPONENT : VERB_SPECIFICATION;
}

/* Classifies the statements of the unit, up to its CONTAINS or END. */
static int read_verbs(const struct deck *deck, struct program_unit *unit)
{
	struct open_definitions definitions = {0};
	const struct statement *head = statement_at(deck, unit->first);
	enum unit_position position = unit->host == NO_UNIT ? BEFORE_UNIT : AFTER_CONTAINS;
	for (unit->end = unit->first; unit->end < statement_count(deck); unit->end++, position = WITHIN_UNIT) {
		struct statement *statement = statement_at(deck, unit->end);
		struct action action = action_of(statement->text, position);
		action.verb = verb_among(&definitions, &action);
		if (action.verb == VERB_END_BLOCK && head->action.verb == VERB_BLOCK_DATA)
			action.verb = VERB_END;
		statement->action = statement->then = action;
		if (action.verb == VERB_LOGICAL_IF)
			statement->then = action_of(group_end(action.rest), WITHIN_UNIT);
		if (position == AFTER_CONTAINS && action.verb != VERB_ROUTINE)
			return statement_fault(deck, statement, "only routines may follow CONTAINS");
		if (action.verb == VERB_UNKNOWN || (action.verb <= VERB_BLOCK_DATA && position == WITHIN_UNIT) ||
		    (action.verb == VERB_LOGICAL_IF && !may_follow_if(statement->then.verb)))
			return statement_fault(deck, statement, "this is no statement of Fortran 2018");
		if (action.verb == VERB_END)
			return 0;
	}
	return statement_fault(deck, head, "this unit has no END");
}

/* The module at the root of a submodule, or NULL. */
static const struct word *ancestor_of(const struct deck *deck, const struct program_unit *unit)
{
	const struct action *head = &statement_at(deck, unit->first)->action;
	return !strcmp(head->keyword, "SUBMODULE") && *head->rest == '(' ? name_at(head->rest + 1) : NULL;
}

/* As in gfortran's symbols, a submodule is MODULE.NAME, but a routine that the module declares is the module's. */
static const struct word *unit_name(const struct deck *deck, const struct program_unit *unit)
{
	const struct action *head = &statement_at(deck, unit->first)->action;
	const struct word *name = head->verb <= VERB_BLOCK_DATA ? name_at(selector_end(head->rest)) : NULL;
	const struct program_unit *host = unit_at(deck, unit->host);
	if (ancestor_of(deck, unit))
		return word_format("%s.%s", ancestor_of(deck, unit)->text, word_text(name));
	if (!host)
		return name ? name : word_of("main");
	const struct word *scope = *head->keyword ? ancestor_of(deck, host) : NULL;
	return word_format("%s::%s", word_text(scope ?: host->name), word_text(name));
}

static bool is_contains(const struct statement *statement)
{
	return !strcmp(statement->text, "CONTAINS");
}

/* Reads a unit with those that it contains. Returns its END, or NO_STATEMENT with a fault. */
static int read_unit(struct deck *deck, int first, int host, int depth)
{
	struct program_unit unit = {.first = first, .host = host, .entities = MAP_OF(struct entity)};
	if (depth > HOSTS_MAX)
		return statement_fault(deck, statement_at(deck, first), "an internal routine can contain none");
	if (read_verbs(deck, &unit))
		return NO_STATEMENT;
	unit.name = unit_name(deck, &unit);
	int index = (int)BUFFER_COUNT(&deck->units, struct program_unit), last = unit.end;
	*BUFFER_PUSH(&deck->units, struct program_unit) = unit;
	while (is_contains(statement_at(deck, unit.end))) {
		if (++last == statement_count(deck))
			return statement_fault(deck, statement_at(deck, first), "this unit has no END");
		const struct statement *next = statement_at(deck, last);
		if (action_of(next->text, AFTER_CONTAINS).verb == VERB_END && !is_contains(next))
			break;
		if ((last = read_unit(deck, last, index, depth + 1)) == NO_STATEMENT)
			return NO_STATEMENT;
	}
	/* A jump to the END must pass the probes before the CONTAINS. */
	statement_at(deck, unit.end)->label = statement_at(deck, last)->label;
	return unit_at(deck, index)->last = last;
}

static int read_inside(struct deck *deck, struct program_unit *unit)
{
	enum verb verb = statement_at(deck, unit->first)->action.verb;
	names_read(deck, unit);
	if (verb == VERB_MODULE || verb == VERB_BLOCK_DATA)
		return 0;
	unit->directives = directives_within(deck, unit);
	jumps_follow_unit(deck, unit);
	find_start(deck, unit);
	if (blocks_read(deck, unit))
		return -1;
	map_get(&deck->routines, &unit->routine->key);
	return 0;
}

int units_read(struct deck *deck)
{
	for (int at = 0; at < statement_count(deck); at++)
		if ((at = read_unit(deck, at, NO_UNIT, 0)) == NO_STATEMENT)
			return -1;
	BUFFER_EACH (&deck->units, struct program_unit, unit)
		if (read_inside(deck, unit))
			return -1;
	BUFFER_EACH (&deck->units, struct program_unit, unit)
		if (unit->routine)
			work_count(deck, unit);
	return 0;
}

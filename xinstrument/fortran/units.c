/* Splits the statements into units, and finds where each one's declarations end. */
#include <string.h>

#include "xinstrument/fortran/deck.h"

int statement_fault(const struct deck *deck, const struct statement *statement, const char *cause)
{
	return card_fault(card_at(deck, statement->before.card), cause);
}

static void add_arrays(const struct action *declaration, struct map *arrays)
{
	const char *colons = strstr(declaration->rest, "::");
	const char *dimension = colons ? strstr(declaration->rest, "DIMENSION(") : NULL;
	bool all = dimension && dimension < colons;
	for (const char *at = colons ? colons : selector_end(declaration->rest); *at;) {
		const char *end = name_end(at);
		const struct word *name = end > at && (all || *end == '(') ? name_at(at) : NULL;
		if (name)
			map_get(arrays, &name);
		at = end > at ? end : *at == '(' ? group_end(at) : at + 1;
	}
}

/* An array from a module looks the same. The routine then starts a statement late, which changes no result. */
static bool is_statement_function(const struct deck *deck, const struct statement *statement, const struct map *arrays)
{
	const struct word *name = name_at(statement->text);
	const char *at = name_end(statement->text);
	struct card_place first;
	directives_before(deck, statement, 0, DIRECTIVE_DECLARES, &first);
	if (*at != '(' || map_find(arrays, &name) || statement->is_target || first.card != statement->before.card)
		return false;
	do
		at = name_end(at + 1);
	while (*at == ',');
	return at[0] == ')' && at[1] == '=';
}

static void find_start(const struct deck *deck, struct program_unit *unit)
{
	struct map arrays = SET_OF(const struct word *);
	int entry = NO_STATEMENT; /* the first with no declaration after it */
	unit->declarations = NO_STATEMENT;
	for (unit->executable = unit->first;; unit->executable++) {
		const struct statement *statement = statement_at(deck, unit->executable);
		enum verb verb = statement->action.verb;
		if (verb >= VERB_ASSIGNMENT &&
		    (verb != VERB_ASSIGNMENT || !is_statement_function(deck, statement, &arrays)))
			break;
		if (verb == VERB_DECLARATION)
			add_arrays(&statement->action, &arrays);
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
	map_free(&arrays);
}

static bool may_follow_if(enum verb verb)
{
	return verb == VERB_ASSIGNMENT || verb == VERB_PLAIN || (verb >= VERB_ARITHMETIC_IF && verb < VERB_END);
}

/* Classifies the statements of the unit, up to its END. What a definition holds is only skipped. */
static int read_verbs(const struct deck *deck, struct program_unit *unit)
{
	int definitions = 0;
	for (unit->end = unit->first; unit->end < statement_count(deck); unit->end++) {
		struct statement *statement = statement_at(deck, unit->end);
		struct action action = action_of(statement->text, unit->end == unit->first);
		definitions += (action.verb == VERB_DEFINITION) - (action.verb == VERB_END_DEFINITION);
		if (definitions)
			action.verb = VERB_SPECIFICATION;
		statement->action = statement->then = action;
		if (action.verb == VERB_LOGICAL_IF)
			statement->then = action_of(group_end(action.rest), false);
		if (action.verb == VERB_UNKNOWN || definitions < 0 ||
		    (action.verb <= VERB_BLOCK_DATA && unit->end > unit->first) ||
		    (action.verb == VERB_LOGICAL_IF && !may_follow_if(statement->then.verb)))
			return statement_fault(deck, statement, "this is no statement of Fortran 77");
		if (action.verb == VERB_END)
			return 0;
	}
	return statement_fault(deck, statement_at(deck, unit->first), "this unit has no END");
}

static unsigned traits_within(const struct deck *deck, const struct program_unit *unit)
{
	unsigned traits = 0;
	int end = statement_at(deck, unit->end)->before.card;
	for (int i = statement_at(deck, unit->first)->before.card; i < end; i++) {
		unsigned more = card_at(deck, i)->directive.traits;
		/* A loop's own seal is for the loop alone, and a declaration's for none. */
		bool is_block = !(more & (DIRECTIVE_BINDS | DIRECTIVE_DECLARES)) || more & DIRECTIVE_OFFLOADS;
		traits |= more & (DIRECTIVE_OPENMP | (is_block ? DIRECTIVE_SEALS : 0));
		if (more & DIRECTIVE_DECLARES && more & DIRECTIVE_OFFLOADS)
			traits |= DIRECTIVE_OFFLOADS;
	}
	return traits;
}

int units_read(struct deck *deck)
{
	for (struct program_unit unit = {0}; unit.first < statement_count(deck);
	     unit = (struct program_unit){.first = unit.end + 1}) {
		if (read_verbs(deck, &unit))
			return -1;
		if (statement_at(deck, unit.first)->action.verb == VERB_BLOCK_DATA)
			continue;
		unit.directives = traits_within(deck, &unit);
		jumps_follow_unit(deck, &unit);
		find_start(deck, &unit);
		if (blocks_read(deck, &unit))
			return -1;
		*BUFFER_PUSH(&deck->units, struct program_unit) = unit;
	}
	return 0;
}

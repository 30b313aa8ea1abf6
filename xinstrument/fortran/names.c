/* What declarations say of arrays and constants. It need not be complete: it tells how large a construct is, and an
 * assignment from a statement function. */
#include <ctype.h>
#include <string.h>

#include "xinstrument/fortran/deck.h"

/* Two such numbers multiply without overflow. */
static int64_t bounded(int64_t number)
{
	return GREATER(LESSER(number, INT32_MAX), -INT32_MAX);
}

const struct entity *entity_named(const struct deck *deck, const struct program_unit *unit, const struct word *name)
{
	const struct entity *entity = NULL;
	for (; unit && !entity; unit = unit_at(deck, unit->host))
		entity = map_find(&unit->entities, &name);
	return entity;
}

static bool factor_take(const struct deck *deck, const struct program_unit *unit, const char **text, int64_t *value)
{
	if (isdigit((unsigned char)**text)) {
		for (*value = 0; isdigit((unsigned char)**text); ++*text)
			*value = bounded(*value * 10 + **text - '0');
		return true;
	}
	const struct entity *entity = entity_named(deck, unit, name_at(*text));
	*text = name_end(*text);
	*value = entity ? entity->value : 0;
	return entity && entity->is_constant;
}

bool constant_take(const struct deck *deck, const struct program_unit *unit, const char **text, int64_t *value)
{
	*value = 0;
	do {
		int64_t term = **text == '-' ? -1 : 1, factor;
		*text += **text == '-' || **text == '+';
		for (bool more = true; more; *text += more) {
			if (!factor_take(deck, unit, text, &factor))
				return false;
			term = bounded(term * factor);
			more = **text == '*';
		}
		*value = bounded(*value + term);
	} while (**text == '-' || **text == '+');
	return strchr(",:)", **text);
}

static bool is_range(const char *item)
{
	for (const char *end = item_end(item); item < end; item = *item == '(' ? group_end(item) : item + 1)
		if (*item == ':')
			return true;
	return false;
}

static int64_t item_extent(const struct deck *deck, const struct program_unit *unit, const char *item, bool declares)
{
	int64_t low = 1, high;
	if (!is_range(item) && !declares)
		return 1;
	if (is_range(item) && (!constant_take(deck, unit, &item, &low) || *item++ != ':'))
		return UNKNOWN_EXTENT;
	return constant_take(deck, unit, &item, &high) ? bounded(GREATER(high - low + 1, 0)) : UNKNOWN_EXTENT;
}

int64_t extent_of(const struct deck *deck, const struct program_unit *unit, const char *list, bool declares)
{
	int64_t elements = 1;
	do {
		int64_t extent = item_extent(deck, unit, ++list, declares);
		if (extent == UNKNOWN_EXTENT)
			return UNKNOWN_EXTENT;
		elements = bounded(elements * extent);
	} while (*(list = item_end(list)) == ',');
	return elements;
}

/* `shape` is the list of a DIMENSION attribute, or NULL. */
static void declare(const struct deck *deck, struct program_unit *unit, const struct word *name, const char *rest,
		    const char *shape, bool is_constant)
{
	struct entity *entity = map_get(&unit->entities, &name);
	if (*rest == '(')
		shape = rest;
	if (shape) {
		entity->is_array = true;
		entity->elements = extent_of(deck, unit, shape, true);
	}
	int64_t value;
	if (is_constant && *rest++ == '=' && constant_take(deck, unit, &rest, &value)) {
		entity->is_constant = true;
		entity->value = value;
	}
}

/* What follows an attribute that comes before the colons, or NULL. */
static const char *attribute(const char *text, const char *colons, const char *name)
{
	const char *found = colons ? strstr(text, name) : NULL;
	return found && found < colons ? found + strlen(name) : NULL;
}

static void read_declaration(const struct deck *deck, struct program_unit *unit, const struct action *action)
{
	const char *rest = action->rest, *colons = strstr(rest, "::"), *shape = attribute(rest, colons, ",DIMENSION");
	bool is_list = action->verb == VERB_SPECIFICATION; /* PARAMETER (...) */
	bool is_constant = is_list || attribute(rest, colons, ",PARAMETER");
	for (const char *at = is_list ? rest + (*rest == '(') : colons ? colons : selector_end(rest); *at;) {
		const struct word *name = name_at(at);
		if (name && action->verb == VERB_COMPONENT)
			name = word_format("%%%s", name->text);
		if (name)
			declare(deck, unit, name, name_end(at), shape && *shape == '(' ? shape : NULL, is_constant);
		at = name			? name_end(at)
		     : *at == '(' || *at == '[' ? group_end(at)
		     : *at == '='		? item_end(at)
						: at + 1;
	}
}

void names_read(const struct deck *deck, struct program_unit *unit)
{
	unit->declares_all = unit->host != NO_UNIT && unit_at(deck, unit->host)->declares_all;
	for (int i = unit->first; i < unit->end; i++) {
		const struct action *action = &statement_at(deck, i)->action;
		if (action->verb == VERB_DECLARATION || action->verb == VERB_COMPONENT ||
		    !strcmp(action->keyword, "PARAMETER"))
			read_declaration(deck, unit, action);
		else if (!strcmp(action->keyword, "IMPLICIT"))
			unit->declares_all = !strcmp(action->rest, "NONE") ||
					     (starts_with(action->rest, "NONE(") && strstr(action->rest, "TYPE"));
	}
}

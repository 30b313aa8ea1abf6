/* Every way that control can reach a label. */
#include <ctype.h>
#include <string.h>

#include "xinstrument/fortran/deck.h"

struct fortran_label {
	uint64_t key;
	struct statement *statement;
	bool assigned;
};

struct following {
	struct map labels;
	struct buffer assigned; /* the labels that some ASSIGN names */
	struct construct *from;
};

static void jump_to(struct following *following, int number)
{
	struct fortran_label *label = map_find(&following->labels, &(uint64_t){number});
	if (!label)
		return;
	label->statement->is_target = true;
	if (following->from)
		landing_add(&label->statement->landing, following->from, label->statement->around);
}

/* Of a list's items, those that are one of the prefixes and a label. */
static void jump_to_items(struct following *following, const char *list, const char *const *prefixes)
{
	for (const char *item = list;; item++) {
		for (const char *const *prefix = prefixes; *prefix; prefix++) {
			const char *digits = starts_with(item, *prefix) ? item + strlen(*prefix) : "";
			jump_to(following, label_take(&digits));
		}
		if (*(item = item_end(item)) != ',')
			return;
	}
}

static void follow(struct following *following, const struct action *action)
{
	static const char *const bare[] = {"", NULL}, *const returns[] = {"*", "&", "$", NULL};
	static const char *const branches[] = {"ERR=", "END=", "EOR=", NULL};
	const char *rest = action->rest;
	if (action->verb == VERB_ARITHMETIC_IF)
		jump_to_items(following, group_end(rest), bare);
	else if (action->verb == VERB_GOTO && !isalpha((unsigned char)*rest))
		jump_to_items(following, rest + (*rest == '('), bare);
	else if (action->verb == VERB_CALL)
		for (const char *list = strchr(rest, '('); list; list = strchr(group_end(list), '('))
			jump_to_items(following, list + 1, returns);
	else if (action->verb == VERB_IO && *rest == '(')
		jump_to_items(following, rest + 1, branches);
	else if (action->verb == VERB_GOTO)
		BUFFER_EACH (&following->assigned, int, label)
			jump_to(following, *label);
}

void jumps_follow_unit(struct deck *deck, const struct program_unit *unit)
{
	struct following following = {.labels = MAP_OF(struct fortran_label)};
	struct statement *first = statement_at(deck, unit->first), *last = statement_at(deck, unit->end);
	for (struct statement *statement = first; statement <= last; statement++)
		if (statement->label && statement->action.verb >= VERB_ASSIGNMENT)
			((struct fortran_label *)map_get(&following.labels, &(uint64_t){statement->label}))->statement =
				statement;
	for (const struct statement *statement = first; statement <= last; statement++) {
		const char *rest = statement->then.rest;
		int number = statement->then.verb == VERB_ASSIGN ? label_take(&rest) : 0;
		struct fortran_label *label = map_find(&following.labels, &(uint64_t){number});
		if (label && !label->assigned) {
			label->assigned = label->statement->is_target = true;
			*BUFFER_PUSH(&following.assigned, int) = number;
		}
	}
	for (const struct statement *statement = first; statement <= last; statement++) {
		following.from = statement->call ?: statement->construct ?: statement->around;
		follow(&following, &statement->then);
	}
	map_free(&following.labels);
	buffer_free(&following.assigned);
}

struct construct *exit_closes(const struct deck *deck, const struct statement *statement)
{
	const struct word *name = name_at(statement->then.rest);
	for (int i = statement->block; i != NO_STATEMENT; i = statement_at(deck, i)->block) {
		const struct statement *block = statement_at(deck, i);
		if (name ? construct_name_of(block->text) == name : block->action.verb == VERB_DO)
			return construct_left(statement->construct ?: statement->around,
					      block->construct ?: block->around);
	}
	return NULL;
}

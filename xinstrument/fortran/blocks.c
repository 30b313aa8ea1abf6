/* Finds the constructs of a unit, and where each block ends. */
#include <string.h>

#include "xinstrument/common/calls.h"
#include "xinstrument/fortran/deck.h"

/* What holds inside an open block. */
struct block {
	int statement;
	struct construct *construct;
	const char *obstacle;
	int nest; /* loops, from here inward, that a directive takes with the one around them */
};

struct block_reading {
	struct deck *deck;
	struct program_unit *unit;
	struct block blocks[NESTING_MAX + 1]; /* the first is the routine */
	int depth;
};

static const char sealed[] = "a directive allows no call there";

int do_label(const struct statement *statement)
{
	const char *text = statement->action.rest;
	return statement->action.verb == VERB_DO ? label_take(&text) : 0;
}

static const char *obstacle_in(const struct block *block)
{
	return block->nest && !block->obstacle ? "a directive takes it and the loop around it as one" : block->obstacle;
}

static void construct_reaches(const struct deck *deck, struct construct *construct, const struct statement *statement)
{
	const struct card *card = card_at(deck, statement->after.card);
	if (construct && card->file && construct->file && !strcmp(basename(card->file->text), construct->file->text))
		construct->last_line = card->line;
}

static struct construct *construct_add(const struct block_reading *reading, const struct statement *statement,
				       struct construct *parent, enum construct_kind kind, const char *label)
{
	const struct card *card = card_at(reading->deck, statement->before.card);
	struct construct *construct =
		outline_add(&reading->deck->job->outline, parent, kind, label, word_text(card->file), card->line);
	construct_reaches(reading->deck, construct, statement);
	if (parent)
		construct_block(construct, obstacle_in(&reading->blocks[reading->depth]));
	return construct;
}

/* For the unit's first statement, or for an ENTRY. */
static struct construct *routine_add(const struct block_reading *reading, const struct statement *head)
{
	const struct program_unit *unit = reading->unit, *host = unit_at(reading->deck, unit->host);
	bool is_entry = head != statement_at(reading->deck, unit->first);
	bool is_main = !is_entry && head->action.verb != VERB_ROUTINE;
	const struct word *key = is_main ? unit->name : name_at(head->action.rest), *name = unit->name;
	if (is_entry)
		name = host ? word_format("%s::%s", host->name->text, word_text(key)) : key;
	struct construct *routine = construct_add(reading, head, NULL, CONSTRUCT_ROUTINE, word_text(name));
	routine->key = key;
	routine->is_main = is_main;
	routine->host = host ? host->routine : NULL;
	construct_reaches(reading->deck, routine, statement_at(reading->deck, unit->last));
	if (unit->directives & DIRECTIVE_OFFLOADS)
		construct_block(routine, "it may run on a device");
	return routine;
}

/* `A%B(I)` lies in a.b. */
static const struct word *argument_variable(const char *arguments, int position)
{
	if (position == NO_ARGUMENT || *arguments != '(')
		return NULL;
	for (arguments++; position && *(arguments = item_end(arguments)) == ','; position--)
		arguments++;
	const struct word *name = NULL;
	for (const char *at = arguments; !position && name_at(at); at++) {
		name = name ? word_format("%s.%s", name->text, name_at(at)->text) : name_at(at);
		for (at = name_end(at); *at == '(';)
			at = group_end(at);
		if (*at != '%')
			return (*at == ',' || *at == ')') && strncmp(name->text, "mpi_", 4) != 0 ? name : NULL;
	}
	return NULL;
}

static void read_call(const struct block_reading *reading, struct statement *statement, struct construct *parent)
{
	const struct action *call = &statement->then;
	const char *name = word_text(name_at(call->verb == VERB_IO ? call->keyword : call->rest));
	enum construct_kind kind = call->verb == VERB_IO ? CONSTRUCT_IO : library_call_kind(name);
	if (kind != CONSTRUCT_KINDS)
		statement->call = construct_add(reading, statement, parent, kind, name);
	if (call->verb == VERB_IO || reading->deck->job->selection->without_buffers || parent->routine->obstacle ||
	    obstacle_in(&reading->blocks[reading->depth]))
		return;
	struct call_buffers buffers = library_call_buffers(name);
	const char *arguments = name_end(call->rest);
	statement->buffers = buffers_text(argument_variable(arguments, buffers.sent),
					  argument_variable(arguments, buffers.received));
}

/* An ATOMIC directive may take an IF. */
static struct construct *if_add(const struct block_reading *reading, const struct statement *statement)
{
	struct construct *construct = construct_add(reading, statement, statement->around, CONSTRUCT_IF, "if");
	struct card_place first;
	if (directives_before(reading->deck, statement, 0, DIRECTIVE_ENDS, &first).traits & DIRECTIVE_SEALS)
		construct_block(construct, sealed);
	return construct;
}

static int open_block(struct block_reading *reading, int index)
{
	struct statement *statement = statement_at(reading->deck, index);
	if (reading->depth == NESTING_MAX)
		return statement_fault(reading->deck, statement, "blocks lie more than 1000 deep");
	struct block block = reading->blocks[reading->depth];
	bool is_loop = statement->action.verb == VERB_DO;
	block.statement = index;
	if (statement->action.verb != VERB_BLOCK)
		block.construct = statement->construct =
			is_loop ? construct_add(reading, statement, block.construct, CONSTRUCT_LOOP, "loop")
				: if_add(reading, statement);
	if (is_loop) {
		struct card_place first;
		struct directive directive = directives_before(reading->deck, statement, 0, DIRECTIVE_ENDS, &first);
		const char *control = statement->action.rest + strspn(statement->action.rest, "0123456789,");
		block.nest = GREATER(block.nest, directive.nest) - 1;
		if (directive.traits & DIRECTIVE_SEALS)
			block.obstacle = sealed;
		if (starts_with(control, "CONCURRENT("))
			block.obstacle = "the turns of DO CONCURRENT may run in any order";
	}
	reading->blocks[++reading->depth] = block;
	return 0;
}

static struct statement *innermost_block(const struct block_reading *reading)
{
	return reading->depth ? statement_at(reading->deck, reading->blocks[reading->depth].statement) : NULL;
}

static void close_block(struct block_reading *reading, int index)
{
	struct statement *opener = innermost_block(reading);
	opener->end = index;
	construct_reaches(reading->deck, opener->construct, statement_at(reading->deck, index));
	reading->depth--;
}

static int close_blocks(struct block_reading *reading, int index)
{
	struct statement *statement = statement_at(reading->deck, index), *opener = innermost_block(reading);
	enum verb verb = statement->action.verb;
	if (verb == VERB_END_BLOCK || verb == VERB_END_DO) {
		if (!opener || (opener->action.verb == VERB_DO) != (verb == VERB_END_DO) ||
		    (do_label(opener) && do_label(opener) != statement->label))
			return statement_fault(reading->deck, statement, "this ends no open block");
		close_block(reading, index);
	}
	if (verb == VERB_END_BLOCK)
		statement->around = reading->blocks[reading->depth].construct;
	while (statement->label && (opener = innermost_block(reading)) && do_label(opener) == statement->label) {
		if (verb < VERB_ASSIGNMENT || verb == VERB_END || opener == statement)
			return statement_fault(reading->deck, statement, "a DO cannot end on this statement");
		close_block(reading, index);
	}
	if (verb == VERB_END && reading->depth)
		return statement_fault(reading->deck, innermost_block(reading), "this block has no end");
	return 0;
}

static int read_entry(struct block_reading *reading, int index)
{
	struct statement *statement = statement_at(reading->deck, index);
	if (reading->depth)
		return statement_fault(reading->deck, statement, "an ENTRY cannot lie in a block");
	statement->construct = routine_add(reading, statement);
	if (index < reading->unit->executable)
		construct_block(statement->construct, "it lies among declarations, and so counts as its routine");
	else
		reading->blocks[0].construct = statement->construct;
	return 0;
}

static int read_statement(struct block_reading *reading, int index)
{
	struct statement *statement = statement_at(reading->deck, index);
	const struct action *action = &statement->action;
	statement->around = reading->blocks[reading->depth].construct;
	statement->block = reading->blocks[reading->depth].statement;
	if (action->verb == VERB_ENTRY)
		return read_entry(reading, index);
	if (action->verb == VERB_DO || action->verb == VERB_BLOCK_IF || action->verb == VERB_BLOCK)
		return open_block(reading, index);
	if (action->verb == VERB_LOGICAL_IF || action->verb == VERB_ARITHMETIC_IF ||
	    (action->verb == VERB_GOTO && *action->rest == '('))
		statement->construct = if_add(reading, statement);
	if (statement->then.verb == VERB_CALL || statement->then.verb == VERB_IO)
		read_call(reading, statement, statement->construct ? statement->construct : statement->around);
	return close_blocks(reading, index);
}

int blocks_read(struct deck *deck, struct program_unit *unit)
{
	struct block_reading reading = {.deck = deck, .unit = unit};
	unit->routine = routine_add(&reading, statement_at(deck, unit->first));
	reading.blocks[0] =
		(struct block){NO_STATEMENT, unit->routine, unit->directives & DIRECTIVE_SEALS ? sealed : NULL, 0};
	for (int i = unit->first; i <= unit->end; i++)
		if (read_statement(&reading, i))
			return -1;
	return 0;
}

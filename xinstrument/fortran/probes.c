/* Puts a unit's probes in. A construct is opened before it and closed after it; the label that a jump reaches closes
 * and joins what the jump crossed; RETURN and END leave the routine with all that is open in it. */
#include <ctype.h>
#include <string.h>

#include "xinstrument/fortran/deck.h"

enum { LAST_COLUMN = 71 }; /* which leaves room for free form's & */

enum probe_call { PROBE_ROUTINE, PROBE_RETURN, PROBE_OPEN, PROBE_CLOSE, PROBE_JOIN, PROBE_BUFFERS, PROBE_KINDS };

static const char *const probe_names[PROBE_KINDS] = {"ROUTINE", "RETURN", "OPEN", "CLOSE", "JOIN", "BUFFERS"};

struct placing {
	struct deck *deck;
	const struct program_unit *unit;
	struct buffer lines; /* not yet inserted */
	bool framed;	     /* the monitor is told of the routine, if only to keep its constructs apart */
	bool calls[PROBE_KINDS], has_guard;
	struct map labels; /* in use */
	int fresh_label;
};

/* Whether AIMS_ON is tested first. OpenMP's DEFAULT clause would refuse it, or make it private. */
static bool is_guarded(const struct placing *placing, enum probe_call probe)
{
	bool may_be_parallel = placing->unit->directives & DIRECTIVE_OPENMP && probe > PROBE_RETURN;
	return !may_be_parallel && !placing->deck->shuns_common;
}

/* A long text is joined from pieces, since the meaning of a continued constant depends on the line length. */
static void add_call(struct placing *placing, enum probe_call probe, const char *text)
{
	struct buffer *lines = &placing->lines;
	size_t start = lines->length;
	bool guarded = is_guarded(placing, probe);
	placing->calls[probe] = true;
	placing->has_guard |= guarded;
	buffer_print(lines, "      %sCALL AIMS_%s%s", guarded ? "IF (AIMS_ON.EQ.'Y') " : "", probe_names[probe],
		     text ? "(" : "\n");
	if (!text)
		return;
	if (lines->length - start + strlen(text) + strlen("'')") <= LAST_COLUMN) {
		buffer_print(lines, "'%s')\n", text);
		return;
	}
	for (int room = LAST_COLUMN - (int)strlen(CONTINUATION "  ''//"); *text;) {
		int length = (int)strnlen(text, room);
		buffer_print(lines, "\n" CONTINUATION "  '%.*s'%s", length, text, text[length] ? "//" : ")\n");
		text += length;
	}
}

static void add_probe(struct placing *placing, enum probe_call probe, const struct construct *construct)
{
	if (construct_probed(construct))
		add_call(placing, probe, construct_text(construct));
}

static void add_routine(struct placing *placing, const struct construct *routine)
{
	add_call(placing, PROBE_ROUTINE, construct_probed(routine) ? construct_text(routine) : " ");
}

static void flush(struct placing *placing, struct card_place place)
{
	insert_lines(placing->deck, place, &placing->lines);
	placing->lines.length = 0;
}

static void add_landing(struct placing *placing, const struct landing *landing)
{
	BUFFER_EACH (&landing->left, struct construct *, left)
		add_probe(placing, PROBE_CLOSE, *left);
	BUFFER_EACH (&landing->entered, struct construct *, entered)
		add_probe(placing, PROBE_JOIN, *entered);
}

/* What must directly precede a statement, or the second half of a logical IF. */
static void add_before_action(struct placing *placing, const struct statement *statement)
{
	enum verb verb = statement->then.verb;
	add_probe(placing, PROBE_OPEN, statement->call);
	if (statement->buffers)
		add_call(placing, PROBE_BUFFERS, statement->buffers);
	if (verb == VERB_EXIT)
		add_probe(placing, PROBE_CLOSE, exit_closes(placing->deck, statement));
	if (placing->framed && (verb == VERB_RETURN || verb == VERB_END))
		add_call(placing, PROBE_RETURN, NULL);
}

static void blank_label(struct deck *deck, const struct statement *statement)
{
	const struct card *card = card_at(deck, statement->before.card);
	if (deck->free_form) {
		int at = GREATER(statement->before.offset, card->body);
		for (at += (int)strspn(card->text + at, " \t\f"); isdigit((unsigned char)card->text[at]); at++)
			blank_out(deck, (struct card_place){statement->before.card, at});
		return;
	}
	for (int at = 0; at < card->label_end; at++)
		if (isdigit((unsigned char)card->text[at]))
			blank_out(deck, (struct card_place){statement->before.card, at});
	/* A line that had only the label is a comment now, so the next one must begin the statement. */
	int first = statement->places->card;
	if (first != statement->before.card)
		blank_out(deck, (struct card_place){first, card_at(deck, first)->body - 1});
}

/* A jump must pass the probes, so its label moves up to a CONTINUE before them. Returns whether there are any. */
static bool place_before(struct placing *placing, const struct statement *statement)
{
	size_t label_length = 0;
	if (statement->is_target) {
		buffer_print(&placing->lines, "%5d CONTINUE\n", statement->label);
		label_length = placing->lines.length;
	}
	add_landing(placing, &statement->landing);
	add_probe(placing, PROBE_OPEN, statement->construct);
	if (statement->action.verb != VERB_LOGICAL_IF)
		add_before_action(placing, statement);
	if (placing->lines.length == label_length) {
		placing->lines.length = 0;
		return false;
	}
	struct card_place first;
	directives_before(placing->deck, statement, DIRECTIVE_BINDS, DIRECTIVE_ENDS | DIRECTIVE_DECLARES, &first);
	flush(placing, statement->action.verb == VERB_DO || statement->action.verb == VERB_ASSIGNMENT
			       ? first
			       : statement->before);
	if (statement->is_target)
		blank_label(placing->deck, statement->action.verb == VERB_END
						   ? statement_at(placing->deck, placing->unit->last)
						   : statement);
	return true;
}

/* Makes a block of a logical IF whose second half needs probes. */
static bool place_inside(struct placing *placing, const struct statement *statement)
{
	buffer_print(&placing->lines, CONTINUATION "  THEN\n");
	size_t bare = placing->lines.length;
	add_before_action(placing, statement);
	if (placing->lines.length == bare) {
		placing->lines.length = 0;
		return false;
	}
	flush(placing, statement->places[statement->then.text - statement->text]);
	return true;
}

static void unlabel_do(struct deck *deck, const struct statement *loop)
{
	const char *at = loop->action.rest;
	for (const char *end = at + strspn(at, "0123456789"); at < end + (*end == ','); at++)
		blank_out(deck, loop->places[at - loop->text]);
}

/* A directive such as END PARALLEL DO belongs to its loop. */
static struct card_place place_after_loop(const struct deck *deck, const struct statement *loop,
					  struct card_place after)
{
	struct card_place first;
	if (!(directives_before(deck, loop, 0, DIRECTIVE_ENDS, &first).traits & DIRECTIVE_BINDS) ||
	    after.offset != CARD_END)
		return after;
	for (int i = after.card + 1; i < card_count(deck) && card_at(deck, i)->type < CARD_INITIAL; i++) {
		unsigned traits = card_at(deck, i)->directive.traits;
		if (traits & DIRECTIVE_ENDS && traits & DIRECTIVE_BINDS)
			after.card = i;
		else if (card_at(deck, i)->type == CARD_DIRECTIVE)
			break;
	}
	return after;
}

/* The block around this one, if it ends at the statement too. */
static const struct statement *block_ending_at(const struct deck *deck, const struct statement *inner, int index)
{
	const struct statement *block = inner->block == NO_STATEMENT ? NULL : statement_at(deck, inner->block);
	return block && block->end == index ? block : NULL;
}

/* Where probes would fall between a labelled statement and the end of its loops, each loop gets an END DO. */
static void close_blocks(struct placing *placing, int index, bool touched)
{
	struct deck *deck = placing->deck;
	const struct statement *statement = statement_at(deck, index), *block, *outer;
	const struct statement *innermost = block_ending_at(deck, statement, index);
	for (block = innermost; block && (outer = block_ending_at(deck, block, index)); block = outer)
		touched |= construct_probed(block->construct);
	bool ends_itself = statement->action.verb == VERB_END_DO || statement->action.verb == VERB_END_BLOCK;
	for (block = innermost; block; block = outer) {
		outer = block_ending_at(deck, block, index);
		if (touched && do_label(block)) {
			unlabel_do(deck, block);
			if (!statement->is_target)
				blank_label(deck, statement);
			if (block != innermost || !ends_itself)
				buffer_print(&placing->lines, "      END DO\n");
		}
		flush(placing, statement->after);
		add_probe(placing, PROBE_CLOSE, block->construct);
		if (block == innermost && statement->action.verb == VERB_END_BLOCK)
			add_landing(placing, &statement->landing);
		flush(placing, outer ? statement->after : place_after_loop(deck, block, statement->after));
	}
}

/* Control that falls into an ENTRY from above stays in the routine that it is in. */
static int place_entry(struct placing *placing, const struct statement *entry)
{
	while (map_find(&placing->labels, &(uint64_t){placing->fresh_label}))
		placing->fresh_label--;
	if (placing->fresh_label <= 0)
		return statement_fault(placing->deck, entry, "no label is free for this ENTRY");
	buffer_print(&placing->lines, "      GO TO %d\n", placing->fresh_label);
	flush(placing, entry->before);
	add_routine(placing, entry->construct);
	buffer_print(&placing->lines, "%5d CONTINUE\n", placing->fresh_label--);
	flush(placing, entry->after);
	return 0;
}

static int place_statement(struct placing *placing, int index)
{
	const struct statement *statement = statement_at(placing->deck, index);
	enum verb verb = statement->action.verb;
	if (verb == VERB_ENTRY)
		return placing->framed ? place_entry(placing, statement) : 0;
	bool touched = verb == VERB_END_BLOCK ? statement->landing.left.length || statement->landing.entered.length
					      : place_before(placing, statement);
	bool split = verb == VERB_LOGICAL_IF && place_inside(placing, statement);
	add_probe(placing, PROBE_CLOSE, statement->call);
	if (split)
		buffer_print(&placing->lines, "      END IF\n");
	if (verb == VERB_LOGICAL_IF || verb == VERB_GOTO)
		add_probe(placing, PROBE_CLOSE, statement->construct);
	flush(placing, statement->after);
	close_blocks(placing, index, touched || split);
	return 0;
}

/* Before a statement and its directives. */
static struct card_place place_at(const struct deck *deck, int index)
{
	struct card_place place;
	directives_before(deck, statement_at(deck, index), 0, DIRECTIVE_DECLARES, &place);
	return place;
}

/* The probes change nothing that the program can see, so they may pass for pure. A pure routine can then call them,
 * and one that the compiler finds to be pure stays so, for the optimizer and in its module's file. */
static void declare_probes(struct placing *placing)
{
	struct buffer *lines = &placing->lines;
	for (enum probe_call probe = 0; probe < PROBE_KINDS; probe++)
		if (placing->calls[probe])
			buffer_print(lines, "%s        PURE SUBROUTINE AIMS_%s%s\n        END SUBROUTINE\n",
				     lines->length ? "" : "      INTERFACE\n", probe_names[probe],
				     probe == PROBE_RETURN ? "" : "(TEXT)\n          CHARACTER(*), INTENT(IN) :: TEXT");
	if (lines->length)
		buffer_print(lines, "      END INTERFACE\n");
	if (placing->has_guard)
		buffer_print(lines, "      CHARACTER AIMS_ON\n      COMMON /AIMS_STATE/ AIMS_ON\n");
	insert_declarations(placing->deck, place_at(placing->deck, placing->unit->declarations), lines);
}

int probes_place_in_unit(struct deck *deck, const struct program_unit *unit)
{
	struct placing placing = {.deck = deck,
				  .unit = unit,
				  .framed = construct_probed(unit->routine),
				  .labels = SET_OF(uint64_t),
				  .fresh_label = LABEL_MAX};
	for (int i = unit->first; i <= unit->end; i++) {
		const struct statement *statement = statement_at(deck, i);
		placing.framed |= construct_probed(statement->construct) || construct_probed(statement->call);
		map_get(&placing.labels, &(uint64_t){statement->label});
	}
	jumps_follow_unit(deck, unit);
	if (placing.framed)
		add_routine(&placing, unit->routine);
	flush(&placing, place_at(deck, unit->executable));
	int result = 0;
	for (int i = unit->executable; i <= unit->end && !result; i++)
		result = place_statement(&placing, i);
	declare_probes(&placing);
	buffer_free(&placing.lines);
	map_free(&placing.labels);
	return result;
}

/* The comments that speak to the compiler, as those of OpenMP do. */
#include <string.h>

#include "xinstrument/fortran/deck.h"

enum { SENTINEL_LENGTH = 5 };

/* Appends what a card says, with the name of OpenMP or OpenACC if it is the first. Returns whether it ends in an &. */
static bool add_card(const struct deck *deck, const struct card *card, bool is_first, struct buffer *text)
{
	int start = deck->free_form ? card->body : 0;
	if (is_first || deck->free_form)
		start += is_first && card->text[start + 1] == '$' ? 2 : SENTINEL_LENGTH;
	else
		start = card->body;
	bool continued = false;
	for (int at = start; at < card->body_end && card->text[at] != '!'; at++) {
		char c = card->text[at];
		continued = c == '&' || (continued && strchr(" \t", c));
		if (c != '&')
			*BUFFER_PUSH(text, char) = c;
	}
	return continued;
}

static bool continues_fixed(const struct card *card)
{
	return card->length > LABEL_COLUMNS && card->text[1] == '$' && !strchr(" 0\t", card->text[LABEL_COLUMNS]);
}

/* Returns its last card. Comments may lie between. */
static int read_directive(const struct deck *deck, int first, struct buffer *text)
{
	bool continued = add_card(deck, card_at(deck, first), true, text);
	int last = first;
	for (int i = first + 1; i < card_count(deck); i++) {
		const struct card *card = card_at(deck, i);
		if (card->type == CARD_COMMENT)
			continue;
		if (card->type != CARD_DIRECTIVE || !(deck->free_form ? continued : continues_fixed(card)))
			break;
		continued = add_card(deck, card, false, text);
		last = i;
	}
	return last;
}

void directives_read(struct deck *deck)
{
	for (int i = 0; i < card_count(deck); i++) {
		if (card_at(deck, i)->type != CARD_DIRECTIVE)
			continue;
		struct buffer text = {0};
		int last = read_directive(deck, i, &text);
		struct directive directive = directive_read("", text.data, text.length);
		buffer_free(&text);
		for (int card = i; card <= last; card++)
			if (card_at(deck, card)->type == CARD_DIRECTIVE)
				card_at(deck, card)->directive = directive;
		i = last;
	}
}

struct directive directives_before(const struct deck *deck, const struct statement *statement, unsigned wanted,
				   unsigned unwanted, struct card_place *first)
{
	struct directive all = {0, 1};
	*first = statement->before;
	for (int i = first->offset ? -1 : first->card - 1; i >= 0 && card_at(deck, i)->type < CARD_INITIAL; i--) {
		struct directive directive = card_at(deck, i)->directive;
		if (card_at(deck, i)->type != CARD_DIRECTIVE || directive.traits & unwanted)
			continue;
		all.traits |= directive.traits;
		all.nest = GREATER(all.nest, directive.nest);
		if (!wanted || directive.traits & wanted)
			*first = (struct card_place){i, 0};
	}
	return all;
}

unsigned directives_within(const struct deck *deck, const struct program_unit *unit)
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

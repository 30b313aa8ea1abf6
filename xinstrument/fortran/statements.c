/* Takes out of a statement all that means nothing to its syntax: blanks, comments, letter case and what constants say.
 */
#include <ctype.h>
#include <string.h>

#include "xinstrument/fortran/deck.h"

struct lexer {
	struct deck *deck;
	struct buffer text, places; /* of the statement so far */
	int label;
	struct card_place before;
	int last_card;
	bool continued; /* the last line of free form ended in an & */
	char quote;	/* of the open character constant */
	bool escaped;	/* after a backslash in it */
	long hollerith; /* bytes of a Hollerith constant that are still to come */
};

/* After a semicolon, the statement before reaches up to this one's first byte. */
static void keep(struct lexer *lexer, char c, struct card_place place)
{
	if (!lexer->text.length && !lexer->label && lexer->before.offset) {
		lexer->before = place;
		statement_at(lexer->deck, statement_count(lexer->deck) - 1)->after = place;
	}
	if (!lexer->text.length && lexer->deck->free_form && isdigit((unsigned char)c)) {
		lexer->label = LESSER(lexer->label * 10 + c - '0', LABEL_MAX + 1);
		return;
	}
	*BUFFER_PUSH(&lexer->text, char) = c;
	*BUFFER_PUSH(&lexer->places, struct card_place) = place;
}

static void end_statement(struct lexer *lexer)
{
	if (lexer->text.length) {
		buffer_extend(&lexer->text, 1);
		*BUFFER_PUSH(&lexer->deck->statements, struct statement) =
			(struct statement){.text = must_alloc(strdup(lexer->text.data)),
					   .places = duplicate(lexer->places.data, lexer->places.length),
					   .before = lexer->before,
					   .after = {lexer->last_card, CARD_END},
					   .label = lexer->label,
					   .block = NO_STATEMENT,
					   .end = NO_STATEMENT};
	}
	lexer->text.length = lexer->places.length = 0;
	lexer->label = 0;
	lexer->quote = 0;
	lexer->hollerith = 0;
	lexer->escaped = false;
}

/* Digits before an H count its bytes where a constant can begin. REAL*8 H is not such a place. */
static bool may_begin_hollerith(const struct lexer *lexer, size_t digits_at)
{
	const char *text = lexer->text.data;
	if (lexer->label && digits_at >= strlen("FORMAT(") && starts_with(text, "FORMAT("))
		return true;
	if (!digits_at || !strchr("(,/=*.+-:<>", text[digits_at - 1]))
		return false;
	size_t letters = 0;
	while (isalpha((unsigned char)text[letters]))
		letters++;
	return text[digits_at - 1] != '*' || letters != digits_at - 1;
}

static bool begin_hollerith(struct lexer *lexer)
{
	enum { DIGITS_MAX = 6 };
	size_t start = lexer->text.length;
	while (start && isdigit((unsigned char)lexer->text.data[start - 1]))
		start--;
	if (start == lexer->text.length || lexer->text.length - start > DIGITS_MAX ||
	    !may_begin_hollerith(lexer, start))
		return false;
	for (size_t i = start; i < lexer->text.length; i++)
		lexer->hollerith = lexer->hollerith * 10 + lexer->text.data[i] - '0';
	lexer->text.data[start] = '\'';
	lexer->text.length = start + 1;
	lexer->places.length = lexer->text.length * sizeof(struct card_place);
	return true;
}

/* A doubled quote closes one constant and opens the next, which comes to the same. */
static void read_quoted(struct lexer *lexer, char c)
{
	if (c == lexer->quote && !lexer->escaped)
		lexer->quote = 0;
	lexer->escaped = lexer->deck->backslashes && c == '\\' && !lexer->escaped;
}

/* Within a constant no comment may follow. */
static bool is_continued(const struct lexer *lexer, const char *text)
{
	if (!lexer->deck->free_form || *text != '&')
		return false;
	char next = text[1 + strspn(text + 1, " \t\f")];
	return !next || (next == '!' && !lexer->quote && !lexer->hollerith);
}

static void read_card(struct lexer *lexer, int index)
{
	const struct card *card = card_at(lexer->deck, index);
	lexer->last_card = index;
	for (int at = card->body; at < card->body_end; at++) {
		char c = card->text[at];
		if (is_continued(lexer, card->text + at)) {
			lexer->continued = true;
			return;
		} else if (lexer->hollerith) {
			lexer->hollerith--;
		} else if (lexer->quote) {
			read_quoted(lexer, c);
		} else if (c == '!') {
			return;
		} else if (c == ';' && lexer->text.length) {
			end_statement(lexer);
			lexer->before = (struct card_place){index, at};
		} else if (c == '\'' || c == '"') {
			lexer->quote = c;
			keep(lexer, '\'', (struct card_place){index, at});
		} else if (!strchr(" \t\f;", c) && !(toupper((unsigned char)c) == 'H' && begin_hollerith(lexer))) {
			keep(lexer, (char)toupper((unsigned char)c), (struct card_place){index, at});
		}
	}
	/* A short line counts as padded with blanks. */
	long padding = lexer->deck->width ? lexer->deck->width - BODY_COLUMN - (card->body_end - card->body) : 0;
	lexer->hollerith = GREATER(lexer->hollerith - padding, 0);
}

static int read_label(const struct card *card, int *label)
{
	int at = card->text[1] == '$' ? 2 : toupper((unsigned char)card->text[0]) == 'D';
	for (; at < card->label_end && card->text[at] != '!'; at++) {
		if (isdigit((unsigned char)card->text[at]))
			*label = *label * 10 + card->text[at] - '0';
		else if (card->text[at] != ' ' && card->text[at] != '\f')
			return card_fault(card, "this is not fixed form: columns 1 to 5 hold more than a label");
	}
	return 0;
}

/* A line with nothing but its & changes nothing. */
static void continue_free(struct lexer *lexer, struct card *card)
{
	const char *first = card->text + card->body + strspn(card->text + card->body, " \t\f");
	card->type = CARD_CONTINUATION;
	lexer->continued = !lexer->quote && is_continued(lexer, first);
	if (*first == '&')
		card->body = (int)(first + 1 - card->text);
}

int statements_read(struct deck *deck)
{
	struct lexer lexer = {.deck = deck};
	int result = 0;
	bool started = false;
	for (int i = 0; i < card_count(deck) && !result; i++) {
		struct card *card = card_at(deck, i);
		if (card->type == CARD_INITIAL && lexer.continued) {
			continue_free(&lexer, card);
		} else if (card->type == CARD_INITIAL) {
			end_statement(&lexer);
			lexer.before = (struct card_place){i, 0};
			result = deck->free_form ? 0 : read_label(card, &lexer.label);
			started = true;
		} else if (card->type == CARD_CONTINUATION && !started) {
			result = card_fault(card, "this line continues no statement");
		}
		if (card->type >= CARD_INITIAL)
			read_card(&lexer, i);
	}
	end_statement(&lexer);
	buffer_free(&lexer.text);
	buffer_free(&lexer.places);
	return result;
}

/* What a line is, by its columns in fixed form and by how it begins in free form. */
#include <ctype.h>
#include <string.h>

#include "xinstrument/fortran/deck.h"

/* A tab in the label's columns leads to column 7, or with a digit after it to column 6. */
static void find_fields(const struct deck *deck, struct card *card)
{
	const char *text = card->text, *tab = memchr(text, '\t', LESSER(card->length, BODY_COLUMN));
	bool continues;
	if (tab) {
		card->label_end = (int)(tab - text);
		continues = tab[1] >= '1' && tab[1] <= '9';
		card->body = card->label_end + 1 + continues;
	} else {
		card->label_end = LESSER(card->length, LABEL_COLUMNS);
		card->body = LESSER(card->length, BODY_COLUMN);
		continues = card->length > LABEL_COLUMNS && !strchr(" 0", text[LABEL_COLUMNS]);
	}
	card->body_end = deck->width ? LESSER(card->length, card->body + deck->width - BODY_COLUMN) : card->length;
	card->type = continues ? CARD_CONTINUATION : CARD_INITIAL;
}

/* With OpenMP, C$ before blanks and digits marks code. */
static bool is_conditional_code(const struct deck *deck, const char *text)
{
	size_t digits = strspn(text + 2, " 0123456789");
	return deck->openmp && (digits >= LABEL_COLUMNS - 2 || text[2 + digits] == '\t');
}

/* The text starts with a comment's sign. */
static bool has_sentinel(const char *text)
{
	static const char *const sentinels[] = {"$omp", "$acc", "dir$", "dec$", "gcc$"};
	for (size_t i = 0; i < COUNT(sentinels); i++)
		if (!strncasecmp(text + 1, sentinels[i], strlen(sentinels[i])))
			return true;
	return false;
}

static void classify_fixed(const struct deck *deck, struct card *card)
{
	const char *text = card->text;
	find_fields(deck, card);
	int first = (int)strspn(text, " \t\f");
	if (*text && strchr("cC*!", *text)) {
		if (has_sentinel(text))
			card->type = CARD_DIRECTIVE;
		else if (text[1] != '$' || !is_conditional_code(deck, text))
			card->type = CARD_COMMENT;
	} else if (*text == '#' || (toupper((unsigned char)*text) == 'D' && !deck->debug_lines) ||
		   first >= card->body_end ||
		   (text[first] == '!' && !(first == LABEL_COLUMNS && card->label_end == LABEL_COLUMNS &&
					    card->type == CARD_CONTINUATION && text[first - 1] == ' '))) {
		card->type = CARD_COMMENT;
	}
}

/* A directive's body starts with its comment sign. */
static void classify_free(const struct deck *deck, struct card *card)
{
	const char *text = card->text, *first = text + strspn(text, " \t\f");
	card->body_end = card->length;
	if (*first == '!' && has_sentinel(first)) {
		card->type = CARD_DIRECTIVE;
		card->body = (int)(first - text);
		return;
	}
	if (deck->openmp && starts_with(first, "!$") && strspn(first + 2, " \t&")) {
		card->body = (int)(first + 2 - text);
		first += 2 + strspn(first + 2, " \t");
	}
	card->type = !*first || *first == '!' || *text == '#' ? CARD_COMMENT : CARD_INITIAL;
}

void card_classify(const struct deck *deck, struct card *card)
{
	if (deck->free_form)
		classify_free(deck, card);
	else
		classify_fixed(deck, card);
}

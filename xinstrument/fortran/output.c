/* Writes the cards with the insertions between them. An included file is written out only if it has changed. */
#include <stdlib.h>
#include <string.h>

#include "xinstrument/fortran/deck.h"

struct insertion {
	struct card_place place;
	size_t sequence;
	char *lines;
};

struct writing {
	const struct deck *deck;
	struct buffer *to;
	const struct word *file; /* where the compiler takes the next line to be */
	int line;
};

static void mark_edited(struct deck *deck, int card)
{
	deck->job->changed = true;
	for (int i = card_at(deck, card)->includer; i >= 0; i = card_at(deck, i)->includer)
		card_at(deck, i)->edited = true;
}

static void insert(struct deck *deck, struct card_place place, size_t sequence, const struct buffer *lines)
{
	if (!lines->length)
		return;
	struct insertion insertion = {place, sequence, must_alloc(strndup(lines->data, lines->length))};
	*BUFFER_PUSH(&deck->insertions, struct insertion) = insertion;
	mark_edited(deck, place.card);
}

void insert_lines(struct deck *deck, struct card_place place, const struct buffer *lines)
{
	insert(deck, place, 1 + deck->insertions.length, lines);
}

void insert_declarations(struct deck *deck, struct card_place place, const struct buffer *lines)
{
	insert(deck, place, 0, lines);
}

void blank_out(struct deck *deck, struct card_place place)
{
	card_at(deck, place.card)->text[place.offset] = ' ';
	mark_edited(deck, place.card);
}

static int by_place(const void *left, const void *right)
{
	const struct insertion *a = left, *b = right;
	return ORDER(a->place.card, b->place.card) ?: ORDER(a->place.offset, b->place.offset) ?: ORDER(a->sequence, b->sequence);
}

static void write_marker(struct writing *writing, const struct word *file, int line)
{
	buffer_print(writing->to, "# %d ", line);
	add_quoted(writing->to, word_text(file));
	buffer_print(writing->to, "\n");
	writing->file = file;
	writing->line = line;
}

/* `next` is the inserted line that follows, if any: free form must announce a continuation. */
static void write_line(struct writing *writing, const struct card *card, int indent, const char *text, int length,
		       const char *next)
{
	if (writing->deck->job->for_compiler && (writing->file != card->file || writing->line != card->line))
		write_marker(writing, card->file, card->line);
	writing->line++;
	bool continued = writing->deck->free_form && starts_with(next, CONTINUATION);
	buffer_print(writing->to, "%*s%.*s%s\n", indent, "", length, text, continued ? "&" : "");
}

/* What follows an insertion starts a statement in the columns that it had: a continued constant depends on them. */
static void write_part(struct writing *writing, const struct card *card, int from, int to, const char *next)
{
	bool is_empty = to < card->length && card->body + (int)strspn(card->text + card->body, " \t") >= to;
	if (from)
		write_line(writing, card, writing->deck->free_form ? from : BODY_COLUMN + from - card->body,
			   card->text + from, LESSER(to, card->body_end) - from, next);
	else if (!is_empty || card->type != CARD_CONTINUATION)
		write_line(writing, card, 0, card->text, to, next);
}

static const struct insertion *write_card(struct writing *writing, int index, const struct insertion *next,
					  const struct insertion *end)
{
	const struct card *card = card_at(writing->deck, index);
	int done = 0;
	for (; next < end && next->place.card == index; next++) {
		int offset = LESSER(next->place.offset, card->length);
		if (offset > done)
			write_part(writing, card, done, offset, next->lines);
		done = offset;
		for (const char *line = next->lines; *line; line = strchr(line, '\n') + 1)
			write_line(writing, card, 0, line, (int)strcspn(line, "\n"), strchr(line, '\n') + 1);
	}
	if (!done || done < card->length)
		write_part(writing, card, done, card->length, "");
	return next;
}

void deck_write(struct deck *deck)
{
	struct writing writing = {.deck = deck, .to = &deck->job->text};
	/* gfortran takes the name of a preprocessed source from the first line, and spoils any code on the second. */
	for (int i = 0; i < 2 && deck->job->for_compiler; i++)
		write_marker(&writing, deck->original, 1);
	BUFFER_SORT(&deck->insertions, struct insertion, by_place);
	const struct insertion *next = BUFFER_ITEMS(&deck->insertions, struct insertion);
	const struct insertion *end = next ? next + BUFFER_COUNT(&deck->insertions, struct insertion) : NULL;
	for (int i = 0; i < card_count(deck); i++) {
		const struct card *card = card_at(deck, i);
		if (!card->edited && (card->includer < 0 || card_at(deck, card->includer)->edited))
			next = write_card(&writing, i, next, end);
	}
	BUFFER_EACH (&deck->insertions, struct insertion, insertion)
		free(insertion->lines);
}

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "monitor/base/install.h"
#include "xinstrument/common/system.h"
#include "xinstrument/fortran/deck.h"

enum { INCLUDE_DEPTH_MAX = 32, CARDS_MAX = 4 << 20 };

int card_fault(const struct card *card, const char *cause)
{
	return fault("%s:%d: %s", word_text(card->file), card->line, cause);
}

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

static int sentinel_length(const char *text)
{
	static const char *const sentinels[] = {"$omp", "$acc", "dir$", "dec$", "gcc$"};
	for (size_t i = 0; i < COUNT(sentinels); i++)
		if (!strncasecmp(text + 1, sentinels[i], strlen(sentinels[i])))
			return LABEL_COLUMNS;
	return 0;
}

static void classify(const struct deck *deck, struct card *card)
{
	const char *text = card->text;
	find_fields(deck, card);
	int first = (int)strspn(text, " \t\f");
	if (*text && strchr("cC*!", *text)) {
		if (sentinel_length(text))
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

static bool continues_directive(const struct card *card)
{
	return card->type == CARD_DIRECTIVE && card->length > LABEL_COLUMNS && card->text[1] == '$' &&
	       !strchr(" 0\t", card->text[LABEL_COLUMNS]);
}

/* Each card of a directive gets the meaning of the whole. */
static void read_directives(struct deck *deck)
{
	for (int first = 0, end; first < card_count(deck); first = end) {
		const struct card *card = card_at(deck, first);
		end = first + 1;
		if (card->type != CARD_DIRECTIVE)
			continue;
		struct buffer text = {0};
		int start = card->text[1] == '$' ? 2 : LABEL_COLUMNS;
		buffer_print(&text, "%.*s", GREATER(card->body_end - start, 0), card->text + start);
		for (; end < card_count(deck) && continues_directive(card = card_at(deck, end)); end++)
			buffer_print(&text, "%.*s", card->body_end - card->body, card->text + card->body);
		struct directive directive = directive_read("", text.data, text.length);
		for (int i = first; i < end; i++)
			card_at(deck, i)->directive = directive;
		buffer_free(&text);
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

/* The file that an INCLUDE line names, or NULL. */
static const struct word *included_name(const struct card *card)
{
	const char *at = card->text + (card->text[0] && card->text[1] == '$' ? 2 : 0),
		   *end = card->text + card->body_end;
	for (const char *keyword = "INCLUDE"; *keyword; keyword++, at++) {
		at += strspn(at, " \t");
		if (toupper((unsigned char)*at) != *keyword)
			return NULL;
	}
	at += strspn(at, " \t");
	const char *close = at < end && (*at == '\'' || *at == '"') ? memchr(at + 1, *at, end - at - 1) : NULL;
	return close ? word_intern(at + 1, close - at - 1) : NULL;
}

static const struct word *find_included(struct deck *deck, const struct word *name)
{
	if (*name->text == '/')
		return name;
	BUFFER_EACH (&deck->folders, const char *, folder) {
		bool has_slash = !**folder || (*folder)[strlen(*folder) - 1] == '/';
		const struct word *path = word_format("%s%s%s", *folder, has_slash ? "" : "/", name->text);
		struct stat status;
		if (!stat(path->text, &status) && S_ISREG(status.st_mode))
			return path;
	}
	if (deck->asked)
		return NULL;
	deck->asked = true;
	command_ask(deck->job->command, "f77-cpp-input", &deck->folders, NULL);
	words_add(&deck->folders, installed("include"));
	return find_included(deck, name);
}

static int read_file(struct deck *, struct buffer text, const struct word *path, int includer, int depth);

static int include(struct deck *deck, const struct word *name, int depth)
{
	int index = card_count(deck) - 1;
	struct card *card = card_at(deck, index);
	card->type = CARD_INCLUDE;
	if (depth == INCLUDE_DEPTH_MAX)
		return card_fault(card, "files include each other more than 32 deep");
	const struct word *path = find_included(deck, name);
	if (!path)
		return card_fault(card, word_format("cannot find %s; name its folder with -I", name->text)->text);
	struct buffer text = {0};
	if (!read_whole(path->text, &text))
		return read_file(deck, text, path, index, depth + 1);
	buffer_free(&text);
	return -1;
}

/* The preprocessor's `# 12 "file"`. */
static bool follow_marker(char *text, const struct word **path, int *line)
{
	if (text[0] != '#' || text[1] != ' ' || !isdigit((unsigned char)text[2]))
		return false;
	char *from;
	long number = strtol(text + 2, &from, 10);
	*line = (int)LESSER(number, INT_MAX / 2);
	if (strncmp(from, " \"", 2) != 0)
		return true;
	char *to = text;
	for (from += 2; *from && *from != '"'; from++)
		*to++ = *from == '\\' && from[1] ? *++from : *from;
	*path = word_intern(text, to - text);
	return true;
}

/* Takes the text over. */
static int read_file(struct deck *deck, struct buffer text, const struct word *path, int includer, int depth)
{
	*BUFFER_PUSH(&deck->files, struct buffer) = text;
	if (memchr(text.data, 0, text.length))
		return fault("%s: it is no text", word_text(path));
	char *rest = text.data + (strncmp(text.data, "\xef\xbb\xbf", 3) ? 0 : 3);
	for (int line = 1; rest && *rest;) {
		char *start = strsep(&rest, "\n");
		size_t length = strlen(start);
		while (length && start[length - 1] == '\r')
			start[--length] = 0;
		if (follow_marker(start, &path, &line) || (path && *path->text == '<' && !length))
			continue;
		struct card *card = BUFFER_PUSH(&deck->cards, struct card);
		*card = (struct card){.text = start, .length = (int)length, .file = path, .line = line++};
		card->includer = includer;
		if (card_count(deck) > CARDS_MAX)
			return card_fault(card, "there are more than 4 million lines, with those included");
		classify(deck, card);
		const struct word *name = card->type >= CARD_INITIAL ? included_name(card) : NULL;
		if (name && include(deck, name, depth))
			return -1;
	}
	return 0;
}

int cards_read(struct deck *deck, const struct buffer *text)
{
	const struct source_job *job = deck->job;
	words_add(&deck->folders, folder_of(job->source->name));
	COMMAND_EACH (job->command, argument)
		if (!strncmp(argument->text, "-I", 2))
			words_add(&deck->folders, flag_value(argument, 2));
	struct buffer copy = {0};
	buffer_add(&copy, text->data, text->length);
	*(char *)must_alloc(buffer_room(&copy, 1)) = 0;
	if (read_file(deck, copy, word_of(job->source->name), -1, 0))
		return -1;
	read_directives(deck);
	return 0;
}

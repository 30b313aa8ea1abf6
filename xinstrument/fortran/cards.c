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

/* The file that an INCLUDE line names, or NULL. */
static const struct word *included_name(const struct deck *deck, const struct card *card)
{
	int start = deck->free_form ? card->body : card->text[0] && card->text[1] == '$' ? 2 : 0;
	const char *at = card->text + start, *end = card->text + card->body_end;
	for (const char *keyword = "INCLUDE"; *keyword; keyword++, at++) {
		at += strspn(at, " \t");
		if (toupper((unsigned char)*at) != *keyword)
			return NULL;
	}
	at += strspn(at, " \t");
	const char *close = at < end && (*at == '\'' || *at == '"') ? memchr(at + 1, *at, end - at - 1) : NULL;
	return close ? word_intern(at + 1, close - at - 1) : NULL;
}

const char *intrinsic_folder(const struct command *command)
{
	struct buffer words = {0}, output = {0}, errors = {0};
	command_words(command, ROLE_COMPILER, &words);
	words_add(&words, "-print-file-name=finclude");
	bool found = !run(&words, &output, &errors) && output.length && *output.data == '/';
	const char *folder = found ? word_intern(output.data, strcspn(output.data, "\n"))->text : NULL;
	buffer_free(&output);
	buffer_free(&errors);
	return folder;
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
	const char *intrinsic = intrinsic_folder(deck->job->command);
	if (intrinsic)
		words_add(&deck->folders, intrinsic);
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
		card_classify(deck, card);
		const struct word *name = card->type >= CARD_INITIAL ? included_name(deck, card) : NULL;
		if (name && include(deck, name, depth))
			return -1;
	}
	return 0;
}

/* Ninja has each source preprocessed in a step of its own. */
static const struct word *original_of(const struct source_job *job, const char *text)
{
	const struct word *path = word_of(job->source->name);
	char *first = must_alloc(strndup(text, strcspn(text, "\n")));
	if (command_flag(job->command, "-fpreprocessed"))
		follow_marker(first, &path, &(int){0});
	free(first);
	return path;
}

int cards_read(struct deck *deck, const struct buffer *text)
{
	const struct source_job *job = deck->job;
	struct buffer copy = {0};
	buffer_add(&copy, text->data, text->length);
	*(char *)must_alloc(buffer_room(&copy, 1)) = 0;
	deck->original = original_of(job, copy.data);
	words_add(&deck->folders, folder_of(word_text(deck->original)));
	COMMAND_EACH (job->command, argument)
		if (starts_with(argument->text, "-I"))
			words_add(&deck->folders, flag_value(argument, 2));
	if (command_flag(job->command, "-J*"))
		words_add(&deck->folders, flag_value(command_flag(job->command, "-J*"), 2));
	if (read_file(deck, copy, word_of(job->source->name), -1, 0))
		return -1;
	directives_read(deck);
	return 0;
}

#include "xinstrument/selection.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

struct listed {
	struct listed_key {
		const struct word *name, *file; /* no file: any */
	} key;
	int line;
};

struct selection selection_new(void)
{
	return (struct selection){.loop_depth = -1, .listed = MAP_OF(struct listed)};
}

void selection_free(struct selection *selection)
{
	buffer_free(&selection->wanted);
	buffer_free(&selection->unwanted);
	map_free(&selection->listed);
}

static unsigned kind_bit(const char *name, size_t length)
{
	for (int kind = 0; kind < CONSTRUCT_KINDS; kind++)
		if (strlen(construct_kinds[kind]) == length && !strncmp(name, construct_kinds[kind], length))
			return 1U << kind;
	return 0;
}

int selection_add_kinds(struct selection *selection, const char *list)
{
	for (;; list++) {
		size_t length = strcspn(list, ",");
		unsigned bits = length == 3 && !strncmp(list, "all", 3) ? ALL_KINDS : kind_bit(list, length);
		if (!bits)
			return fault("no kind is called '%.*s'; there are routine, loop, if, comm, io and all",
				     (int)length, list);
		selection->kinds |= bits;
		list += length;
		if (!*list)
			return 0;
	}
}

static int read_line(struct selection *selection, char *line, int number)
{
	static const char blanks[] = " \t\r\n", byte_order_mark[] = "\xef\xbb\xbf";
	if (!strncmp(line, byte_order_mark, 3))
		line += 3;
	char *rest, *kind = strtok_r(line, blanks, &rest);
	if (!kind || *kind == '#')
		return 0;
	char *name = strtok_r(NULL, blanks, &rest), *place = strtok_r(NULL, blanks, &rest);
	if (!name || !kind_bit(kind, strlen(kind)))
		return fault("%s:%d: expected a kind and a name, as `xinstrument -l` prints them", selection->path,
			     number);
	struct listed_key key = {word_of_token(name, strlen(name)), NULL};
	if (place && *place != '#') {
		const char *colon = strrchr(place, ':');
		key.file = word_of_token(place, colon ? (size_t)(colon - place) : strlen(place));
	}
	((struct listed *)map_get(&selection->listed, &key))->line = number;
	return 0;
}

int selection_read(struct selection *selection, const char *path)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return fault("%s: %s", path, strerror(errno));
	selection->path = path;
	char *line = NULL;
	size_t capacity = 0;
	int result = 0;
	for (int number = 1; !result && getline(&line, &capacity, file) >= 0; number++)
		result = read_line(selection, line, number);
	if (!result && ferror(file))
		result = fault("%s: %s", path, strerror(errno));
	free(line);
	fclose(file);
	return result;
}

static bool matches(const struct buffer *patterns, const struct construct *construct)
{
	BUFFER_EACH (patterns, const char *, pattern)
		if (!fnmatch(*pattern, word_text(construct->name), 0) ||
		    !fnmatch(*pattern, word_text(construct->routine->name), 0))
			return true;
	return false;
}

static bool is_listed(const struct selection *selection, const struct construct *construct)
{
	return map_find(&selection->listed, &(struct listed_key){construct->name, construct->file}) ||
	       map_find(&selection->listed, &(struct listed_key){construct->name, NULL});
}

void selection_apply(const struct selection *selection, struct outline *outline)
{
	OUTLINE_EACH (outline, item) {
		struct construct *construct = *item;
		construct->chosen = (selection->kinds & 1U << construct->kind) &&
				    (selection->loop_depth < 0 || construct->loop_depth <= selection->loop_depth) &&
				    (!selection->wanted.length || matches(&selection->wanted, construct)) &&
				    !matches(&selection->unwanted, construct) &&
				    (!selection->path || is_listed(selection, construct));
	}
}

void selection_explain(const struct selection *selection, const struct outline *outline, const char *source)
{
	const struct word *file = word_of(basename(source));
	MAP_EACH (&selection->listed, struct listed, listed)
		if (listed->key.file == file && !outline_has_name(outline, listed->key.name))
			say("%s:%d: %s has no %s; list it again", selection->path, listed->line, word_text(file),
			    word_text(listed->key.name));
}

bool selection_wants_routines(const struct selection *selection)
{
	return (selection->kinds & 1U << CONSTRUCT_ROUTINE) && !selection->path && !selection->wanted.length;
}

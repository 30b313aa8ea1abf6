#include "xinstrument/common/selection.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "xinstrument/common/size.h"
#include "xinstrument/common/system.h"

struct listed_construct {
	struct listed_key {
		const struct word *name, *file; /* no file: any */
	} key;
	int line;
	bool used;
};

/* A line of the selection file, by the name that a language would give it. */
struct spelling {
	struct listed_key key;
	struct listed_construct *listed;
};

struct selection_outcome {
	struct map used_patterns;
	struct buffer sources; /* the names of those that were parsed */
	bool chose;
};

enum { NAMES_SAID = 5 };

struct construct_selection selection_new(void)
{
	struct selection_outcome *outcome = allocate(1, sizeof *outcome);
	outcome->used_patterns = SET_OF(const char *);
	return (struct construct_selection){
		.loop_depth = -1, .min_size = -1, .listed = MAP_OF(struct listed_construct), .outcome = outcome};
}

void selection_free(struct construct_selection *selection)
{
	buffer_free(&selection->wanted);
	buffer_free(&selection->unwanted);
	map_free(&selection->listed);
	map_free(&selection->outcome->used_patterns);
	buffer_free(&selection->outcome->sources);
	free(selection->outcome);
}

static unsigned kind_bit(const char *name, size_t length)
{
	for (int kind = 0; kind < CONSTRUCT_KINDS; kind++)
		if (strlen(construct_kinds[kind]) == length && !strncmp(name, construct_kinds[kind], length))
			return 1U << kind;
	return 0;
}

int selection_add_kinds(struct construct_selection *selection, const char *list)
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

static int read_line(struct construct_selection *selection, char *line, int number)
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
	((struct listed_construct *)map_get(&selection->listed, &key))->line = number;
	return 0;
}

int selection_read(struct construct_selection *selection, const char *path)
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

/* With or without its namespaces, classes and modules. */
static bool is_named(const struct construct *construct, const char *pattern, int flags)
{
	const char *name = word_text(construct->name);
	while (fnmatch(pattern, name, flags)) {
		if (!(name = strstr(name, "::")))
			return false;
		name += strlen("::");
	}
	return true;
}

static bool lies_in(const struct construct *construct, const char *pattern, int flags)
{
	for (; construct; construct = construct->parent ? construct->routine : construct->host)
		if (is_named(construct, pattern, flags))
			return true;
	return false;
}

static bool matches(const struct construct_selection *selection, const struct buffer *patterns,
		    const struct construct *construct, int flags)
{
	bool any = false;
	BUFFER_EACH (patterns, const char *, pattern)
		if (lies_in(construct, *pattern, flags)) {
			map_get(&selection->outcome->used_patterns, pattern);
			any = true;
		}
	return any;
}

static struct listed_key spelled(const struct outline *outline, const struct word *name, const struct word *file)
{
	if (!outline->ignores_case)
		return (struct listed_key){name, file};
	char *small = must_alloc(strdup(word_text(name)));
	for (char *c = small; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	struct listed_key key = {word_of(small), file};
	free(small);
	return key;
}

static bool is_listed(const struct map *spellings, struct listed_key key)
{
	struct spelling *here = map_find(spellings, &key),
			*anywhere = map_find(spellings, &(struct listed_key){key.name, NULL});
	if (here)
		here->listed->used = true;
	if (anywhere)
		anywhere->listed->used = true;
	return here || anywhere;
}

void selection_apply(const struct construct_selection *selection, struct outline *outline)
{
	int flags = outline->ignores_case ? FNM_CASEFOLD : 0;
	struct map spellings = MAP_OF(struct spelling);
	MAP_EACH (&selection->listed, struct listed_construct, listed) {
		struct listed_key key = spelled(outline, listed->key.name, listed->key.file);
		((struct spelling *)map_get(&spellings, &key))->listed = listed;
	}
	outline_measure(outline);
	OUTLINE_EACH (outline, item) {
		struct construct *construct = *item;
		bool wanted = matches(selection, &selection->wanted, construct, flags) || !selection->wanted.length;
		bool unwanted = matches(selection, &selection->unwanted, construct, flags);
		bool listed =
			!selection->path || is_listed(&spellings, spelled(outline, construct->name, construct->file));
		construct->chosen = wanted && !unwanted && listed && (selection->kinds & 1U << construct->kind) &&
				    (selection->loop_depth < 0 || construct->loop_depth <= selection->loop_depth);
		if (construct->kind <= CONSTRUCT_LOOP)
			construct->chosen &= construct->size >= selection->min_size;
	}
	map_free(&spellings);
	if (selection->guide)
		guide_apply(selection->guide, outline);
	OUTLINE_EACH (outline, item) {
		selection->outcome->chose |= (*item)->chosen;
		(*item)->chosen &= (*item)->parent || !selection->routines_hooked;
	}
}

void selection_explain(const struct construct_selection *selection, const char *source)
{
	const struct word *file = word_of(basename(source));
	*BUFFER_PUSH(&selection->outcome->sources, const char *) = source;
	if (selection->guide)
		say_lines(&selection->guide->notes);
	MAP_EACH (&selection->listed, struct listed_construct, listed)
		if (listed->key.file == file && !listed->used)
			say("%s:%d: %s has no %s; list it again", selection->path, listed->line, word_text(file),
			    word_text(listed->key.name));
}

/* With commas, and only the first few. */
static const char *joined(const struct buffer *names)
{
	struct buffer text = {0};
	size_t count = BUFFER_COUNT(names, const char *);
	for (size_t i = 0; i < LESSER(count, NAMES_SAID); i++)
		buffer_print(&text, "%s%s", i ? ", " : "", BUFFER_ITEMS(names, const char *)[i]);
	if (count > NAMES_SAID)
		buffer_print(&text, " and %zu more", count - NAMES_SAID);
	return word_text(word_take(&text));
}

static void add_unused(const struct construct_selection *selection, const struct buffer *patterns, char option,
		       struct buffer *unused)
{
	BUFFER_EACH (patterns, const char *, pattern)
		if (!map_find(&selection->outcome->used_patterns, pattern))
			*BUFFER_PUSH(unused, const char *) = word_format("-%c %s", option, *pattern)->text;
}

static bool is_default(const struct construct_selection *selection)
{
	return selection->kinds & 1U << CONSTRUCT_ROUTINE && !selection->path && !selection->guide &&
	       !selection->wanted.length && !selection->unwanted.length;
}

void selection_explain_unused(const struct construct_selection *selection)
{
	const struct selection_outcome *outcome = selection->outcome;
	struct buffer unused = {0};
	add_unused(selection, &selection->wanted, 'n', &unused);
	add_unused(selection, &selection->unwanted, 'x', &unused);
	MAP_EACH (&selection->listed, struct listed_construct, listed)
		if (!listed->key.file && !listed->used)
			*BUFFER_PUSH(&unused, const char *) =
				word_format("%s (%s:%d)", word_text(listed->key.name), selection->path, listed->line)
					->text;
	if (outcome->sources.length && unused.length)
		say("nothing in %s matches %s", joined(&outcome->sources), joined(&unused));
	else if (outcome->sources.length && !outcome->chose && !is_default(selection))
		say("the options choose nothing in %s; `xinstrument -l` lists what there is",
		    joined(&outcome->sources));
	buffer_free(&unused);
}

#include "xinstrument/common/construct.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *const construct_kinds[CONSTRUCT_KINDS] = {"routine", "loop", "if", "comm", "io"};

struct name_use {
	const struct word *key;
	int count;
};

struct outline outline_new(void)
{
	return (struct outline){.names = MAP_OF(struct name_use)};
}

void outline_free(struct outline *outline)
{
	OUTLINE_EACH (outline, construct) {
		buffer_free(&(*construct)->callees);
		free(*construct);
	}
	buffer_free(&outline->constructs);
	map_free(&outline->names);
}

const struct word *outline_name_apart(struct outline *outline, const struct word *name)
{
	int count = ++((struct name_use *)map_get(&outline->names, &name))->count;
	return count == 1 ? name : word_format("%s.%d", name->text, count);
}

struct construct *outline_add(struct outline *outline, struct construct *parent, enum construct_kind kind,
			      const char *label, const char *path, int line)
{
	struct construct *construct = allocate(1, sizeof *construct);
	*construct = (struct construct){.kind = kind, .parent = parent, .first_line = line, .last_line = line};
	construct->path = outline->folder && *path != '/' ? word_format("%s/%s", outline->folder, path) : word_of(path);
	construct->file = word_of(basename(path));
	if (parent) {
		construct->routine = parent->routine;
		construct->level = parent->level + 1;
		construct->loop_depth = parent->loop_depth + (kind == CONSTRUCT_LOOP);
		construct->name = outline_name_apart(
			outline, word_format("%s:%s@%d", word_text(parent->routine->name), label, line));
	} else {
		construct->routine = construct;
		construct->name = construct->key = word_of(label);
	}
	map_get(&outline->names, &construct->name);
	*BUFFER_PUSH(&outline->constructs, struct construct *) = construct;
	return construct;
}

static bool is_first_time(const struct construct *construct, struct map *listed)
{
	size_t count = listed->count;
	map_get(listed, &(const struct word *){word_of(construct_text(construct))});
	return listed->count > count;
}

void outline_list(const struct outline *outline, struct map *listed, FILE *to)
{
	OUTLINE_EACH (outline, item) {
		const struct construct *construct = *item;
		if (construct->chosen && (!construct->routine->in_header || is_first_time(construct, listed)))
			fprintf(to, "%*s%s %s %s:%d-%d\n", 2 * construct->level, "", construct_kinds[construct->kind],
				word_token(construct->name), word_token(construct->file), construct->first_line,
				construct->last_line);
	}
}

static void explain(const struct construct *first, int more)
{
	if (first)
		say("%s:%d: %s is left alone%s: %s", word_text(first->file), first->first_line, word_text(first->name),
		    more ? word_format(", like %d more after it", more)->text : "", first->obstacle->text);
}

/* Routines with one obstacle, as a macro makes them by the hundred, share a line. */
void outline_explain(const struct outline *outline)
{
	const struct construct *first = NULL, *latest = NULL;
	int more = 0;
	OUTLINE_EACH (outline, item) {
		const struct construct *blocked = (*item)->routine->obstacle ? (*item)->routine : *item;
		if (!(*item)->chosen || !blocked->obstacle || blocked == latest)
			continue;
		latest = blocked;
		if (first && !blocked->parent && blocked->obstacle == first->obstacle) {
			more++;
			continue;
		}
		explain(first, more);
		first = blocked;
		more = 0;
	}
	explain(first, more);
}

void construct_block(struct construct *construct, const char *obstacle)
{
	if (construct && obstacle && !construct->obstacle)
		construct->obstacle = word_of(obstacle);
}

bool construct_probed(const struct construct *construct)
{
	return construct && construct->chosen && !construct->obstacle && !construct->routine->obstacle;
}

/* The innermost construct that holds both, or is one of them. NULL if there is none. */
static struct construct *construct_common(struct construct *a, struct construct *b)
{
	while (a && b && a != b) {
		if (a->level > b->level)
			a = a->parent;
		else
			b = b->parent;
	}
	return a == b ? a : NULL;
}

const char *probe_escaped(const struct word *name)
{
	struct buffer text = {0};
	for (const unsigned char *c = (const unsigned char *)word_text(name); *c; c++)
		buffer_print(&text, isalnum(*c) || strchr("_.:@+-$/", *c) ? "%c" : "%%%02X", *c);
	return word_take(&text)->text;
}

const char *construct_text(const struct construct *construct)
{
	return word_format("%s %s:%d", probe_escaped(construct->name), probe_escaped(construct->path),
			   construct->first_line)
		->text;
}

struct construct *construct_left(struct construct *from, struct construct *to)
{
	struct construct *common = construct_common(from, to), *left = NULL;
	for (; from != common && from->parent; from = from->parent)
		if (construct_probed(from))
			left = from;
	return left;
}

static void add_once(struct buffer *constructs, struct construct *construct)
{
	BUFFER_EACH (constructs, struct construct *, known)
		if (*known == construct)
			return;
	*BUFFER_PUSH(constructs, struct construct *) = construct;
}

static int by_level(const void *a, const void *b)
{
	return ORDER((*(struct construct *const *)a)->level, (*(struct construct *const *)b)->level);
}

void landing_add(struct landing *landing, struct construct *from, struct construct *to)
{
	struct construct *left = construct_left(from, to);
	if (left)
		add_once(&landing->left, left);
	for (struct construct *common = construct_common(from, to); to != common && to->parent; to = to->parent)
		if (construct_probed(to))
			add_once(&landing->entered, to);
	BUFFER_SORT(&landing->entered, struct construct *, by_level);
}

void landing_free(struct landing *landing)
{
	buffer_free(&landing->left);
	buffer_free(&landing->entered);
}

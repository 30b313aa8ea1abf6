#include <ctype.h>
#include <string.h>

#include "xinstrument/c/source.h"

/* What a stretch of text says once its macros are followed. */
struct pragmas {
	bool found;
	struct directive directive;
};

static void directive_merge(struct directive *into, struct directive more)
{
	into->traits |= more.traits;
	into->nest = GREATER(into->nest, more.nest);
}

static struct pragmas pragmas_of_text(struct c_source *, const char *text, const char *end);

/* A macro that uses itself finds itself examined, and empty. */
static const struct macro *macro_examined(struct c_source *source, const struct word *name)
{
	struct macro *macro = map_find(&source->whole->macros, &name);
	if (!macro || macro->examined)
		return macro;
	macro->examined = true;
	CXSourceRange extent = clang_getCursorExtent(macro->definition);
	CXFile file;
	unsigned begin, end;
	clang_getFileLocation(clang_getRangeStart(extent), &file, NULL, NULL, &begin);
	clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
	const char *text = file ? clang_getFileContents(source->whole->unit, file, NULL) : NULL;
	if (text) {
		struct pragmas pragmas = pragmas_of_text(source, text + begin, text + end);
		macro->has_pragma = pragmas.found;
		macro->pragma = pragmas.directive;
	}
	return macro;
}

static bool is_name_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The words of such a pragma may be pasted together from anywhere, so it is taken to bind. Any of them that could
 * belong to OpenMP or OpenACC counts. */
static struct pragmas pragmas_of_text(struct c_source *source, const char *text, const char *end)
{
	struct pragmas pragmas = {false, {DIRECTIVE_BINDS, 1}};
	for (const char *at = text; at < end; at++) {
		const char *start = at;
		while (at < end && is_name_byte(*at))
			at++;
		const struct word *name = at > start ? word_intern(start, at - start) : NULL;
		if (!name)
			continue;
		const struct macro *macro = macro_examined(source, name);
		pragmas.found |= (macro && macro->has_pragma) || !strcmp(name->text, "_Pragma");
		if (macro)
			directive_merge(&pragmas.directive, macro->pragma);
		if (!strcmp(name->text, "acc"))
			directive_merge(&pragmas.directive, directive_read("", start, end - start));
		else if (!strcmp(name->text, "collapse") || !strcmp(name->text, "simd") ||
			 !strcmp(name->text, "target") || !strcmp(name->text, "atomic"))
			directive_merge(&pragmas.directive, directive_read("omp", start, end - start));
	}
	return pragmas;
}

static struct pragmas pragmas_of_piece(struct c_source *source, int index)
{
	const struct piece *piece = piece_at(source, index);
	const char *begin = source->text.data + piece->begin, *end = source->text.data + piece->end;
	const char *pragma = directive_named(source, piece, "pragma");
	if (piece->type == PIECE_MACRO)
		return pragmas_of_text(source, begin, end);
	if (piece->type == PIECE_DIRECTIVE && *begin == '_')
		pragma = begin + strcspn(begin, "\")") + 1;
	if (!pragma || pragma > end)
		return (struct pragmas){0};
	return (struct pragmas){true, directive_read("", pragma, end - pragma)};
}

/* The piece after which nothing but a preamble can lie before the node. */
static int preamble_floor(const struct syntax_node *node)
{
	if (node->previous)
		return node->previous->last;
	return node->parent ? node->parent->first : NO_PIECE;
}

/* Text that another build may see with other macros must open and close in one arm of an #if. */
static int level_with_end(const struct c_source *source, const struct syntax_node *node, int first)
{
	int branch = piece_at(source, statement_last(source, node))->branch, level = first;
	while (piece_at(source, level)->branch != branch && level &&
	       piece_at(source, level - 1)->type == PIECE_DIRECTIVE)
		level--;
	if (piece_at(source, level)->branch == branch)
		return level;
	return source->job->for_compiler ? first : NO_PIECE;
}

struct preamble statement_preamble(struct c_source *source, const struct syntax_node *node)
{
	struct preamble preamble = {{0, 1}, node->first};
	if (node->first == NO_PIECE)
		return preamble;
	for (int i = node->first, floor = preamble_floor(node); i > floor; i--) {
		struct pragmas pragmas = pragmas_of_piece(source, i);
		if (!pragmas.found && i < node->first && piece_at(source, i)->type == PIECE_TOKEN)
			break;
		/* Only text that is written out may be compiled with other macros. */
		if (!pragmas.found || (piece_at(source, i)->is_skipped && source->job->reaches_headers))
			continue;
		directive_merge(&preamble.directive, pragmas.directive);
		if (pragmas.directive.traits & DIRECTIVE_BINDS)
			preamble.first = i;
	}
	preamble.first = level_with_end(source, node, preamble.first);
	return preamble;
}

void pragmas_mark_offloaded(struct c_source *source)
{
	static const unsigned declares_target = DIRECTIVE_DECLARES | DIRECTIVE_OFFLOADS;
	struct piece *pieces = BUFFER_ITEMS(&source->pieces, struct piece);
	for (int i = 0, start = NO_PIECE; i < piece_count(source); i++) {
		unsigned traits = pieces[i].type == PIECE_DIRECTIVE ? pragmas_of_piece(source, i).directive.traits : 0;
		if ((traits & declares_target) != declares_target)
			continue;
		if (!(traits & DIRECTIVE_ENDS)) {
			int next = piece_beside(source, i, 1);
			start = i;
			if (next != NO_PIECE)
				pieces[next].offloaded = true;
		}
		for (; traits & DIRECTIVE_ENDS && start != NO_PIECE && start < i; start++)
			pieces[start].offloaded = true;
	}
}

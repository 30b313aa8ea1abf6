#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "xinstrument/c/source.h"

struct edit {
	unsigned offset, replaced;
	bool opens, before_directive;
	int rank;
	size_t sequence;
	char *text;
};

static void edit_add(struct c_source *source, struct edit edit, const char *format, va_list arguments)
{
	edit.sequence = source->edits.length;
	if (vasprintf(&edit.text, format, arguments) < 0)
		must_alloc(NULL);
	*BUFFER_PUSH(&source->edits, struct edit) = edit;
}

void insert_before(struct c_source *source, int piece, int rank, const char *format, ...)
{
	const struct piece *next = piece_at(source, piece);
	va_list arguments;
	va_start(arguments, format);
	edit_add(source,
		 (struct edit){.offset = next->begin,
			       .opens = true,
			       .before_directive = next->type == PIECE_DIRECTIVE,
			       .rank = rank},
		 format, arguments);
	va_end(arguments);
}

void insert_after(struct c_source *source, int piece, int rank, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	edit_add(source, (struct edit){.offset = piece_at(source, piece)->end, .rank = rank}, format, arguments);
	va_end(arguments);
}

void replace_piece(struct c_source *source, int piece, const char *format, ...)
{
	const struct piece *old = piece_at(source, piece);
	BUFFER_EACH (&source->edits, struct edit, edit)
		if (edit->replaced && edit->offset == old->begin)
			return;
	va_list arguments;
	va_start(arguments, format);
	edit_add(source,
		 (struct edit){.offset = old->begin, .replaced = old->end - old->begin, .opens = true, .rank = INT_MAX},
		 format, arguments);
	va_end(arguments);
}

static int by_place(const void *left, const void *right)
{
	const struct edit *a = left, *b = right;
	int by_rank = a->opens ? ORDER(a->rank, b->rank) : ORDER(b->rank, a->rank);
	return ORDER(a->offset, b->offset) ?: ORDER(a->opens, b->opens) ?: by_rank ?: ORDER(a->sequence, b->sequence);
}

/* Past this column, as in generated code, padding would make the copy grow with the square of a line's length. */
enum { COLUMN_MAX = 4096 };

static void resume_line(const struct c_source *source, unsigned offset, struct buffer *to)
{
	const char *text = source->text.data;
	unsigned column = 0;
	while (column < offset && column < COLUMN_MAX && text[offset - column - 1] != '\n')
		column++;
	buffer_print(to, "%s#line %d\n%*s", to->data[to->length - 1] == '\n' ? "" : "\n",
		     source_line(source, offset, NULL), column < COLUMN_MAX ? (int)column : 0, "");
}

static bool ends_line(const char *text)
{
	return text[strspn(text, " \t\r")] == '\n';
}

/* What is replaced is a directive, and keeps its number of lines. */
static void put_edit(const struct c_source *source, const struct edit *edit, struct buffer *to)
{
	const char *text = source->text.data + edit->offset;
	buffer_print(to, "%s", edit->text);
	for (unsigned i = 0; i < edit->replaced; i++)
		if (text[i] == '\n')
			buffer_print(to, " \\\n");
	bool more_here = (const char *)(edit + 1) < source->edits.data + source->edits.length &&
			 edit[1].offset == edit->offset && !edit[1].replaced;
	bool moves_text = edit->before_directive || (source->job->for_compiler && !ends_line(text));
	if (!edit->replaced && (strchr(edit->text, '\n') || (!more_here && moves_text)))
		resume_line(source, edit->offset, to);
}

static void put_text(struct c_source *source, struct buffer *to)
{
	const char *text = source->text.data;
	unsigned done = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
	buffer_print(to, source->is_header ? "#line 1 " : C_PREAMBLE);
	add_quoted(to, source->name);
	buffer_print(to, "\n");
	BUFFER_SORT(&source->edits, struct edit, by_place);
	BUFFER_EACH (&source->edits, struct edit, edit) {
		buffer_add(to, text + done, edit->offset - done);
		put_edit(source, edit, to);
		done = edit->offset + edit->replaced;
	}
	buffer_add(to, text + done, source->text.length - done);
}

void edits_apply(struct c_source *source)
{
	struct source_job *job = source->job;
	if (source->copy) {
		struct header_copy *header = BUFFER_PUSH(&job->headers, struct header_copy);
		*header = (struct header_copy){.name = source->name, .path = source->copy};
		put_text(source, &header->text);
	} else if (!source->is_header) {
		job->changed = source->edits.length;
		put_text(source, &job->text);
	}
	BUFFER_EACH (&source->edits, struct edit, edit)
		free(edit->text);
}

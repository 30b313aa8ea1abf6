#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "xinstrument/c/source.h"

struct edit {
	unsigned offset;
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
	edit_add(source, (struct edit){next->begin, true, next->type == PIECE_DIRECTIVE, rank, 0, NULL}, format,
		 arguments);
	va_end(arguments);
}

void insert_after(struct c_source *source, int piece, int rank, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	edit_add(source, (struct edit){.offset = piece_at(source, piece)->end, .rank = rank}, format, arguments);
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

void edits_apply(struct c_source *source)
{
	struct source_job *job = source->job;
	struct buffer *to = &job->text;
	const char *text = source->text.data;
	unsigned done = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
	job->changed = source->edits.length;
	buffer_print(to, C_PREAMBLE);
	add_quoted(to, job->source->name);
	buffer_print(to, "\n");
	BUFFER_SORT(&source->edits, struct edit, by_place);
	BUFFER_EACH (&source->edits, struct edit, edit) {
		buffer_add(to, text + done, edit->offset - done);
		done = edit->offset;
		buffer_print(to, "%s", edit->text);
		bool more_here =
			(char *)(edit + 1) < source->edits.data + source->edits.length && edit[1].offset == done;
		if (strchr(edit->text, '\n') ||
		    (!more_here && (edit->before_directive || (job->for_compiler && !ends_line(text + done)))))
			resume_line(source, done, to);
		free(edit->text);
	}
	buffer_add(to, text + done, source->text.length - done);
}

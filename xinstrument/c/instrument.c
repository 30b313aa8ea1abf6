#include <stdlib.h>

#include "xinstrument/c/source.h"

static void source_free(struct c_source *source)
{
	NODE_EACH (source, node) {
		landing_free(&(*node)->landing);
		free(*node);
	}
	struct buffer *buffers[] = {&source->text,   &source->pieces, &source->expansions,
				    &source->errors, &source->nodes,  &source->edits};
	for (size_t i = 0; i < COUNT(buffers); i++)
		buffer_free(buffers[i]);
	free(source);
}

static void unit_free(struct c_unit *whole)
{
	SOURCE_EACH (whole, source)
		source_free(*source);
	buffer_free(&whole->sources);
	buffer_free(&whole->inclusions);
	map_free(&whole->macros);
	map_free(&whole->files);
	map_free(&whole->functions);
	clang_disposeTranslationUnit(whole->unit);
	if (whole->index)
		clang_disposeIndex(whole->index);
}

static int translate(struct c_unit *whole)
{
	SOURCE_EACH (whole, source) {
		pieces_read(*source);
		pragmas_mark_offloaded(*source);
	}
	functions_read(whole);
	SOURCE_EACH (whole, source)
		constructs_find(*source);
	selection_apply(whole->job->selection, &whole->job->outline);
	SOURCE_EACH (whole, source)
		probes_place(*source);
	int result = headers_redirect(whole);
	SOURCE_EACH (whole, source)
		edits_apply(*source);
	return result;
}

int c_instrument(struct source_job *job)
{
	struct c_unit whole = {.job = job,
			       .macros = MAP_OF(struct macro),
			       .files = MAP_OF(struct known_file),
			       .functions = MAP_OF(struct known_function)};
	int result = unit_parse(&whole) ?: translate(&whole);
	unit_free(&whole);
	return result;
}

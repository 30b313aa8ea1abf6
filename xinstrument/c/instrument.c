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
	map_free(&source->macros);
	clang_disposeTranslationUnit(source->unit);
	if (source->index)
		clang_disposeIndex(source->index);
}

int c_instrument(struct source_job *job)
{
	struct c_source source = {.job = job, .macros = MAP_OF(struct macro)};
	int result = source_parse(&source);
	if (!result) {
		pieces_read(&source);
		pragmas_mark_offloaded(&source);
		nodes_read(&source);
		constructs_find(&source);
		selection_apply(job->selection, &job->outline);
		probes_place(&source);
		edits_apply(&source);
	}
	source_free(&source);
	return result;
}

#include "fs/tree/scope.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filters/model/summary.h"
#include "monitor/trace/writer.h"

/* The last step of a path of views, such as "corrected/time/2-3/". */
struct derivation {
	struct name_space *space;
	int origin;
	const char *view;
	const struct row *row;
	char *before, *argument;
	struct trace *from;
};

static struct trace *hold(struct name_space *, int origin, const char *view, struct kept **derived);

static const struct row *view_row(const char *name, size_t length)
{
	const struct row *row = rows;
	while (!row->view || strncmp(row->path, name, length) != 0 || row->path[length])
		row++;
	return row;
}

/* The path has been walked, so each step has a row. */
static void find_last_step(struct derivation *derivation)
{
	const char *at = derivation->view, *step = at, *argument = NULL;
	while (*at) {
		step = at;
		at += strcspn(at, "/") + 1;
		derivation->row = view_row(step, at - 1 - step);
		argument = derivation->row->argument ? at : NULL;
		if (argument)
			at += strcspn(at, "/") + 1;
	}
	derivation->before = must_alloc(strndup(derivation->view, step - derivation->view));
	derivation->argument = argument ? must_alloc(strndup(argument, at - 1 - argument)) : NULL;
}

static int fill(struct writer *writer, void *context)
{
	const struct derivation *derivation = context;
	struct trace *basis = basis_trace(derivation->from, derivation->row->basis);
	if (!basis || derivation->row->view(basis, derivation->argument, writer) < 0)
		return -1;
	summary_note_loss(writer, derivation->from);
	return namespace_verify(derivation->space, derivation->origin);
}

static void *derive(const void *context, struct footprint *footprint)
{
	struct derivation derivation = *(const struct derivation *)context;
	struct kept *held = NULL;
	find_last_step(&derivation);
	derivation.from = hold(derivation.space, derivation.origin, derivation.before, &held);
	struct trace *trace = derivation.from ? trace_derive(derivation.from->name, fill, &derivation) : NULL;
	if (trace) {
		const char *damage;
		for (size_t n = 0; (damage = trace_damage(derivation.from, n)); n++)
			trace_report(trace, word_of(damage));
		/* What analyses will remember on the trace grows with its threads. */
		uint64_t memory = trace->chunks.capacity + trace->track_count * 4096;
		*footprint = (struct footprint){.memory = memory, .files = 1, .disk = trace->file_bytes};
	}
	cache_release(&derivation.space->views, held);
	free(derivation.before);
	free(derivation.argument);
	return trace;
}

static void close_view(void *trace)
{
	trace_close(trace);
}

static struct trace *hold(struct name_space *space, int origin, const char *view, struct kept **derived)
{
	if (!*view)
		return space->traces[origin].trace;
	struct buffer key = {0};
	buffer_print(&key, "%d/%s", origin, view);
	struct derivation derivation = {.space = space, .origin = origin, .view = view};
	*derived = cache_get(&space->views, must_alloc(key.data), derive, close_view, &derivation);
	buffer_free(&key);
	return *derived ? (*derived)->value : NULL;
}

/* The entry's path from `start` to `end`. In these offsets a slash follows the path. */
static char *path_part(const struct entry *entry, size_t start, size_t end)
{
	char *whole;
	must_alloc(asprintf(&whole, "%s/", entry->path) < 0 ? NULL : whole);
	char *part = must_alloc(strndup(whole + start, end > start ? end - start : 0));
	free(whole);
	return part;
}

int scope_open(struct scope *scope, const struct entry *entry)
{
	struct name_space *space = entry->space;
	size_t stem_end = strlen(entry->path) - strlen(syntax_suffixes[entry->syntax]);
	*scope = (struct scope){.space = space,
				.view = path_part(entry, entry->view_start, entry->view_end),
				.subtree_path = path_part(entry, entry->subtree_start, stem_end)};
	scope->place = (struct place){.view = scope->view,
				      .traces = space->traces,
				      .trace_count = space->trace_count,
				      .first = entry->first == NONE ? NULL : &space->traces[entry->first],
				      .second = entry->second == NONE ? NULL : &space->traces[entry->second]};
	if (entry->trace == NONE)
		return 0;
	scope->place.trace = hold(space, entry->trace, scope->view, &scope->derived);
	if (scope->place.trace && entry->row)
		scope->place.trace = basis_trace(scope->place.trace, entry->row->basis);
	if (!scope->place.trace) {
		scope_close(scope);
		return -1;
	}
	scope->node = entry->node == NONE ? NULL : trace_node(scope->place.trace, entry->node);
	return 0;
}

void scope_close(struct scope *scope)
{
	cache_release(&scope->space->views, scope->derived);
	free(scope->view);
	free(scope->subtree_path);
}

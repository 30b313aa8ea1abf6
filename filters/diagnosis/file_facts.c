#include "filters/diagnosis/file_facts.h"

#include <stdlib.h>

#include "filters/diagnosis/fact_writer.h"
#include "filters/model/calls.h"
#include "filters/model/memo.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/scan.h"

enum { FILES_KEPT = 16 };

struct used_file {
	const struct ident *name;
	double time;
	int64_t nodes;
	int32_t node; /* the latest */
};

/* A place may use files without end, so it keeps only the costliest. */
struct file_use {
	struct code key;
	const struct word *operation;
	bool through_mpi, has_more;
	int64_t timed, failed; /* calls */
	double time;
	size_t count;
	struct used_file files[FILES_KEPT];
};

static struct used_file *file_in(struct file_use *use, const struct ident *name)
{
	struct used_file *cheapest = use->files;
	for (struct used_file *file = use->files; file < use->files + use->count; file++) {
		if (file->name == name)
			return file;
		cheapest = file->time < cheapest->time ? file : cheapest;
	}
	use->has_more |= use->count == FILES_KEPT;
	cheapest = use->count < FILES_KEPT ? &use->files[use->count++] : cheapest;
	*cheapest = (struct used_file){name, .node = NONE};
	return cheapest;
}

/* MPI's calls that move no data have no `io` line. NULL for all others. */
static const struct word *bare_operation(const struct word *call)
{
	static const struct {
		const char *call, *operation;
	} bare[] = {{"MPI_File_sync", "sync"}, {"MPI_File_open", "open"}, {"MPI_File_close", "close"}};
	for (size_t i = 0; call_type(call).class == CALL_IO && i < COUNT(bare); i++)
		if (strcmp(call->text, bare[i].call) == 0)
			return word_of(bare[i].operation);
	return NULL;
}

/* `io` is the line that names the file. */
static void take(struct map *uses, const struct paths *paths, const struct event *call, const struct event *io)
{
	struct file_use *use = map_get(uses, &(struct code){call->name, .site = site_outside_wrappers(paths, call)});
	int64_t calls = GREATER(attrs_number(call, ATTR_REPEAT, 1), 1);
	use->operation = attrs_word(io, ATTR_OP) ?: bare_operation(call->name);
	use->through_mpi = call_type(call->name).class == CALL_IO;
	use->timed = capped_sum(use->timed, call->dur ? calls : 0);
	use->failed = capped_sum(use->failed, attrs_has(call, ATTR_ERROR) ? calls : 0);
	use->time += (double)call->dur;
	struct used_file *file = file_in(use, attrs_ident(io, ATTR_FILE));
	file->time += (double)call->dur;
	file->nodes += file->node != call->node;
	file->node = call->node;
}

/* A call that is known for something else has no `io` line. */
static bool may_use_file(const struct event *form)
{
	struct call_type type = call_type(form->name);
	return form->kind == KIND_IO || call_is_io(type) || type.foreign || type.class == CALL_OTHER;
}

static void release(void *uses)
{
	map_free(uses);
	free(uses);
}

static void *gather(struct trace *trace)
{
	const struct paths *paths = paths_of(trace);
	if (!paths)
		return NULL;
	struct map *uses = allocate(1, sizeof *uses);
	*uses = (struct map)MAP_OF(struct file_use);
	if (!(trace->kinds & KIND_BIT(KIND_IO)))
		return uses;
	struct event call = {0};
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_CALL) | KIND_BIT(KIND_IO),
								.by_thread = true,
								.wants = may_use_file});
	for (const struct event *event; (event = scan_next(scan));) {
		if (event->kind == KIND_CALL) {
			call = *event;
			if (bare_operation(call.name))
				take(uses, paths, &call, &call);
		} else if (event->name == call.name && event->node == call.node && event->thread == call.thread) {
			take(uses, paths, &call, event);
		}
	}
	if (scan_close(scan) == 0)
		return uses;
	release(uses);
	return NULL;
}

REMEMBERED(const struct map, file_uses_of, gather, release)

void file_slots(const struct map *uses, struct code call, struct sink *sink)
{
	const struct file_use *use = map_find(uses, &(struct code){call.name, .site = call.site});
	if (!use)
		return;
	const struct used_file *costliest = use->files;
	for (const struct used_file *file = use->files; file < use->files + use->count; file++)
		costliest = file->time > costliest->time ? file : costliest;
	fact_word(sink, "op", use->operation);
	fact_symbol(sink, "mpi-io", use->through_mpi ? "yes" : "no");
	fact_integer(sink, "timed", use->timed);
	fact_integer(sink, "failed", use->failed);
	fact_word(sink, "file", ident_word(costliest->name));
	fact_ratio(sink, "file-share", costliest->time, use->time);
	fact_integer(sink, "file-nodes", costliest->nodes);
	fact_integer(sink, "files", (int64_t)use->count);
	fact_symbol(sink, "more-files", use->has_more ? "yes" : "no");
}

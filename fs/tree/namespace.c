#include "fs/tree/namespace.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "filters/commands/input.h"
#include "fs/tree/row.h"

/* Together they stay well under the usual limit of 1,024 descriptors. */
static const struct footprint views_kept = {.values = 24, .memory = 512 << 20, .files = 24, .disk = 16ULL << 30};
static const struct footprint spools_kept = {.values = 4096, .memory = 32 << 20, .files = 128, .disk = 4ULL << 30};

enum { STEM_MAX = NAME_MAX - 16 };

int namespace_find(const struct name_space *space, const char *name)
{
	for (size_t i = 0; i < space->trace_count; i++)
		if (space->traces[i].name && strcmp(space->traces[i].name, name) == 0)
			return (int)i;
	return NONE;
}

/* "run" for "old/run.aims", "run.otf2" and "run/". */
static const char *stem_of(const char *path)
{
	size_t end = strlen(path);
	while (end && path[end - 1] == '/')
		end--;
	size_t start = end;
	while (start && path[start - 1] != '/')
		start--;
	if (end - start > 5 && (strncmp(path + end - 5, ".aims", 5) == 0 || strncmp(path + end - 5, ".otf2", 5) == 0))
		end -= 5;
	while (start < end && path[start] == '.')
		start++;
	return start == end ? "trace" : word_intern(path + start, LESSER(end - start, STEM_MAX))->text;
}

static bool name_is_free(const struct name_space *space, const char *name)
{
	for (const struct row *row = rows; row < rows + row_count; row++) {
		size_t length = strlen(row->path);
		if (row->several && strncmp(name, row->path, length) == 0 && (!name[length] || name[length] == '.'))
			return false;
	}
	return namespace_find(space, name) == NONE;
}

/* A trace that is called a-2 keeps that name, even if two called a come before it. */
static void name_folders(struct name_space *space, char *const *paths)
{
	for (size_t i = 0; i < space->trace_count; i++)
		if (name_is_free(space, stem_of(paths[i])))
			space->traces[i].name = stem_of(paths[i]);
	for (size_t i = 0; i < space->trace_count; i++)
		for (unsigned n = 2; !space->traces[i].name; n++) {
			const char *name = word_format("%s-%u", stem_of(paths[i]), n)->text;
			if (namespace_find(space, name) == NONE)
				space->traces[i].name = name;
		}
}

static size_t damage_count(struct trace *trace, size_t at_least)
{
	while (trace_damage(trace, at_least))
		at_least++;
	return at_least;
}

/* Event lines are taken too, but whoever names the wrong file is thinking of traces. */
static struct trace *open_input(const char *path)
{
	meter_show(path);
	struct trace *trace = input_open(path);
	meter_hide();
	size_t length = strlen(path);
	if (!trace && strncmp(fault_text(), path, length) == 0 && strncmp(fault_text() + length, ": line 1:", 9) == 0)
		fault_wrap("%s is not a trace, nor event lines%s", path, fault_text() + length);
	struct stat status;
	if (trace && !trace->events && fstat(trace->fd, &status) == 0 && status.st_nlink == 0) {
		fault("%s is not a trace, and holds no events", trace->name);
		trace_close(trace);
		return NULL;
	}
	return trace;
}

struct trace_origin *origin_of(struct trace *trace)
{
	if (!trace)
		return NULL;
	struct trace_origin *origin = allocate(1, sizeof *origin);
	*origin = (struct trace_origin){trace, 1, true, .damage_met = damage_count(trace, 0)};
	if (fstat(trace->fd, &origin->status) == 0)
		return origin;
	fault("cannot read %s: %m", trace->name);
	origin_release(origin);
	return NULL;
}

struct trace_origin *origin_open(const char *path)
{
	return origin_of(open_input(path));
}

struct trace_origin *origin_share(struct trace_origin *origin)
{
	origin->holders++;
	return origin;
}

void origin_release(struct trace_origin *origin)
{
	if (!origin || --origin->holders)
		return;
	trace_close(origin->trace);
	free(origin);
}

struct name_space *namespace_make(char *const *paths, struct trace_origin **origins, size_t count)
{
	struct name_space *space = allocate(1, sizeof *space);
	*space = (struct name_space){allocate(count + 1, sizeof *space->traces), origins, .trace_count = count};
	cache_init(&space->views, views_kept);
	cache_init(&space->spools, spools_kept);
	for (size_t i = 0; i < count; i++) {
		space->traces[i].trace = origins[i]->trace;
		if (origins[i]->status.st_mtim.tv_sec >= space->modified.tv_sec)
			space->modified = origins[i]->status.st_mtim;
	}
	name_folders(space, paths);
	return space;
}

void namespace_free(struct name_space *space)
{
	cache_free(&space->spools);
	cache_free(&space->views);
	for (size_t i = 0; i < space->trace_count; i++)
		origin_release(space->origins[i]);
	free(space->traces);
	free(space->origins);
	free(space);
}

/* Checksums keep a changed file's bytes out of any result, so a change does harm only once it shows as damage. */
static int verify(struct trace_origin *origin)
{
	struct trace *trace = origin->trace;
	size_t before = origin->damage_met, met = damage_count(trace, before);
	if (met == before)
		return 0;
	struct stat now;
	const struct stat *then = &origin->status;
	if (fstat(trace->fd, &now) < 0 || now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
	    now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
		return fault("%s has been overwritten or cut since it was opened; mount it again", trace->name);
	origin->damage_met = met;
	return 0;
}

int namespace_verify(struct name_space *space, int trace)
{
	if (trace != NONE)
		return verify(space->origins[trace]);
	for (size_t i = 0; i < space->trace_count; i++)
		if (verify(space->origins[i]) < 0)
			return -1;
	return 0;
}

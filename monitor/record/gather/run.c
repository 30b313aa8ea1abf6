#include "monitor/record/gather/run.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/record/gather/folders.h"
#include "monitor/record/gather/segments.h"

enum { TROUBLE_BYTES = 512, TROUBLES_MAX = 1000 };

void words_add_once(struct buffer *words, const struct word *word)
{
	BUFFER_EACH (words, const struct word *, known)
		if (*known == word)
			return;
	*BUFFER_PUSH(words, const struct word *) = word;
}

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void run_lock(void)
{
	pthread_mutex_lock(&lock);
}

void run_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

void run_trouble(struct run *run, const char *format, ...)
{
	char text[TROUBLE_BYTES];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	const struct word *trouble = word_of(text);
	run_lock();
	if (BUFFER_COUNT(&run->troubles, const struct word *) < TROUBLES_MAX)
		words_add_once(&run->troubles, trouble);
	run_unlock();
}

int part_open(const struct part *part, int thread, const char *suffix)
{
	char path[PATH_MAX];
	if (!part->key)
		snprintf(path, sizeof path, "%s/" RUN_NOTES, part->folder);
	else if (thread < 0)
		snprintf(path, sizeof path, "%s/%016" PRIx64 ".%s", part->folder, part->key, suffix);
	else
		snprintf(path, sizeof path, "%s/%016" PRIx64 ".%d.%s", part->folder, part->key, thread, suffix);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static void start_part(struct part *part, const char *folder)
{
	*part = (struct part){
		.key = part->key,
		.folder = folder,
		.parent = NONE,
		.stop_ticks = INT64_MAX,
		.until_ticks = INT64_MAX,
		.line_counts = MAP_OF(struct line_count),
		.images = MAP_OF(struct part_image),
		.labels = PAGED_MAP_OF(struct label, 0),
	};
}

/* A part that is in both folders counts in the first. */
static void add_file(struct run *run, const char *folder, const char *name)
{
	char *end;
	uint64_t key = strtoull(name, &end, 16);
	if (end != name + 16 || *end != '.' || !key)
		return;
	struct part *part = map_get(&run->parts, &key);
	if (!part->folder)
		start_part(part, folder);
	long number = strtol(end + 1, &end, 10);
	int *count = strcmp(end, ".recent") == 0 || strcmp(end, ".stream") == 0 ? &part->streams : &part->threads;
	if (part->folder == folder && *end == '.' && number >= *count && number < THREADS_MAX)
		*count = (int)number + 1;
	struct segment_name segment;
	if (part->folder == folder && *end == '.' && segment_parse(end + 1, &segment))
		*BUFFER_PUSH(&part->segments, struct listed_segment) = (struct listed_segment){number, segment};
}

static bool is_chosen(const struct map *chosen, const char *folder, const char *name)
{
	const struct chosen_part *part = map_find(chosen, &(uint64_t){strtoull(name, NULL, 16)});
	return part && strcmp(part->folder, folder) == 0;
}

static int list_folder(struct run *run, const char *parent, const char *child, const struct map *chosen)
{
	char *folder = path_in(parent, child);
	*BUFFER_PUSH(&run->folders, char *) = folder;
	DIR *listing = opendir(folder);
	if (!listing)
		return fault("cannot read %s: %m", parent);
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (!chosen || is_chosen(chosen, child, entry->d_name))
			add_file(run, folder, entry->d_name);
		if (strcmp(entry->d_name, RUN_NOTES) == 0 && entry->d_type != DT_DIR && !run->recorder.folder)
			start_part(&run->recorder, folder);
	}
	closedir(listing);
	return 0;
}

static void list_chosen(struct run *run, const char *parent, const struct map *chosen)
{
	struct map listed = SET_OF(const struct word *);
	for (size_t at = 0; at < chosen->items.length; at += chosen->item_size)
		map_get(&listed, &(const struct word *){
					 word_of(((struct chosen_part *)(void *)(chosen->items.data + at))->folder)});
	MAP_EACH (&listed, const struct word *, child)
		list_folder(run, parent, (*child)->text, chosen);
	map_free(&listed);
}

int run_load(struct run *run, const char *folder)
{
	return run_load_chosen(run, folder, NULL);
}

int run_load_chosen(struct run *run, const char *folder, const struct map *chosen)
{
	*run = (struct run){
		.parts = MAP_OF(struct part), .clocks = MAP_OF(struct clock), .hidden = SET_OF(const struct word *)};
	if (chosen) {
		list_chosen(run, folder, chosen);
	} else {
		list_folder(run, folder, LOCAL_LINK, NULL);
		if (list_folder(run, folder, ".", NULL) < 0)
			return -1;
	}
	memberships_open(run);
	if (run->recorder.folder && notes_read(run, &run->recorder, PASS_RUN) < 0)
		return -1;
	for (size_t i = run->parts.count; i--;) {
		struct part *part = &BUFFER_ITEMS(&run->parts.items, struct part)[i];
		if (notes_read(run, part, PASS_RUN) < 0)
			return -1;
		if (!map_find(&run->clocks, &part->clock)) {
			run->unwritten += !chosen;
			run_drop_part(run, part);
		}
	}
	if (run->unwritten)
		run_trouble(run,
			    "%d %s could write nothing under TMPDIR; look at `ulimit -f`, the quota and the free space",
			    run->unwritten, run->unwritten == 1 ? "process" : "processes");
	return 0;
}

static void free_part(struct part *part)
{
	buffer_free(&part->about);
	buffer_free(&part->addresses);
	buffer_free(&part->children);
	buffer_free(&part->victims);
	buffer_free(&part->costs);
	buffer_free(&part->modules);
	buffer_free(&part->segments);
	buffer_free(&part->gaps);
	map_free(&part->line_counts);
	paged_map_free(&part->labels);
}

void run_drop_part(struct run *run, struct part *part)
{
	free_part(part);
	map_remove(&run->parts, part);
}

void run_free(struct run *run)
{
	MAP_EACH (&run->parts, struct part, part)
		free_part(part);
	free_part(&run->recorder);
	memberships_close(run);
	BUFFER_EACH (&run->folders, char *, folder)
		free(*folder);
	struct map *maps[] = {&run->parts, &run->clocks, &run->addresses, &run->hidden};
	for (size_t i = 0; i < COUNT(maps); i++)
		map_free(maps[i]);
	struct buffer *buffers[] = {&run->links, &run->facts,	&run->troubles, &run->throttled,
				    &run->gaps,	 &run->folders, &run->missing};
	for (size_t i = 0; i < COUNT(buffers); i++)
		buffer_free(buffers[i]);
}

#include "filters/replay/analysis/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/checksum.h"
#include "monitor/base/varint.h"

enum { FILES_KEPT = 8 * (2 * RESULTS + 1), BLOCK_HEADER_BYTES = 16 };

const char *const result_names[RESULTS] = {"spending", "causes", "critpath", "sampled", "efficiency", "coverage"};

static char *folder_path(void)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	struct buffer path = {0};
	if (cache && *cache == '/')
		buffer_print(&path, "%s/aimsfs/analyses", cache);
	else if (home && *home)
		buffer_print(&path, "%s/.cache/aimsfs/analyses", home);
	else
		fault("there is no place for the results: set XDG_CACHE_HOME or HOME");
	return path.data;
}

char *store_path(const struct trace *trace, const char *name)
{
	char *folder = folder_path();
	struct buffer path = {0};
	if (folder)
		buffer_print(&path, "%s/%016" PRIx64 "-" SOURCES_HASH ".%s", folder, trace->identity, name);
	free(folder);
	return path.data;
}

static int make_folders(char *path)
{
	for (char *end = path; end;) {
		if ((end = strchr(end + 1, '/')))
			*end = 0;
		if (mkdir(path, 0700) < 0 && errno != EEXIST)
			return fault("cannot make %s: %m; set XDG_CACHE_HOME to a folder that all ranks can write",
				     path);
		if (end)
			*end = '/';
	}
	return 0;
}

struct aged {
	time_t time;
	char name[NAME_MAX + 1];
};

static int newest_first(const void *a, const void *b)
{
	return ORDER(((const struct aged *)b)->time, ((const struct aged *)a)->time);
}

static void delete_oldest(const char *path)
{
	DIR *folder = opendir(path);
	if (!folder)
		return;
	struct buffer files = {0};
	struct stat status;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(status.st_mode)) {
			struct aged *file = BUFFER_PUSH(&files, struct aged);
			file->time = status.st_mtime;
			snprintf(file->name, sizeof file->name, "%s", entry->d_name);
		}
	BUFFER_SORT(&files, struct aged, newest_first);
	for (size_t i = FILES_KEPT; i < BUFFER_COUNT(&files, struct aged); i++)
		unlinkat(dirfd(folder), BUFFER_ITEMS(&files, struct aged)[i].name, 0);
	buffer_free(&files);
	closedir(folder);
}

int store_prepare(void)
{
	char *path = folder_path();
	int result = path ? make_folders(path) : -1;
	if (result == 0)
		delete_oldest(path);
	free(path);
	return result;
}

/* It also covers the name, so that no file passes for another. */
void store_seal(const struct trace *trace, enum result result, uint64_t bytes_of_blocks, uint8_t seal[SEAL_BYTES])
{
	fixed_put(seal, hash_number(hash_number(trace->identity, result), bytes_of_blocks), SEAL_BYTES);
}

/* Its length and its checksum come first. */
void store_block(struct buffer *blocks, struct buffer *bytes)
{
	uint8_t *block = must_alloc(buffer_extend(blocks, BLOCK_HEADER_BYTES + bytes->length));
	fixed_put(block, bytes->length, 8);
	fixed_put(block + 8, checksum(bytes->data, bytes->length), 8);
	memcpy(block + BLOCK_HEADER_BYTES, bytes->data, bytes->length);
	bytes->length = 0;
}

static bool join_blocks(struct buffer *bytes)
{
	size_t joined = 0;
	for (size_t at = 0, length; at < bytes->length; at += length, joined += length) {
		const uint8_t *header = (const uint8_t *)bytes->data + at;
		if ((at += BLOCK_HEADER_BYTES) > bytes->length || !(length = fixed_get(header, 8)) ||
		    length > bytes->length - at || checksum(bytes->data + at, length) != fixed_get(header + 8, 8))
			return false;
		memmove(bytes->data + joined, bytes->data + at, length);
	}
	bytes->length = joined;
	return true;
}

static bool read_blocks(int fd, const struct trace *trace, enum result result, struct buffer *bytes)
{
	struct stat status;
	uint8_t seal[SEAL_BYTES], expected[SEAL_BYTES];
	if (fstat(fd, &status) < 0 || status.st_size < SEAL_BYTES || !read_fully(fd, seal, sizeof seal, 0))
		return false;
	size_t length = (size_t)status.st_size - SEAL_BYTES;
	store_seal(trace, result, length, expected);
	return memcmp(seal, expected, sizeof seal) == 0 && buffer_extend(bytes, length) &&
	       read_fully(fd, bytes->data, length, SEAL_BYTES);
}

bool store_has(const struct trace *trace, enum result result)
{
	char *path = store_path(trace, result_names[result]);
	bool there = path && access(path, R_OK) == 0;
	free(path);
	return there;
}

bool store_load(const struct trace *trace, enum result result, struct buffer *bytes)
{
	char *path = store_path(trace, result_names[result]);
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	free(path);
	if (fd < 0)
		return false;
	*bytes = (struct buffer){0};
	bool whole = read_blocks(fd, trace, result, bytes) && join_blocks(bytes);
	close(fd);
	if (!whole)
		buffer_free(bytes);
	return whole;
}

void numbers_encode(const int64_t *numbers, size_t count, struct buffer *bytes)
{
	for (size_t i = 0; i < count; i++)
		varint_put(bytes, difference_code(numbers[i], 0));
	must_alloc(bytes->failed ? NULL : bytes);
}

static void take_numbers(struct input *in, int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		numbers[i] = difference_apply(varint_get(in), 0);
}

static struct input input_of(const struct buffer *bytes)
{
	const uint8_t *start = (const uint8_t *)(bytes->length ? bytes->data : "");
	return (struct input){.at = start, .end = start + bytes->length};
}

static void numbers_decode(const struct buffer *bytes, int64_t *numbers, size_t count)
{
	struct input in = input_of(bytes);
	take_numbers(&in, numbers, count);
}

static void put_word(struct buffer *bytes, const struct word *word)
{
	varint_put(bytes, word ? word->length : 0);
	buffer_add(bytes, word_text(word), word ? word->length : 0);
}

static const struct word *take_word(struct input *in)
{
	struct input text = input_take(in, varint_get(in));
	return word_intern((const char *)text.at, (size_t)(text.end - text.at));
}

static void put_path(struct buffer *bytes, const struct stack_frame *path)
{
	if (!path)
		return;
	put_path(bytes, path->caller);
	put_word(bytes, path->routine);
	put_word(bytes, path->site);
	varint_put(bytes, path->flags);
}

static const struct stack_frame *take_path(struct input *in)
{
	const struct stack_frame *path = NULL;
	for (const struct word *routine; (routine = take_word(in));) {
		const struct word *site = take_word(in);
		path = frame_below(path, routine, site, (uint32_t)varint_get(in));
	}
	return path;
}

enum { ROW_NUMBERS = 11 };

void row_encode(const struct cost *row, struct buffer *bytes)
{
	put_word(bytes, row->key.code.name);
	put_word(bytes, row->key.code.site);
	put_word(bytes, row->key.code.after);
	put_path(bytes, row->key.path);
	put_word(bytes, NULL);
	int64_t numbers[ROW_NUMBERS] = {row->key.node,	  row->key.use,	   row->key.pattern, row->count,
					row->time,	  row->direct,	   row->worst.time,  row->worst.from,
					row->worst.until, row->worst.peer, row->slept};
	numbers_encode(numbers, ROW_NUMBERS, bytes);
}

void rows_decode(const struct buffer *bytes, struct map *rows)
{
	for (struct input in = input_of(bytes); in.at < in.end && !in.overrun;) {
		struct code code;
		code.name = take_word(&in);
		code.site = take_word(&in);
		code.after = take_word(&in);
		const struct stack_frame *path = take_path(&in);
		int64_t n[ROW_NUMBERS];
		take_numbers(&in, n, ROW_NUMBERS);
		cost_add(rows, &(struct cost){{(int32_t)n[0], (uint64_t)n[1] % USES, (uint64_t)n[2] % USES, code, path},
					      n[3],
					      n[4],
					      n[5],
					      {n[6], n[7], n[8], n[9]},
					      n[10]});
	}
}

struct row_sharing {
	struct map *rows; /* empty between the steps */
	void (*thin)(struct map *);
};

static void take_rows(const struct row_sharing *sharing, struct buffer *bytes)
{
	if (sharing->thin)
		sharing->thin(sharing->rows);
	bytes->length = 0;
	MAP_EACH (sharing->rows, struct cost, row)
		row_encode(row, bytes);
	map_free(sharing->rows);
}

static void merge_rows(struct buffer *bytes, void *context)
{
	const struct row_sharing *sharing = context;
	rows_decode(bytes, sharing->rows);
	take_rows(sharing, bytes);
}

void rows_share(const struct group *group, struct map *rows, void (*thin)(struct map *))
{
	if (group->size == 1)
		return;
	struct row_sharing sharing = {rows, thin};
	struct buffer bytes = {0};
	take_rows(&sharing, &bytes);
	group_merge(group, &bytes, merge_rows, &sharing);
	rows_decode(&bytes, rows);
	buffer_free(&bytes);
}

bool store_load_numbers(const struct trace *trace, enum result result, int64_t *numbers, size_t count)
{
	struct buffer stored;
	if (!store_load(trace, result, &stored))
		return false;
	numbers_decode(&stored, numbers, count);
	buffer_free(&stored);
	return true;
}

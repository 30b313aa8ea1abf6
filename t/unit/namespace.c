#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fs/tree/file.h"
#include "fs/tree/namespace.h"
#include "monitor/base/temporary.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/writer.h"
#include "t/unit/unit.h"

enum { SEEDS = 6, SLICES = 40, SLICE_MAX = 300000 };

static const char *const paths[] = {"events",  "nodes/0/events", "time/1us-/events", "only/0-1/events",
				    "profile", "events.csv",	 "raw/events.json",  "README"};

/* Many events share a time, since a position between two of those is the hardest to find again. */
static struct name_space *random_namespace(unsigned *seed)
{
	int fd = scratch_file(), nodes = 2 + rand_r(seed) % 40;
	struct writer *writer = writer_on(fd, "random");
	int64_t time = 0;
	for (int count = 1000 + rand_r(seed) % 50000; count > 0; count--) {
		time += rand_r(seed) % 4 ? 0 : rand_r(seed) % (1 << rand_r(seed) % 24);
		struct event event =
			event_blank(rand_r(seed) % 2 ? KIND_CALL : KIND_MARK, count % 2 ? 0 : count / 2 % nodes, time);
		event.thread = rand_r(seed) % 16 == 0;
		event.name = word_format("name %*d", rand_r(seed) % 9, rand_r(seed) % 5);
		event.bytes = rand_r(seed) % (1 << rand_r(seed) % 30) - 1;
		if (rand_r(seed) % 3 == 0)
			attrs_set_number(&event, "value", rand_r(seed) - RAND_MAX / 2);
		ck_assert_int_eq(writer_add(writer, &event), 0);
	}
	ck_assert_int_eq(writer_finish(writer), 0);
	char *path = (char *)word_format("/proc/self/fd/%d", fd)->text;
	struct name_space *space = namespace_open(&path, 1);
	ck_assert_msg(space, "%s", fault_text());
	close(fd);
	return space;
}

static void compare_slices(const struct entry *entry, const struct buffer *whole, unsigned *seed)
{
	static char slice[SLICE_MAX];
	struct file *file = file_open(entry);
	ck_assert_ptr_nonnull(file);
	size_t offset = 0;
	for (int i = 0; i < SLICES; i++) {
		size_t length = rand_r(seed) % (i % 2 ? SLICE_MAX : 100);
		offset = rand_r(seed) % 3 ? rand_r(seed) % (whole->length + 10) : offset;
		size_t expected = offset < whole->length ? LESSER(length, whole->length - offset) : 0;
		ck_assert_int_eq(file_read(file, slice, length, offset), expected);
		ck_assert_msg(!expected || memcmp(slice, whole->data + offset, expected) == 0, "%s differs at %zu",
			      entry->path, offset);
		offset += expected;
	}
	ck_assert_int_eq(file_size(file), whole->length);
	file_close(file);
}

START_TEST(a_read_at_any_offset_equals_that_slice_of_the_whole)
{
	unsigned seed = _i;
	struct name_space *space = random_namespace(&seed);
	for (size_t i = 0; i < COUNT(paths); i++) {
		struct entry entry;
		struct sink whole = {0};
		ck_assert_int_gt(entry_walk(space, paths[i], &entry), ENTRY_FOLDER);
		ck_assert_int_eq(file_write(&entry, &whole), 0);
		compare_slices(&entry, &whole.held, &seed);
		sink_close(&whole);
		entry_free(&entry);
	}
	namespace_close(space);
}
END_TEST

static size_t count_rows(const char *path, size_t length, bool several, bool folders_only)
{
	size_t count = 0;
	for (const struct row *row = rows; row < rows + row_count; row++)
		count += row->several == several && strlen(row->path) == length &&
			 strncmp(row->path, path, length) == 0 && (row->folder || !folders_only);
	return count;
}

START_TEST(each_row_is_alone_on_its_path_and_stands_in_a_folder)
{
	for (const struct row *row = rows; row < rows + row_count; row++) {
		const char *slash = strrchr(row->path, '/');
		ck_assert_msg(count_rows(row->path, strlen(row->path), row->several, false) == 1, "%s has two rows",
			      row->path);
		ck_assert_msg(!slash || count_rows(row->path, slash - row->path, row->several, true),
			      "%s has no folder", row->path);
		ck_assert_msg(*row->help, "%s has no help", row->path);
	}
}
END_TEST

static int made, destroyed;

static void *make_thing(const void *name, struct footprint *footprint)
{
	made++;
	footprint->files = 1;
	return (void *)name;
}

static void destroy_thing(void *thing)
{
	(void)thing;
	destroyed++;
}

static void use(struct cache *cache, const char *name)
{
	cache_release(cache, cache_get(cache, name, make_thing, destroy_thing, name));
}

START_TEST(the_cache_drops_the_least_recent_but_nothing_that_is_held)
{
	struct cache cache;
	cache_init(&cache, (struct footprint){.values = 100, .files = 2});
	struct kept *held = cache_get(&cache, "held", make_thing, destroy_thing, "held");
	const char *const order[] = {"a", "b", "a", "c", "a", "held"};
	for (size_t i = 0; i < COUNT(order); i++)
		use(&cache, order[i]);
	ck_assert_int_eq(made, 4);
	ck_assert_int_eq(destroyed, 1);
	ck_assert_ptr_null(cache_get(&cache, "b", make_thing, destroy_thing, NULL));
	use(&cache, "b");
	cache_release(&cache, held);
	cache_free(&cache);
	ck_assert_int_eq(made, 6);
	ck_assert_int_eq(destroyed, 5);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_read_at_any_offset_equals_that_slice_of_the_whole, 0, SEEDS);
	tcase_add_test(tests, each_row_is_alone_on_its_path_and_stands_in_a_folder);
	tcase_add_test(tests, the_cache_drops_the_least_recent_but_nothing_that_is_held);
}

/* A gap has the sums that its lines had, however they were cut into pieces and in whichever order those were joined. */
#include "monitor/part/gap.h"

#include <sys/mman.h>
#include <unistd.h>

#include "monitor/base/io.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

enum { LINES = 3000, NAMES = 4, TAGS = 3, DEPTH_MAX = 6, POSTS_MAX = 8, PIECES = 12 };
enum { REGION_NAME = 1000, CALL_NAME = 2000 };

struct sums_by_name {
	int64_t visits[NAMES], inside[NAMES], calls[NAMES], time[NAMES];
	int64_t sent[TAGS], received[TAGS], bytes, open_regions, open_posts;
};

struct invention {
	uint64_t seed;
	struct buffer lines;
	struct sums_by_name sums;
	int64_t time, requests;
	struct line regions[DEPTH_MAX], posts[POSTS_MAX];
};

static struct line *add_line(struct invention *run, enum kind kind, uint32_t name)
{
	struct line *line = BUFFER_PUSH(&run->lines, struct line);
	*line = (struct line){run->time, .bytes = NONE, .peer = NONE, .tag = LINE_NO_TAG, .name = name, .kind = kind};
	return line;
}

static void invent_region(struct invention *run)
{
	struct sums_by_name *sums = &run->sums;
	if (sums->open_regions < DEPTH_MAX && (!sums->open_regions || random_below(&run->seed, 2))) {
		run->regions[sums->open_regions++] =
			*add_line(run, KIND_ENTER, REGION_NAME + (uint32_t)random_below(&run->seed, NAMES));
		return;
	}
	const struct line *enter = &run->regions[--sums->open_regions];
	add_line(run, KIND_LEAVE, enter->name);
	sums->visits[enter->name - REGION_NAME]++;
	sums->inside[enter->name - REGION_NAME] += run->time - enter->time;
}

static void invent_call(struct invention *run)
{
	struct sums_by_name *sums = &run->sums;
	uint32_t name = (uint32_t)random_below(&run->seed, NAMES);
	int64_t dur = add_line(run, KIND_CALL, CALL_NAME + name)->dur = 1 + (int64_t)random_below(&run->seed, 50);
	int32_t tag = (int32_t)random_below(&run->seed, TAGS);
	sums->calls[name]++;
	sums->time[name] += dur;
	struct line *line = add_line(run, name ? KIND_POST : KIND_SEND, CALL_NAME + name);
	line->peer = 1;
	line->tag = tag;
	if (!name) {
		sums->bytes += line->bytes = (int64_t)random_below(&run->seed, 1000);
		sums->sent[tag]++;
	} else if (sums->open_posts < POSTS_MAX && (!sums->open_posts || name == 1)) {
		pairs_add(&line->pairs, KEY_REQ, ++run->requests);
		run->posts[sums->open_posts++] = *line;
	} else {
		struct line *post = &run->posts[random_below(&run->seed, (uint64_t)sums->open_posts)];
		*line = (struct line){run->time + dur,	  .bytes = 8,	     .peer = 1,		  .tag = post->tag,
				      .name = line->name, .kind = KIND_RECV, .pairs = post->pairs};
		sums->received[post->tag]++;
		sums->bytes += line->bytes;
		*post = run->posts[--sums->open_posts];
	}
	run->time += dur;
}

static struct sums_by_name sums_in(const struct gap *gap)
{
	struct sums_by_name sums = {.open_posts = (int64_t)gap->posts.count};
	MAP_EACH (&gap->totals, struct gap_total, total) {
		uint32_t name = total->key.name % REGION_NAME;
		sums.bytes += GREATER(total->bytes, 0);
		sums.open_regions += total->key.is_held;
		if (total->key.kind == KIND_CALL) {
			sums.calls[name] += total->count;
			sums.time[name] += total->dur;
		} else if (total->key.kind == KIND_ENTER && !total->key.is_held) {
			sums.visits[name] += total->count;
			sums.inside[name] += total->dur;
		}
	}
	MAP_EACH (&gap->counts, struct gap_total, count)
		(count->key.variety == KEY_SEND ? sums.sent : sums.received)[count->key.tag] += count->count;
	return sums;
}

static void join_through_file(struct gap *gap, struct gap *next)
{
	struct buffer file = {0};
	int fd = memfd_create("gap", 0);
	ck_assert(gap_save(next, &file) && write_fully(fd, file.data, file.length - 1));
	ck_assert(!gap_add_file(gap, fd));
	ck_assert(write_fully(fd, file.data + file.length - 1, 1) && gap_add_file(gap, fd));
	close(fd);
	buffer_free(&file);
	gap_free(next);
}

START_TEST(pieces_add_up_in_any_order)
{
	struct invention run = {.seed = (uint64_t)_i + 1};
	struct gap pieces[PIECES];
	for (; BUFFER_COUNT(&run.lines, struct line) < LINES; run.time += 1 + (int64_t)random_below(&run.seed, 9))
		(random_below(&run.seed, 3) ? invent_call : invent_region)(&run);
	size_t count = BUFFER_COUNT(&run.lines, struct line);
	for (size_t i = 0; i < PIECES; i++) {
		pieces[i] = gap_new();
		for (size_t at = count * i / PIECES; at < count * (i + 1) / PIECES; at++)
			gap_add(&pieces[i], BUFFER_ITEMS(&run.lines, struct line) + at);
	}
	for (size_t left = PIECES; left > 1; left--) {
		size_t i = random_below(&run.seed, left - 1);
		join_through_file(&pieces[i], &pieces[i + 1]);
		memmove(&pieces[i + 1], &pieces[i + 2], (left - i - 2) * sizeof *pieces);
	}
	struct sums_by_name sums = sums_in(pieces);
	ck_assert_mem_eq(&sums, &run.sums, sizeof sums);
	ck_assert_uint_eq(pieces->kept.length, 0);
	gap_free(pieces);
	buffer_free(&run.lines);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, pieces_add_up_in_any_order, 0, 40);
}

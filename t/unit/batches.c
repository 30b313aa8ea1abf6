/* Random loops of lines, packed and gathered. A batch must give back its lines. Lines are gathered many at once only
 * from long chunks, so the same ones in short chunks must give the same trace. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/base/temporary.h"
#include "monitor/part/batch.h"
#include "monitor/part/stream.h"
#include "monitor/record/gather/gather.h"
#include "monitor/trace/relay.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

enum { NAMES = 6, BODY_MAX = 24, LINES = 70000, SHORT_CHUNK = 15, START = 1000000, WORLD = FIRST_LABEL + NAMES };

static uint64_t seed;
static struct line lines[LINES];

static bool one_in(uint64_t count)
{
	return !random_below(&seed, count);
}

static struct line random_line(bool is_tame)
{
	static const uint8_t kinds[] = {KIND_CALL,  KIND_CALL,	KIND_CALL,  KIND_CALL, KIND_SEND,
					KIND_RECV,  KIND_POST,	KIND_DONE,  KIND_COLL, KIND_IO,
					KIND_FLUSH, KIND_ENTER, KIND_LEAVE, KIND_COUNT};
	static const uint16_t keys[] = {KEY_CANCELLED, KEY_REQ, KEY_IN,	  KEY_TYPE,	KEY_OVER,
					KEY_TEAM,      KEY_OP,	KEY_PLAN, KEY_WILDCARD, KEY_REPEAT};
	struct line line = {.bytes = one_in(2) ? NONE : random_wide(&seed, one_in(40) ? 63 : 20),
			    .peer = (int32_t)random_below(&seed, 4) - 1,
			    .tag = one_in(2) ? LINE_NO_TAG : (int32_t)random_wide(&seed, 12),
			    .site = (uintptr_t)random_below(&seed, 3),
			    .name = FIRST_LABEL + (uint32_t)random_below(&seed, NAMES),
			    .comm = one_in(2) ? WORLD : 0,
			    .kind = kinds[random_below(&seed, COUNT(kinds) - 3 * is_tame)]};
	if (line.kind >= KIND_SEND && line.kind <= KIND_DONE && one_in(2))
		pairs_add(&line.pairs, KEY_REQ, 0);
	while (one_in(4))
		pairs_add(&line.pairs, keys[random_below(&seed, COUNT(keys) - is_tame)],
			  FIRST_LABEL + random_below(&seed, NAMES));
	return line;
}

/* Requests end a few lines after they start, or never. */
static void vary_values(struct line *line, size_t place)
{
	for (int i = 0; i < EVENT_VALUES && line->pairs.keys[i]; i++)
		if (line->pairs.keys[i] == KEY_REQ)
			line->pairs.values[i] = (int64_t)place / 32 % 300 + (one_in(100) ? 128 : 0);
		else if (line->pairs.keys[i] == KEY_IN || line->pairs.keys[i] == KEY_TEAM)
			line->pairs.values[i] = random_wide(&seed, 64);
		else if (one_in(500))
			line->pairs.values[i] = FIRST_LABEL + random_below(&seed, NAMES);
}

/* The run lasts past 10 s, where times get longer as text. In every third, calls lie inside one another. */
static void invent_lines(int round)
{
	struct line body[BODY_MAX];
	size_t length = 1 + (size_t)random_below(&seed, BODY_MAX);
	for (size_t i = 0; i < length; i++)
		body[i] = random_line(true);
	int64_t time = START, reach = START;
	for (size_t i = 0; i < LINES; i++) {
		if (one_in(2000))
			body[i % length] = random_line(true);
		struct line *line = &lines[i];
		*line = one_in(300) ? random_line(false) : body[i % length];
		vary_values(line, i);
		bool is_timed = line->kind == KIND_CALL || line->kind == KIND_FLUSH;
		if (is_timed ? round % 3 || !one_in(100) : one_in(2))
			time = reach;
		line->time = time += is_timed ? random_wide(&seed, one_in(20000) ? 36 : 12) : 0;
		line->dur = !is_timed ? 0 : one_in(30000) ? LINE_OPEN : random_wide(&seed, one_in(20000) ? 37 : 12);
		line->name = one_in(1000) ? 0 : line->name;
		reach = GREATER(reach, time + GREATER(line->dur, 0));
	}
}

static struct buffer packed(size_t count, size_t step)
{
	struct packer packer = {0};
	struct buffer chunks = {0};
	for (size_t i = 0; i < count; i += step)
		if (!batch_pack(&packer, lines + i, LESSER(step, count - i), &chunks))
			ck_abort_msg("no memory");
	buffer_free(&packer.bytes);
	return chunks;
}

static int file_of(struct buffer bytes)
{
	int fd = scratch_file();
	ck_assert(write_fully(fd, bytes.data, bytes.length));
	buffer_free(&bytes);
	return fd;
}

static bool same_lines(const struct line *a, const struct line *b)
{
	size_t values = 0;
	while (values < EVENT_VALUES && a->pairs.keys[values])
		values++;
	return memcmp(a, b, offsetof(struct line, pairs.values) + values * sizeof(int64_t)) == 0;
}

START_TEST(a_batch_gives_back_its_lines)
{
	seed = (uint64_t)_i;
	invent_lines(_i);
	for (size_t i = 0; _i == 1 && i < LINES; i++)
		lines[i].tag = (int32_t)i;
	int fd = file_of(packed(LINES, LIVE_LINES));
	struct batch batch = {0};
	size_t same = 0;
	for (struct chunk chunk = {0}; chunk_read_header(fd, &chunk); chunk.offset = chunk_end(&chunk)) {
		ck_assert(batch_open(&batch, fd, &chunk));
		for (size_t row = 0; row < batch.count; row++)
			same += same_lines(&lines[same], batch_line(&batch, row));
	}
	ck_assert_uint_eq(same, LINES);
	batch_free(&batch);
	close(fd);
}
END_TEST

START_TEST(a_spoiled_batch_is_refused_or_keeps_to_its_header)
{
	seed = 1;
	invent_lines(0);
	int fd = file_of(packed(200, 200)), refused = 0;
	struct buffer payload = {0};
	struct batch batch = {0};
	struct chunk chunk = {0};
	ck_assert(chunk_read_header(fd, &chunk) && chunk_read(fd, &chunk, &payload));
	for (size_t at = 0; at < payload.length; at++) {
		struct buffer spoiled = {0};
		char sound = payload.data[at];
		payload.data[at] = (char)random_next(&seed);
		ck_assert(chunk_pack(&spoiled, &chunk, payload.data, payload.length));
		payload.data[at] = sound;
		ck_assert(pwrite(fd, spoiled.data, spoiled.length, 0) > 0);
		buffer_free(&spoiled);
		refused += !batch_open(&batch, fd, &chunk);
		for (size_t row = 0; row < batch.count; row++)
			if (batch_line(&batch, row)->time < chunk.first ||
			    batch.line.time + batch.line.dur > chunk.reach)
				ck_abort_msg("row %zu lies outside its chunk", row);
	}
	ck_assert_int_gt(refused, 0);
	batch_free(&batch);
	buffer_free(&payload);
	close(fd);
}
END_TEST

static void store(const char *folder, const char *suffix, struct buffer bytes)
{
	int fd = open(word_format("%s/0000000000000001.%s", folder, suffix)->text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	ck_assert(write_fully(fd, bytes.data, bytes.length));
	buffer_free(&bytes);
	close(fd);
}

/* A tick is 0.385 ns. */
static struct buffer notes(bool has_ended)
{
	struct buffer text = {0};
	buffer_print(&text, "part %d 1\nclock 1 0 1\nclock 2600000001 1001000000 1001000001\nrank 1 0 3\n",
		     PART_VERSION);
	buffer_print(&text, "comm %d 0 0 0 0 3 0 0\n", WORLD);
	for (int i = 0; i < NAMES; i++)
		buffer_print(&text, "label %d name%d\n", FIRST_LABEL + i, i);
	if (has_ended)
		buffer_print(&text, "end %lld\n", (long long)lines[LINES - 1].time);
	return text;
}

static struct buffer readings_of_memory(void)
{
	struct buffer stream = {0};
	int64_t time = 0;
	buffer_room(&stream, (size_t)LINES * 64);
	record_put(&stream, &(struct stream_record){RECORD_THREAD, .fields = {1000}}, &time);
	record_put(&stream, &(struct stream_record){.kind = RECORD_TRACK}, &time);
	for (size_t i = 0; i < LINES; i += 1 + (size_t)random_wide(&seed, 14))
		record_put(&stream, &(struct stream_record){RECORD_MEMORY, .fields = {lines[i].time + one_in(2), 1}},
			   &time);
	return stream;
}

static struct buffer amends(void)
{
	struct buffer all = {0};
	for (uint64_t i = 0; i < LINES; i += 1 + (uint64_t)random_below(&seed, 9000)) {
		struct amend *amend = BUFFER_PUSH(&all, struct amend);
		*amend = (struct amend){0, i, one_in(2) ? AMEND_INSERT : AMEND_REPLACE, .line = random_line(false)};
		amend->line.time = lines[i].time + random_wide(&seed, 14);
	}
	return all;
}

static struct buffer gathered(const char *folder, size_t step)
{
	store(folder, "0.chunks", packed(LINES, step));
	int fd = scratch_file();
	struct writer *writer = writer_on(fd, "a trace");
	ck_assert_msg(parts_gather(folder, writer) >= 0 && writer_finish(writer) == 0, "%s", fault_text());
	struct buffer bytes = {0};
	size_t length = (size_t)lseek(fd, 0, SEEK_END);
	ck_assert(read_fully(fd, buffer_extend(&bytes, length), length, 0));
	close(fd);
	return bytes;
}

/* So that no relay is started. */
static struct buffer gathered_on_one_core(const char *folder, size_t step)
{
	cpu_set_t all, one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ck_assert(sched_getaffinity(0, sizeof all, &all) == 0 && sched_setaffinity(0, sizeof one, &one) == 0);
	struct buffer bytes = gathered(folder, step);
	ck_assert_int_eq(sched_setaffinity(0, sizeof all, &all), 0);
	return bytes;
}

START_TEST(long_chunks_give_the_trace_that_short_ones_do)
{
	seed = (uint64_t)_i;
	invent_lines(_i);
	struct temporary folder;
	ck_assert_int_eq(temporary_folder(&folder, word_format("%s/parts-", scratch_parent())->text), 0);
	store(folder.path, "notes", notes(_i % 2));
	store(folder.path, "0.stream", readings_of_memory());
	store(folder.path, "amends", amends());
	struct buffer singly = gathered_on_one_core(folder.path, SHORT_CHUNK),
		      at_once = gathered(folder.path, LIVE_LINES);
	temporary_remove(&folder);
	ck_assert_uint_gt(singly.length, LINES / 2);
	ck_assert_uint_eq(at_once.length, singly.length);
	ck_assert(memcmp(at_once.data, singly.data, singly.length) == 0);
	buffer_free(&singly);
	buffer_free(&at_once);
}
END_TEST

START_TEST(a_relay_tells_why_its_writer_failed)
{
	int fd = scratch_file(), result = 0;
	struct relay relay = {.writer = writer_on(fd, "a trace")};
	ck_assert(relay_start(&relay));
	for (int64_t time = 0; time < LINES && result == 0; time++)
		result = relay_add(&relay, (struct event[]){event_blank(KIND_MARK, 0, time == 100 ? 0 : time)});
	ck_assert_int_eq(result, -1);
	fault("something else");
	ck_assert_int_eq(relay_stop(&relay, &(int64_t){0}), -1);
	ck_assert_ptr_nonnull(strstr(fault_text(), "time goes back"));
	writer_abandon(relay.writer);
	close(fd);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_batch_gives_back_its_lines, 0, 4);
	tcase_add_test(tests, a_spoiled_batch_is_refused_or_keeps_to_its_header);
	tcase_add_test(tests, a_relay_tells_why_its_writer_failed);
	tcase_add_loop_test(tests, long_chunks_give_the_trace_that_short_ones_do, 0, 24);
}

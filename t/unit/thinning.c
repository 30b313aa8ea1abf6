/* A stream past its limit, which would take a program minutes to reach. Its one file is in memory here. */
#include <sys/mman.h>

#define clock_read invented_clock
#include "monitor/guest/core/windows.c"	   // NOLINT(bugprone-suspicious-include)
#include "monitor/guest/stacks/thinning.c" // NOLINT(bugprone-suspicious-include)
#include "t/unit/random.h"
#include "t/unit/unit.h"

enum { SAMPLES = 400000, STACKS = 50, LIMIT = 200000, MILLISECOND = 1000000, PEAK = 1 << 30 };

#define LAST_CALL (150 * SECOND)

int64_t known_bytes[2];
static struct buffer file;
static int64_t ticks;

/* The run takes no time here. */
struct clock_reading invented_clock(void)
{
	return (struct clock_reading){ticks, ticks, ticks + 1700000000 * SECOND};
}

struct file_name file_named(int thread, const char *suffix)
{
	(void)thread, (void)suffix;
	return (struct file_name){""};
}

int file_read_own(struct file_name name)
{
	int fd = memfd_create(name.text, 0);
	return write_fully(fd, file.data, file.length) ? fd : -1;
}

bool stream_replace(struct stream *stream, const void *records, size_t length)
{
	file.length = 0;
	buffer_add(&file, records, length);
	stream->recent->before = length;
	return true;
}

struct stream_sums {
	uint64_t periods[2][STACKS], samples, paths, peak;
};

static void append(struct stream *stream, struct stream_record record)
{
	must_alloc(buffer_room(&file, RECORD_BYTES_MAX));
	record_put(&file, &record, &stream->time);
	stream->recent->before = file.length;
}

static void invent_sample(struct stream *stream, uint64_t *seed, uint64_t time, struct stream_sums *sums)
{
	uint64_t stack = random_below(seed, STACKS), periods = 1 + !random_below(seed, 20);
	bool in_region = !random_below(seed, 4);
	if (sums->samples++ % 1000 == 0)
		append(stream, (struct stream_record){RECORD_PATH, .fields = {++sums->paths + PATH_CUT}});
	if (sums->samples % 10 == 0)
		append(stream,
		       (struct stream_record){RECORD_MEMORY,
					      .fields = {time, sums->samples == 123450 ? PEAK : sums->samples}});
	if (in_region)
		append(stream, (struct stream_record){.kind = RECORD_IN_REGION});
	append(stream, (struct stream_record){RECORD_SAMPLE, .fields = {time, periods, 2, FIRST_IMAGE, stack}});
	sums->periods[in_region][stack] += periods;
}

/* Also counts the gaps, and makes sure that no single sample lies in one. */
static struct stream_sums read_back(size_t *gaps, int64_t *time)
{
	struct stream_sums sums = {0};
	struct input in = {(uint8_t *)file.data, (uint8_t *)file.data + file.length, false};
	struct stream_record record;
	uint64_t repeat = 0, in_region = 0, last_single = 0, gap_end = 0;
	while (in.at < in.end && record_get(&in, &record, time)) {
		const uint64_t *fields = record.fields;
		repeat = record.kind == RECORD_REPEAT ? fields[0] : repeat;
		in_region |= record.kind == RECORD_IN_REGION;
		sums.paths += record.kind == RECORD_PATH;
		sums.peak = record.kind == RECORD_MEMORY ? GREATER(sums.peak, fields[1]) : sums.peak;
		*gaps += record.kind == RECORD_GAP;
		gap_end = record.kind == RECORD_GAP ? fields[1] : gap_end;
		if ((record.kind == RECORD_GAP && fields[0] <= last_single) ||
		    (record.kind == RECORD_SAMPLE && !repeat && fields[0] <= gap_end))
			ck_abort_msg("a sample lies in a gap");
		if (record.kind == RECORD_GAP && fields[0] < LAST_CALL && fields[1] > LAST_CALL - SECOND)
			ck_abort_msg("the time of the last calls lies in a gap");
		if (record.kind != RECORD_SAMPLE)
			continue;
		last_single = repeat ? last_single : fields[0];
		sums.samples += repeat ?: 1;
		sums.periods[in_region][fields[4]] += fields[1];
		repeat = in_region = 0;
	}
	ck_assert_int_eq((int64_t)last_single, *time);
	return sums;
}

START_TEST(sums_paths_and_the_peak_of_memory_stay)
{
	static struct recent recent;
	ticks = SECOND;
	struct stream stream = {&recent, .birth = clock_read()};
	struct stream_sums sums = {.peak = PEAK};
	uint64_t seed = 1;
	int64_t time = 0;
	append(&stream, (struct stream_record){RECORD_THREAD, .fields = {MILLISECOND}});
	for (int64_t i = 0; i < SAMPLES; i++) {
		if (file.length > LIMIT)
			ck_assert(stream_thin(&stream, UINT64_MAX, LESSER(ticks, LAST_CALL)) &&
				  file.length < LIMIT * 3 / 4);
		invent_sample(&stream, &seed, (uint64_t)(ticks += MILLISECOND), &sums);
	}
	size_t gaps = 0;
	struct stream_sums read = read_back(&gaps, &time);
	ck_assert_mem_eq(&read, &sums, sizeof sums);
	ck_assert_int_eq(time, stream.time);
	ck_assert_uint_ge(gaps, 4);
	ck_assert_uint_le(gaps, 11);
	buffer_free(&file);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, sums_paths_and_the_peak_of_memory_stay);
}

#include "monitor/guest/stacks/thinning.h"

#include <sys/mman.h>
#include <unistd.h>

#include "monitor/base/io.h"
#include "monitor/guest/core/files.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/core/windows.h"

enum {
	BLOCKS = 128,
	BLOCKS_BEFORE_SILENCE = 16,
	SUM_SLOTS = 1 << 17,
	READINGS_A_RUN = 512, /* of memory, in gaps */
	GROWTH_MAX = 8,	      /* of a record that is written as a sum */
};

struct stack_sum {
	uint64_t key[RECORD_FIELDS]; /* its kind, whether it is in a region, and its fields after the periods */
	uint64_t count, periods;
};

struct thinning {
	struct input all;
	struct buffer out;
	int64_t out_time;
	struct run_of_events blocks[BLOCKS];
	size_t block_bytes;
	struct clock_reading birth, now;

	int64_t gap_from, gap_until; /* 0 outside a gap */
	uint64_t repeat;
	bool in_region;
	int64_t last_reading;
	struct stream_record peak, latest; /* the readings of memory that have been left out since */
	size_t sum_count;
	uint32_t order[SUM_SLOTS / 2];
	struct stack_sum sums[SUM_SLOTS];
};

static void put(struct thinning *thinning, struct stream_record record)
{
	record_put(&thinning->out, &record, &thinning->out_time);
}

static void put_sums(struct thinning *thinning)
{
	for (size_t i = 0; i < thinning->sum_count; i++) {
		struct stack_sum *sum = &thinning->sums[thinning->order[i]];
		const uint64_t *key = sum->key;
		put(thinning, (struct stream_record){RECORD_REPEAT, .fields = {sum->count}});
		if (key[1])
			put(thinning, (struct stream_record){.kind = RECORD_IN_REGION});
		put(thinning,
		    (struct stream_record){(enum record_kind)key[0], .fields = {(uint64_t)thinning->gap_until,
										sum->periods, key[2], key[3], key[4]}});
		sum->count = sum->periods = 0;
	}
	thinning->sum_count = 0;
}

static void put_readings(struct thinning *thinning)
{
	if (!thinning->latest.kind)
		return;
	if (thinning->peak.fields[0] != thinning->latest.fields[0])
		put(thinning, thinning->peak);
	put(thinning, thinning->latest);
	thinning->last_reading = (int64_t)thinning->latest.fields[0];
	thinning->peak.kind = thinning->latest.kind = 0;
}

static void end_gap(struct thinning *thinning)
{
	put_readings(thinning);
	if (thinning->gap_from)
		put(thinning, (struct stream_record){RECORD_GAP, .fields = {(uint64_t)thinning->gap_from,
									    (uint64_t)thinning->gap_until}});
	put_sums(thinning);
	thinning->gap_from = thinning->gap_until = 0;
}

static void widen_gap(struct thinning *thinning, int64_t from, int64_t until)
{
	thinning->gap_from = thinning->gap_from ? LESSER(thinning->gap_from, from) : from;
	thinning->gap_until = GREATER(thinning->gap_until, until);
}

static void add_sample(struct thinning *thinning, const struct stream_record *record)
{
	const uint64_t *fields = record->fields;
	bool is_idle = record->kind == RECORD_IDLE;
	uint64_t key[RECORD_FIELDS] = {record->kind, thinning->in_region}, slot = 0;
	if (!is_idle)
		memcpy(key + 2, fields + 2, 3 * sizeof *key);
	for (size_t i = 0; i < RECORD_FIELDS; i++)
		slot = hash_with(slot, key[i]);
	if (thinning->sum_count == COUNT(thinning->order))
		end_gap(thinning);
	widen_gap(thinning, (int64_t)fields[0], (int64_t)(fields[0] + (is_idle ? fields[2] : 0)));
	struct stack_sum *sum;
	while ((sum = &thinning->sums[slot % SUM_SLOTS])->count && memcmp(sum->key, key, sizeof key) != 0)
		slot++;
	if (!sum->count)
		thinning->order[thinning->sum_count++] = (uint32_t)(slot % SUM_SLOTS);
	memcpy(sum->key, key, sizeof key);
	sum->count += thinning->repeat ?: record_samples(record);
	sum->periods += fields[1];
}

/* The peak of each stretch of readings stays, and its last. */
static void add_reading(struct thinning *thinning, const struct stream_record *record)
{
	if (!thinning->peak.kind || record->fields[1] > thinning->peak.fields[1])
		thinning->peak = *record;
	thinning->latest = *record;
	int64_t stretch = (thinning->now.ticks - thinning->birth.ticks) / READINGS_A_RUN;
	if ((int64_t)record->fields[0] - thinning->last_reading > stretch)
		put_readings(thinning);
}

static void take_sample(struct thinning *thinning, const struct stream_record *record, uint64_t faults, bool folds)
{
	if (folds || thinning->repeat) {
		if (record->fields[1])
			add_sample(thinning, record);
	} else {
		end_gap(thinning);
		if (faults)
			put(thinning, (struct stream_record){RECORD_FAULTS, .fields = {faults}});
		if (thinning->in_region)
			put(thinning, (struct stream_record){.kind = RECORD_IN_REGION});
		put(thinning, *record);
	}
	thinning->repeat = 0;
	thinning->in_region = false;
}

static struct run_of_events *block_at(struct thinning *thinning, const struct input *in)
{
	return &thinning->blocks[(size_t)(in->at - thinning->all.at - 1) / thinning->block_bytes];
}

static void rewrite(struct thinning *thinning)
{
	struct input in = thinning->all;
	struct stream_record record;
	uint64_t faults = 0;
	for (int64_t time = 0; in.at < in.end && record_get(&in, &record, &time);) {
		bool folds = block_at(thinning, &in)->is_gap;
		if (record.kind == RECORD_THREAD)
			end_gap(thinning);
		else if (record.kind == RECORD_MEMORY && !folds)
			put_readings(thinning);
		if (record.kind == RECORD_FAULTS)
			faults = record.fields[0];
		else if (record.kind == RECORD_REPEAT)
			thinning->repeat = record.fields[0];
		else if (record.kind == RECORD_IN_REGION)
			thinning->in_region = true;
		else if (record.kind == RECORD_GAP)
			widen_gap(thinning, (int64_t)record.fields[0], (int64_t)record.fields[1]);
		else if (record.kind == RECORD_MEMORY && folds)
			add_reading(thinning, &record);
		else if (record_is_sample(record.kind))
			take_sample(thinning, &record, faults, folds);
		else
			put(thinning, record);
		faults = record_is_sample(record.kind) ? 0 : faults;
	}
	end_gap(thinning);
}

static int64_t time_of_day(const struct thinning *thinning, int64_t ticks)
{
	const struct clock_reading *birth = &thinning->birth, *now = &thinning->now;
	double share = (double)(now->ticks - ticks) / (double)GREATER(now->ticks - birth->ticks, 1);
	return now->wall - (int64_t)(share * (double)(now->nanoseconds - birth->nanoseconds));
}

/* Gives the bytes of single samples and readings. Sums and paths cannot be made smaller, and do not count. */
static uint64_t measure_blocks(struct thinning *thinning)
{
	struct input in = thinning->all;
	struct stream_record record;
	uint64_t bytes = 0;
	bool is_sum = false;
	int64_t time = 0, wall = thinning->birth.wall;
	for (const uint8_t *start = in.at; in.at < in.end && record_get(&in, &record, &time); start = in.at) {
		is_sum |= record.kind == RECORD_REPEAT;
		block_at(thinning, &in)->holds_gap |= record.kind == RECORD_GAP;
		if (!record_is_timed(record.kind))
			continue;
		struct run_of_events *block = block_at(thinning, &in);
		block->until = GREATER(block->until, time_of_day(thinning, time));
		block->bytes += is_sum ? 0 : in.at - start;
		bytes += is_sum ? 0 : (uint64_t)(in.at - start);
		is_sum = false;
	}
	for (struct run_of_events *block = thinning->blocks; block < thinning->blocks + BLOCKS; block++) {
		block->from = wall;
		wall = block->until = GREATER(block->until, wall);
	}
	return bytes;
}

/* A thread that hangs goes on being sampled. A gap in its samples must not cost the calls that led up to that. */
static void pin_before(struct thinning *thinning, int64_t last_call)
{
	size_t last = 0;
	while (last + 1 < BLOCKS && thinning->blocks[last].until < time_of_day(thinning, last_call))
		last++;
	for (size_t place = last - LESSER(last, BLOCKS_BEFORE_SILENCE); place <= last; place++)
		thinning->blocks[place].is_pinned = true;
}

static void choose_gaps(struct thinning *thinning, uint64_t wanted, int64_t last_call)
{
	uint64_t bytes = measure_blocks(thinning);
	if (last_call)
		pin_before(thinning, last_call);
	wanted = LESSER(wanted, bytes / 2);
	for (ptrdiff_t place; bytes > wanted && (place = windows_least_wanted(thinning->blocks, BLOCKS,
									      sizeof *thinning->blocks)) >= 0;) {
		thinning->blocks[place].is_gap = true;
		bytes -= (uint64_t)thinning->blocks[place].bytes;
	}
}

static bool read_stream(const struct stream *stream, uint8_t *to)
{
	const struct recent *recent = stream->recent;
	int fd = file_read_own(file_named(stream->number, "stream"));
	bool read = !recent->before || (fd >= 0 && read_fully(fd, to, recent->before, 0));
	if (fd >= 0)
		close(fd);
	count_known_bytes(false, (int64_t)recent->before);
	memcpy(to + recent->before, recent->bytes, recent->length);
	return read;
}

/* The memory is mapped, since malloc may have been interrupted. Only what is touched of it counts. */
bool stream_thin(struct stream *stream, uint64_t bytes, int64_t last_call)
{
	struct recent *recent = stream->recent;
	size_t length = recent->before + recent->length;
	size_t size = sizeof(struct thinning) + (1 + GROWTH_MAX) * length + RECORD_BYTES_MAX;
	struct thinning *thinning =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (thinning == MAP_FAILED)
		return false;
	uint8_t *records = (uint8_t *)(thinning + 1);
	thinning->all = (struct input){records, records + length, false};
	thinning->out.data = (char *)records + length;
	thinning->block_bytes = length / BLOCKS + 1;
	thinning->birth = stream->birth;
	thinning->now = clock_read();
	bool thinned = read_stream(stream, records);
	if (thinned) {
		choose_gaps(thinning, bytes, last_call);
		rewrite(thinning);
		thinned = stream_replace(stream, thinning->out.data, thinning->out.length);
	}
	if (thinned)
		stream->time = thinning->out_time;
	munmap(thinning, size);
	return thinned;
}

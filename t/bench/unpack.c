/* The floor under any gathering that adds up a trace's totals: checks and unpacks each chunk of the given files of
 * parts, on all cores, and adds up the durations. It translates nothing, and writes nothing. Prints the nanoseconds it
 * took. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "monitor/base/jobs.h"
#include "monitor/part/batch.h"
#include "monitor/part/clock.h"
#include "monitor/record/gather/segments.h"

struct listed_chunk {
	int fd;
	struct chunk chunk;
};

static struct buffer listed;
static _Atomic int64_t total;

static int add_up_share(size_t share, void *shares)
{
	struct batch batch = {0};
	int64_t sum = 0;
	for (size_t i = share; i < BUFFER_COUNT(&listed, struct listed_chunk); i += *(size_t *)shares) {
		const struct listed_chunk *next = &BUFFER_ITEMS(&listed, struct listed_chunk)[i];
		if (!batch_open(&batch, next->fd, &next->chunk))
			return fault("a chunk is damaged");
		for (size_t row = 0; row < batch.count; row++)
			sum += batch.durs[row];
	}
	total += sum;
	batch_free(&batch);
	return 0;
}

int main(int argc, char **argv)
{
	int64_t start = clock_nanoseconds();
	for (int i = 1; i < argc; i++) {
		struct open_segment segment = {.fd = open(argv[i], O_RDONLY)};
		for (struct listed_chunk next = {.fd = segment.fd}; segment_next_chunk(&segment, &next.chunk);)
			*BUFFER_PUSH(&listed, struct listed_chunk) = next;
	}
	size_t shares = jobs_cores();
	if (jobs_run(shares, add_up_share, &shares) < 0 || !total) {
		say("%s", *fault_text() ? fault_text() : "usage: unpack CHUNKS...");
		return 1;
	}
	printf("%" PRId64 "\n", clock_nanoseconds() - start);
	return 0;
}

/* The program that `aimsfs analyze` becomes under an MPI launcher: a group of its ranks. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "filters/replay/analyze.h"
#include "filters/text/meter.h"

enum {
	PIECE_BYTES = 1 << 30, /* MPI counts in ints */
	FIRST_SILENCE = 2,     /* seconds */
	LONGEST_SILENCE = 60,
};

static void start_transfer(struct buffer *requests, char *bytes, uint64_t length, int rank, bool sending)
{
	for (uint64_t done = 0; done < length; done += PIECE_BYTES) {
		int piece = (int)LESSER(length - done, (uint64_t)PIECE_BYTES);
		MPI_Request *request = BUFFER_PUSH(requests, MPI_Request);
		if (sending)
			MPI_Isend(bytes + done, piece, MPI_BYTE, rank, 0, MPI_COMM_WORLD, request);
		else
			MPI_Irecv(bytes + done, piece, MPI_BYTE, rank, 0, MPI_COMM_WORLD, request);
	}
}

static void swap(const struct group *group, struct buffer *outboxes, struct buffer *inbox)
{
	uint64_t *out = allocate(2 * (size_t)group->size, sizeof *out), *in = out + group->size, total = 0;
	for (int rank = 0; rank < group->size; rank++)
		out[rank] = outboxes[rank].length;
	MPI_Alltoall(out, 1, MPI_UINT64_T, in, 1, MPI_UINT64_T, MPI_COMM_WORLD);
	for (int rank = 0; rank < group->size; rank++)
		total += in[rank];
	inbox->length = 0;
	must_alloc(buffer_room(inbox, total));
	struct buffer requests = {0};
	for (int rank = 0; rank < group->size; rank++) {
		start_transfer(&requests, inbox->data + inbox->length, in[rank], rank, false);
		start_transfer(&requests, outboxes[rank].data, out[rank], rank, true);
		inbox->length += in[rank];
		outboxes[rank].length = 0;
	}
	BUFFER_EACH (&requests, MPI_Request, request)
		MPI_Wait(request, MPI_STATUS_IGNORE);
	buffer_free(&requests);
	free(out);
}

static void least(const struct group *group, int64_t *values, int count)
{
	(void)group;
	MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
}

static void sum(const struct group *group, int64_t *values, int count)
{
	(void)group;
	MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
}

/* A launcher hides whether there is a terminal, so progress comes in whole lines, and ever more seldom. */
static void *report(void *meter)
{
	char text[64];
	for (unsigned silence = FIRST_SILENCE; sleep(silence) == 0; silence = LESSER(2 * silence, LONGEST_SILENCE))
		if (meter_describe(meter, text, sizeof text))
			fprintf(stderr, "aimsfs analyze: %s\n", text);
	return NULL;
}

static enum verdict analyze_aloud(const char *path, const struct group *group)
{
	struct meter meter;
	pthread_t reporter;
	meter_start(&meter);
	bool reports = pthread_create(&reporter, NULL, report, &meter) == 0;
	enum verdict verdict = analyze(path, group);
	if (reports && pthread_cancel(reporter) == 0)
		pthread_join(reporter, NULL);
	return verdict;
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		say("this is a part of `aimsfs analyze`; see aimsfs-analyze(1)");
		return 2;
	}
	struct group group = {.swap = swap, .least = least, .sum = sum};
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
	MPI_Comm_rank(MPI_COMM_WORLD, &group.rank);
	MPI_Comm_size(MPI_COMM_WORLD, &group.size);
	enum verdict verdict = (group.rank == 0 ? analyze_aloud : analyze)(argv[1], &group);
	if (verdict == BROKEN) {
		say("%s", fault_text());
		MPI_Abort(MPI_COMM_WORLD, 1);
	}
	MPI_Finalize();
	return verdict != ANALYZED;
}

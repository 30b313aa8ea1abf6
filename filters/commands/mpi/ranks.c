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

/* The last piece is shorter than the others, if need be empty. */
static void start_sending(struct buffer *requests, const struct buffer *outbox, int rank, int tag)
{
	for (size_t done = 0; done <= outbox->length; done += PIECE_BYTES)
		MPI_Issend(outbox->data + done, (int)LESSER(outbox->length - done, (size_t)PIECE_BYTES), MPI_BYTE, rank,
			   tag, MPI_COMM_WORLD, BUFFER_PUSH(requests, MPI_Request));
}

static void receive_any(struct buffer *inbox, int tag)
{
	MPI_Status status;
	int found, length;
	MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &status);
	while (found) {
		MPI_Get_count(&status, MPI_BYTE, &length);
		MPI_Recv(must_alloc(buffer_room(inbox, (size_t)length)), length, MPI_BYTE, status.MPI_SOURCE, tag,
			 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		inbox->length += (size_t)length;
		if ((found = length == PIECE_BYTES))
			MPI_Probe(status.MPI_SOURCE, tag, MPI_COMM_WORLD, &status);
	}
}

static void receive_until(MPI_Request *request, struct buffer *inbox, int tag)
{
	for (int done; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
		receive_any(inbox, tag);
}

/* Only ranks that have something for each other talk. A rank enters the barrier once all that it sent has been
 * received, so its end says that nothing more will come (Hoefler, Siebert and Lumsdaine, 2010). A rank that leaves it
 * early may begin the next swap, hence the two tags. */
static void swap(const struct group *group, struct buffer *outboxes, struct buffer *inbox)
{
	static int tag;
	struct buffer requests = {0};
	MPI_Request barrier;
	tag = !tag;
	inbox->length = 0;
	for (int rank = 0; rank < group->size; rank++) {
		if (outboxes[rank].length)
			start_sending(&requests, &outboxes[rank], rank, tag);
		outboxes[rank].length = 0;
	}
	BUFFER_EACH (&requests, MPI_Request, request)
		receive_until(request, inbox, tag);
	MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
	receive_until(&barrier, inbox, tag);
	buffer_free(&requests);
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

static int64_t before(const struct group *group, int64_t value)
{
	int64_t total = 0;
	MPI_Exscan(&value, &total, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
	return group->rank ? total : 0;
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
	struct group group = {.swap = swap, .least = least, .sum = sum, .before = before};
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

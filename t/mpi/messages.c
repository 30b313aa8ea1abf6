/* Every way to send and to receive, on three ranks. */
#include "ledger.h"

enum { MANY = 9000 }; /* more requests than the monitor's buffer has lines */

static void wildcards_and_sizes(void)
{
	MPI_Request request;
	MPI_Status status;
	MPI_Isend(out, 3, MPI_INT, next, 1, WORLD, &request);
	MPI_Recv(in, 1000, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
	CLAIM(status.MPI_SOURCE == previous && status.MPI_TAG == 1);
	MPI_Wait(&request, IGNORE);
	passed(1, 12);
	barrier(WORLD);
	MPI_Irecv(in, 1000, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
	MPI_Send(NULL, 0, MPI_DOUBLE, next, 2, WORLD);
	MPI_Wait(&request, IGNORE);
	passed(2, 0);
	barrier(WORLD);
}

static void nobody_and_oneself(void)
{
	MPI_Request requests[2];
	MPI_Message message;
	MPI_Send(out, 5, MPI_INT, MPI_PROC_NULL, 3, WORLD);
	MPI_Recv(in, 5, MPI_INT, MPI_PROC_NULL, 3, WORLD, IGNORE);
	MPI_Isend(out, 5, MPI_INT, MPI_PROC_NULL, 3, WORLD, &requests[0]);
	MPI_Irecv(in, 5, MPI_INT, MPI_PROC_NULL, 3, WORLD, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	MPI_Mprobe(MPI_PROC_NULL, 3, WORLD, &message, IGNORE);
	MPI_Mrecv(in, 5, MPI_INT, &message, IGNORE);
	MPI_Sendrecv(out, 7, MPI_BYTE, rank, 4, in, 9, MPI_BYTE, rank, 4, WORLD, IGNORE);
	MPI_Sendrecv(out, 8, MPI_BYTE, 0, 5, in, 9, MPI_BYTE, 0, 5, MPI_COMM_SELF, IGNORE);
	for (int tag = 4; tag <= 5; tag++) {
		sent(rank, tag, tag + 3);
		received(rank, tag, tag + 3);
	}
}

/* The second type is likely to get the handle of the first. */
static void derived_types(void)
{
	for (int blocks = 2; blocks <= 3; blocks++) {
		MPI_Datatype type;
		MPI_Request requests[2];
		MPI_Type_vector(blocks, 2, 10, MPI_DOUBLE, &type);
		MPI_Type_commit(&type);
		MPI_Irecv(in, 5, type, previous, 6, WORLD, &requests[0]);
		MPI_Isend(out, 2, type, next, 6, WORLD, &requests[1]);
		if (blocks == 2)
			MPI_Type_set_name(type, "two blocks");
		MPI_Type_free(&type);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		passed(6, 32L * blocks);
	}
}

static void send_modes(void)
{
	static char attached[ROOM];
	int (*const blocking[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Bsend, MPI_Ssend,
											MPI_Rsend};
	typeof(&MPI_Isend) const starting[] = {MPI_Ibsend, MPI_Issend, MPI_Irsend};
	MPI_Buffer_attach(attached, ROOM);
	for (int mode = 0; mode < 3; mode++) {
		MPI_Request requests[3];
		MPI_Irecv(in, 100, MPI_BYTE, previous, 10 + mode, WORLD, &requests[0]);
		MPI_Irecv(in + 100, 100, MPI_BYTE, previous, 10 + mode, WORLD, &requests[1]);
		barrier(WORLD);
		blocking[mode](out, 20, MPI_BYTE, next, 10 + mode, WORLD);
		starting[mode](out, 30, MPI_BYTE, next, 10 + mode, WORLD, &requests[2]);
		for (int i = 2; i >= 0; i--)
			MPI_Wait(&requests[i], IGNORE);
		passed(10 + mode, 20);
		passed(10 + mode, 30);
	}
	MPI_Sendrecv_replace(in, 6, MPI_SHORT, next, 14, MPI_ANY_SOURCE, 14, WORLD, IGNORE);
	passed(14, 12);
}

static void persistent(void)
{
	MPI_Request requests[2];
	MPI_Recv_init(in, 100, MPI_INT, MPI_ANY_SOURCE, 20, WORLD, &requests[0]);
	MPI_Ssend_init(out, 4, MPI_INT, next, 20, WORLD, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	for (int round = 0; round < 3; round++) {
		if (round) {
			MPI_Startall(2, requests);
		} else {
			MPI_Start(&requests[0]);
			MPI_Start(&requests[1]);
		}
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		MPI_Wait(&requests[0], IGNORE);
		passed(20, 16);
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
}

static void matched_probes(void)
{
	MPI_Request requests[3];
	MPI_Message first, second;
	MPI_Isend(out, 1, MPI_INT, next, 21, WORLD, &requests[0]);
	MPI_Isend(out, 2, MPI_INT, next, 21, WORLD, &requests[1]);
	MPI_Probe(MPI_ANY_SOURCE, 21, WORLD, IGNORE);
	MPI_Mprobe(MPI_ANY_SOURCE, 21, WORLD, &first, IGNORE);
	for (int found = 0; !found;)
		MPI_Improbe(previous, 21, WORLD, &found, &second, IGNORE);
	MPI_Mrecv(in, 10, MPI_INT, &second, IGNORE);
	MPI_Imrecv(in, 10, MPI_INT, &first, &requests[2]);
	MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
	passed(21, 4);
	passed(21, 8);
}

static void cancelled_and_freed(void)
{
	MPI_Request request;
	MPI_Status status;
	int cancelled;
	MPI_Irecv(in, 1, MPI_INT, previous, 22, WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, &status);
	MPI_Test_cancelled(&status, &cancelled);
	CLAIM(cancelled);
	MPI_Irecv(in + 1000, 50, MPI_BYTE, previous, 23, WORLD, &request);
	MPI_Request_free(&request);
	CLAIM(request == MPI_REQUEST_NULL);
	barrier(WORLD);
	MPI_Isend(out, 41, MPI_BYTE, next, 23, WORLD, &request);
	MPI_Request_free(&request);
	passed(23, 41);
	ring(23, 42);
}

/* Newer MPICH waits there until nobody holds the request. */
static void freed_and_disconnected(void)
{
	MPI_Request request;
	MPI_Comm comm;
	MPI_Comm_dup(WORLD, &comm);
	MPI_Irecv(in, 50, MPI_BYTE, previous, 26, comm, &request);
	MPI_Request_free(&request);
	MPI_Send(out, 43, MPI_BYTE, next, 26, comm);
	MPI_Sendrecv(out, 0, MPI_BYTE, next, 26, in + 50, 0, MPI_BYTE, previous, 26, comm, IGNORE);
	passed(26, 43);
	passed(26, 0);
	MPI_Comm_disconnect(&comm);
}

/* Few MPIs can cancel a send. */
static void cancelled_send(void)
{
	MPI_Request request;
	MPI_Status status;
	int cancelled, theirs;
	MPI_Isend(out, 9, MPI_BYTE, next, 24, WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, &status);
	MPI_Test_cancelled(&status, &cancelled);
	MPI_Sendrecv(&cancelled, 1, MPI_INT, next, 25, &theirs, 1, MPI_INT, previous, 25, WORLD, IGNORE);
	passed(25, 4);
	if (!cancelled)
		sent(next, 24, 9);
	if (!theirs) {
		MPI_Recv(in, 9, MPI_BYTE, previous, 24, WORLD, IGNORE);
		received(previous, 24, 9);
	}
}

static int complete_some(int form, MPI_Request requests[5], MPI_Status *statuses)
{
	int index = MPI_UNDEFINED, flag = 0, count = 0, indices[5];
	if (form == 0)
		MPI_Waitany(5, requests, &index, statuses);
	else if (form == 1)
		MPI_Testany(5, requests, &index, &flag, statuses);
	else if (form == 2)
		MPI_Waitsome(5, requests, &count, indices, statuses);
	else if (form == 3)
		MPI_Testsome(5, requests, &count, indices, statuses);
	else
		MPI_Testall(5, requests, &flag, statuses);
	return form < 2 ? index != MPI_UNDEFINED : form < 4 ? count : 4 * flag;
}

static void any_some_all(void)
{
	for (int round = 0; round < 10; round++) {
		MPI_Request requests[5] = {[2] = MPI_REQUEST_NULL};
		MPI_Status statuses[5];
		MPI_Irecv(in, 100, MPI_BYTE, previous, 30 + round, WORLD, &requests[4]);
		MPI_Irecv(in + 100, 100, MPI_BYTE, MPI_ANY_SOURCE, 30 + round, WORLD, &requests[0]);
		MPI_Isend(out, 1, MPI_BYTE, next, 30 + round, WORLD, &requests[1]);
		MPI_Isend(out, 2, MPI_BYTE, next, 30 + round, WORLD, &requests[3]);
		for (int done = 0; done < 4;)
			done += complete_some(round / 2, requests, round % 2 ? statuses : MPI_STATUSES_IGNORE);
		complete_some(round / 2, requests, statuses);
		passed(30 + round, 1);
		passed(30 + round, 2);
	}
}

static void very_many(void)
{
	static MPI_Request requests[2 * MANY];
	for (int i = 0; i < MANY; i++) {
		MPI_Recv_init(in + i, 1, MPI_BYTE, rank, 50, WORLD, &requests[i]);
		sent(rank, 50, i % 2);
		received(rank, 50, i % 2);
	}
	MPI_Startall(MANY, requests);
	for (int i = 0; i < MANY; i++)
		MPI_Isend(out, i % 2, MPI_BYTE, rank, 50, WORLD, &requests[MANY + i]);
	MPI_Waitall(2 * MANY, requests, MPI_STATUSES_IGNORE);
	for (int i = 0; i < MANY; i++)
		MPI_Request_free(&requests[i]);
}

int main(void)
{
	begin();
	wildcards_and_sizes();
	nobody_and_oneself();
	derived_types();
	send_modes();
	persistent();
	matched_probes();
	cancelled_and_freed();
	freed_and_disconnected();
	cancelled_send();
	any_some_all();
	very_many();
	MPI_Finalize();
}

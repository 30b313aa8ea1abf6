/* Makes and frees handles in each of so many turns, and writes its own peak memory, in KiB, in its ledger.
 * With a second argument it also makes a window and a file each time. */
#include "ledger.h"

#include "monitor/guest/link/aims.h"
#include <sys/resource.h>

static void use_comms(int turn)
{
	MPI_Comm copy, half, part;
	MPI_Group group;
	char name[32];
	MPI_Comm_dup(WORLD, &copy);
	snprintf(name, sizeof name, "step%d", turn);
	MPI_Comm_set_name(copy, name);
	MPI_Comm_split(copy, rank, 0, &half);
	MPI_Comm_group(copy, &group);
	MPI_Comm_create_group(copy, group, turn % 30000, &part);
	MPI_Barrier(part);
	MPI_Group_free(&group);
	MPI_Comm_free(&part);
	MPI_Comm_free(&half);
	MPI_Comm_free(&copy);
}

static void use_type_and_requests(int turn)
{
	MPI_Datatype type;
	MPI_Request requests[2];
	char name[32];
	MPI_Type_contiguous(2, MPI_INT, &type);
	snprintf(name, sizeof name, "pair%d", turn);
	MPI_Type_set_name(type, name);
	MPI_Type_commit(&type);
	MPI_Recv_init(in, 1, type, previous, 0, WORLD, &requests[0]);
	MPI_Send_init(out, 1, type, next, 0, WORLD, &requests[1]);
	MPI_Startall(2, requests);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
	MPI_Type_free(&type);
}

static void use_window_and_file(int turn)
{
	MPI_Win window;
	MPI_File file;
	char name[32], *memory;
	MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &memory, &window);
	MPI_Win_free(&window);
	snprintf(name, sizeof name, "out.%06d", turn);
	MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
	MPI_File_write_at(file, rank, out, 1, MPI_BYTE, IGNORE);
	MPI_File_close(&file);
}

int main(int argc, char **argv)
{
	begin();
	for (int turn = 0, turns = (int)strtol(argv[1], NULL, 10); turn < turns; turn++) {
		use_comms(turn);
		use_type_and_requests(turn);
		for (int i = 1; i <= 4; i++)
			aims_count("residual", 1 / (4. * turn + i));
		if (argc > 2)
			use_window_and_file(turn);
	}
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	entry("peak %ld\n", usage.ru_maxrss);
	return MPI_Finalize();
}

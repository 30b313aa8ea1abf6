/* Two ranks spawn nodes 2 and 3, and merge with them; then 4 and 5 as two commands; then connect to those. */
#include "ledger.h"

static void across(MPI_Comm inter, int tag, int partner)
{
	MPI_Sendrecv(out, tag, MPI_BYTE, rank, tag, in, 100, MPI_BYTE, MPI_ANY_SOURCE, tag, inter, IGNORE);
	sent(partner, tag, tag);
	received(partner, tag, tag);
}

static void merge_and_ring(MPI_Comm inter, int high)
{
	MPI_Comm merged;
	MPI_Intercomm_merge(inter, high, &merged);
	MPI_Sendrecv(out, 2, MPI_BYTE, (node + 1) % 4, 2, in, 100, MPI_BYTE, MPI_ANY_SOURCE, 2, merged, IGNORE);
	sent((node + 1) % 4, 2, 2);
	received((node + 3) % 4, 2, 2);
	barrier(merged);
	MPI_Comm_free(&merged);
}

static void meet_at_port(MPI_Comm inter, int accepts)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm link;
	if (accepts && !rank) {
		MPI_Open_port(MPI_INFO_NULL, port);
		MPI_Send(port, sizeof port, MPI_CHAR, 0, 4, inter);
		sent(4, 4, sizeof port);
	} else if (!rank) {
		MPI_Recv(port, sizeof port, MPI_CHAR, 0, 4, inter, IGNORE);
		received(0, 4, sizeof port);
	}
	(accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, WORLD, &link);
	across(link, 5, node ^ 4);
	MPI_Comm_disconnect(&link);
}

static void parent(char *program)
{
	MPI_Comm first, second;
	char *two[] = {"2", NULL}, *four[] = {"4", NULL};
	MPI_Comm_spawn(program, two, 2, MPI_INFO_NULL, 1, WORLD, &first, MPI_ERRCODES_IGNORE);
	across(first, 1, node + 2);
	merge_and_ring(first, 0);
	MPI_Comm_spawn_multiple(2, (char *[]){program, program}, (char **[]){four, four}, (int[]){1, 1},
				(MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, WORLD, &second, MPI_ERRCODES_IGNORE);
	across(second, 3, node + 4);
	meet_at_port(second, 1);
	MPI_Comm_disconnect(&first);
	MPI_Comm_disconnect(&second);
}

int main(int argc, char **argv)
{
	MPI_Comm up;
	begin();
	MPI_Comm_get_parent(&up);
	if (argc < 2) {
		parent(argv[0]);
		return MPI_Finalize();
	}
	node += *argv[1] - '0';
	across(up, node < 4 ? 1 : 3, rank);
	if (node < 4)
		merge_and_ring(up, 1);
	else
		meet_at_port(up, 0);
	MPI_Comm_disconnect(&up);
	return MPI_Finalize();
}

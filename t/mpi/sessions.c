/* Two sessions that overlap, each of which must have nothing left when it ends. */
#include "ledger.h"

#ifdef MPI_SESSION_NULL
static MPI_Comm open_session(MPI_Session *session, const char *tag)
{
	MPI_Info strict;
	MPI_Group group;
	MPI_Comm comm;
	MPI_Info_create(&strict);
	MPI_Info_set(strict, "strict_finalize", "1");
	MPI_Session_init(strict, MPI_ERRORS_RETURN, session);
	MPI_Info_free(&strict);
	MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
	MPI_Group_free(&group);
	return comm;
}

static void use_and_close(MPI_Session *session, MPI_Comm comm, int tag)
{
	MPI_Comm reversed;
	MPI_Comm_split(comm, 0, -rank, &reversed);
	MPI_Sendrecv(out, 3, MPI_BYTE, size - 1 - next, tag, in, 9, MPI_BYTE, MPI_ANY_SOURCE, tag, reversed, IGNORE);
	passed(tag, 3);
	MPI_Comm_free(&reversed);
	MPI_Comm_free(&comm);
	CLAIM(MPI_Session_finalize(session) == MPI_SUCCESS);
}

int main(void)
{
	MPI_Session first, second;
	MPI_Comm one = open_session(&first, "one"), two = open_session(&second, "two");
	open_ledger(one);
	use_and_close(&first, one, 1);
	use_and_close(&second, two, 2);
}
#endif

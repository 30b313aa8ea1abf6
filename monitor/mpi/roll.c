/* The ranks share only MPI_COMM_WORLD so far. There a message would meet the wildcards of a rank without the monitor,
 * and a collective its own collectives. So they whisper: they use messages that no ordinary receive can match. */
#include "monitor/mpi/roll.h"

#include <limits.h>
#include <unistd.h>

#include "monitor/mpi/collect.h"
#include "monitor/mpi/comms.h"
#include "monitor/probe/modules.h"
#include "monitor/probe/notes.h"

enum { PATIENCE_SECONDS = 20, EAGER_POLLS = 1000, NAP_MICROSECONDS = 100, CHILDREN_MAX = 31 };

/* One that is never answered stays with MPI, so none may lie on the stack. */
struct whisper {
	int yes;
	MPI_Request request;
};

static int64_t deadline;
static bool gave_up;

#ifdef OPEN_MPI
/* MPI_ANY_TAG matches no negative tag. Open MPI's own lie below -6, and it refuses them only while it checks. */
enum { WHISPER_TAG = -4 };

static bool *checks_arguments;

static int whisper_start(struct whisper *whisper, bool speaks, int rank)
{
	bool checked = *checks_arguments;
	*checks_arguments = false;
	int *yes = &whisper->yes;
	int result = speaks ? REAL(Isend)(yes, 1, MPI_INT, rank, WHISPER_TAG, MPI_COMM_WORLD, &whisper->request)
			    : REAL(Irecv)(yes, 1, MPI_INT, rank, WHISPER_TAG, MPI_COMM_WORLD, &whisper->request);
	*checks_arguments = checked;
	return result;
}

/* It can be built to check always. */
static bool can_whisper(void)
{
	struct whisper trial = {0};
	MPI_Errhandler handler;
	checks_arguments = module_variable("ompi_mpi_param_check");
	if (!checks_arguments || REAL(Comm_get_errhandler)(MPI_COMM_WORLD, &handler) != MPI_SUCCESS)
		return false;
	REAL(Comm_set_errhandler)(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	bool can = whisper_start(&trial, true, MPI_PROC_NULL) == MPI_SUCCESS &&
		   REAL(Wait)(&trial.request, MPI_STATUS_IGNORE) == MPI_SUCCESS;
	REAL(Comm_set_errhandler)(MPI_COMM_WORLD, handler);
	REAL(Errhandler_free)(&handler);
	return can;
}
#elif MPI_VERSION >= 4
/* Partitioned transfers match only each other, and have no wildcards. */
enum { WHISPER_TAG = 32749 };

static void whisper_start(struct whisper *whisper, bool speaks, int rank)
{
	int *yes = &whisper->yes;
	if (speaks)
		REAL(Psend_init)
	(yes, 1, 1, MPI_INT, rank, WHISPER_TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &whisper->request);
	else REAL(Precv_init)(yes, 1, 1, MPI_INT, rank, WHISPER_TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &whisper->request);
	REAL(Start)(&whisper->request);
	if (speaks)
		REAL(Pready)(0, whisper->request);
}

/* Only for this device of MPICH are they known to work. */
static bool can_whisper(void)
{
	static char version[MPI_MAX_LIBRARY_VERSION_STRING];
	int length;
	return REAL(Psend_init) && REAL(Get_library_version)(version, &length) == MPI_SUCCESS &&
	       starts_with(version, "MPICH Version:") && strstr(version, "ch4:");
}
#else
#define whisper_start(whisper, speaks, rank) ((void)(whisper), (void)(rank))
#define can_whisper() false
#endif

static bool completes(MPI_Request *request, int64_t by)
{
	int done = 0;
	for (int64_t polls = 0; REAL(Test)(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done; polls++) {
		if (polls <= EAGER_POLLS)
			continue;
		if (clock_nanoseconds() > by)
			break;
		usleep(NAP_MICROSECONDS);
	}
	gave_up |= !done;
	if (done && *request != MPI_REQUEST_NULL)
		REAL(Request_free)(request);
	return done;
}

static void tell(struct whisper *whisper, int rank, bool yes)
{
	whisper->yes = yes;
	whisper_start(whisper, true, rank);
}

static bool hears_yes(struct whisper *whisper, int rank, int64_t by)
{
	whisper_start(whisper, false, rank);
	return completes(&whisper->request, by) && whisper->yes;
}

/* A greeting goes down the tree, reports come up, and the verdict goes down. A rank waits without a deadline only for
 * one that it has heard from, and that is sure to speak or to listen. */
static bool ask_down_tree(int size)
{
	static struct link {
		struct whisper greeting, report, verdict;
	} parent, children[CHILDREN_MAX];
	bool reported[CHILDREN_MAX];
	int count = 0, up = tree_parent(world_rank);
	for (; count < CHILDREN_MAX && 1 << count < tree_reach(world_rank, size); count++)
		tell(&children[count].greeting, world_rank + (1 << count), true);
	bool all = !world_rank || hears_yes(&parent.greeting, up, deadline);
	for (int i = 0; i < count; i++)
		all &= reported[i] = hears_yes(&children[i].report, world_rank + (1 << i), deadline);
	if (world_rank)
		tell(&parent.report, up, all);
	if (world_rank && all)
		all = hears_yes(&parent.verdict, up, INT64_MAX) && completes(&parent.report.request, INT64_MAX);
	else if (world_rank)
		completes(&parent.report.request, deadline);
	for (int i = 0; i < count; i++)
		tell(&children[i].verdict, world_rank + (1 << i), all);
	for (int i = 0; i < count; i++)
		if (reported[i] && completes(&children[i].greeting.request, INT64_MAX))
			completes(&children[i].verdict.request, INT64_MAX);
	return all;
}

/* The vote makes a rank that was only very late decide as those did who gave up on it. */
static bool ask_aloud(void)
{
	static int in_time, all_in_time;
	MPI_Request roll_call, vote;
	if (REAL(Ibarrier)(MPI_COMM_WORLD, &roll_call) != MPI_SUCCESS)
		return false;
	in_time = completes(&roll_call, deadline);
	if (REAL(Iallreduce)(&in_time, &all_in_time, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &vote) != MPI_SUCCESS)
		return false;
	if (!in_time)
		probe_say("some ranks have no monitor, which can upset the program's collectives; use --no-traffic");
	return in_time && REAL(Wait)(&vote, MPI_STATUS_IGNORE) == MPI_SUCCESS && all_in_time;
}

bool all_are_recorded(void)
{
	int size = 1;
	REAL(Comm_size)(MPI_COMM_WORLD, &size);
	int64_t patience = strtol(SETTING("PATIENCE") ?: "", NULL, 10);
	patience = patience > 0 && patience < INT_MAX ? patience : PATIENCE_SECONDS;
	deadline = clock_nanoseconds() + patience * SECOND;
	bool all = can_whisper() ? ask_down_tree(size) : ask_aloud();
	if (gave_up)
		TROUBLE("some ranks did not answer within %d s, so clocks were not compared and parts did not travel",
			(int)patience);
	return all;
}

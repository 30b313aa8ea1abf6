#include "monitor/mpi/world.h"

#include <inttypes.h>

#include "monitor/mpi/collect.h"
#include "monitor/mpi/links.h"
#include "monitor/mpi/orphans.h"
#include "monitor/probe/notes.h"
#include "monitor/probe/parcel.h"

static int64_t openings; /* MPI_Init and sessions that have not ended */

/* Ranks that cannot ask each other have the launcher's word for which job they are. */
static uint64_t launcher_job(void)
{
	static const char *const variables[] = {"PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID"};
	uint64_t hash = 0;
	for (size_t i = 0; i < COUNT(variables); i++)
		hash = hash_text(hash, getenv(variables[i]));
	return hash;
}

static void join_world(MPI_Group group)
{
	int size = 1;
	world_group = group;
	REAL(Group_rank)(group, &world_rank);
	REAL(Group_size)(group, &size);
	note("rank %" PRIu64 " %d %d", launcher_job(), world_rank, size);
	note_clock();
	note_usage("start");
	/* A few busy ranks may take more than an even share; the gatherer makes the final cut. */
	if (probe.room != INT64_MAX && size > 4)
		probe.room = probe.room / size * 4;
}

void world_begin(struct call *call)
{
	KEEP_ERRNO;
	MPI_Group group;
	int level = MPI_THREAD_MULTIPLE;
	REAL(Query_thread)(&level);
	mpi_threaded |= level == MPI_THREAD_MULTIPLE;
	note("open");
	if (REAL(Comm_group)(MPI_COMM_WORLD, &group) != MPI_SUCCESS)
		return;
	if (shared_add(&openings, 1) == 1)
		join_world(group);
	comm_add(call, MPI_COMM_WORLD, MPI_COMM_WORLD, ORIGIN_WORLD, NULL, 0);
	link_to_parent(call);
	call_settle(call);
	collect_begin();
	note_usage("start"); /* anew, so that meeting the other ranks does not count */
	lane_paused(call->lane, call->end);
}

void world_ending(struct call *call)
{
	KEEP_ERRNO;
	orphans_release(call, NULL);
	note_usage("finish");
	collect_during(call);
}

void world_ended(void)
{
	note("close");
	if (!shared_add(&openings, -1))
		world_group = 0;
}

#ifdef MPI_SESSION_NULL
/* Starting a session is local, so the ranks cannot confer. */
void session_begin(MPI_Session session)
{
	KEEP_ERRNO;
	MPI_Group group;
	mpi_threaded = true;
	note("open");
	if (shared_add(&openings, 1) == 1 &&
	    REAL(Group_from_session_pset)(session, "mpi://WORLD", &group) == MPI_SUCCESS)
		join_world(group);
	collect_without_mpi();
}
#endif

void world_control(struct call *call, int level)
{
	if (call->silent) {
		call->line = lane_line(call->lane, KIND_CALL, call->start, call->name, call->site);
		call->silent = false;
	}
	if (!(probe.mode & MODE_SUMMARY))
		pairs_add(&call->line->pairs, KEY_level, level);
	if (level) {
		__atomic_and_fetch(&probe.mode, ~MODE_PAUSED, __ATOMIC_RELAXED);
		return;
	}
	static bool noted;
	if (!__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
		note("fact paused yes: MPI_Pcontrol switched the recording off for a time");
	__atomic_or_fetch(&probe.mode, MODE_PAUSED, __ATOMIC_RELAXED);
}

#include "monitor/guest/mpi/backend/world.h"

#include <inttypes.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/parcel.h"
#include "monitor/guest/core/room.h"
#include "monitor/guest/core/skipped.h"
#include "monitor/guest/mpi/backend/collect.h"
#include "monitor/guest/mpi/backend/links.h"
#include "monitor/guest/mpi/backend/orphans.h"
#include "monitor/guest/stacks/lookout.h"

/* MPI_Init or a session, until it ends. A group must be freed before what it came from, so each has its own. */
struct opening {
	uintptr_t session; /* 0 for MPI_Init */
	MPI_Group world;
};

static struct buffer openings;

/* Ranks that cannot ask each other have the launcher's word for which job they are. */
static uint64_t launcher_job(void)
{
	static const char *const variables[] = {"PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID"};
	uint64_t hash = 0;
	for (size_t i = 0; i < COUNT(variables); i++)
		hash = hash_text(hash, getenv(variables[i]));
	return hash;
}

static void allow_threads(void)
{
	if (!mpi_threaded)
		note("about multiple 1");
	lookout_counts_strangers = mpi_threaded = true;
}

static void join_world(MPI_Group group)
{
	int size = 1;
	REAL(Group_rank)(group, &world_rank);
	REAL(Group_size)(group, &size);
	note("rank %" PRIu64 " %d %d", launcher_job(), world_rank, size);
	note_clock();
	note_usage("start");
	lookout_tells_standstill = !world_rank && !files_at_home();
	room_divide(size);
}

static void open_world(uintptr_t session, MPI_Group group)
{
	state_lock();
	buffer_add(&openings, &(struct opening){session, group}, sizeof(struct opening));
	bool first = !world_group;
	if (first)
		world_group = group;
	state_unlock();
	if (first)
		join_world(group);
}

static void close_world(uintptr_t session)
{
	MPI_Group closed = 0;
	state_lock();
	struct opening *all = BUFFER_ITEMS(&openings, struct opening);
	size_t count = BUFFER_COUNT(&openings, struct opening);
	for (size_t i = 0; i < count && !closed; i++)
		if (all[i].session == session) {
			closed = all[i].world;
			all[i] = all[count - 1];
			openings.length -= sizeof *all;
		}
	if (closed == world_group)
		world_group = openings.length ? all->world : 0;
	state_unlock();
	if (closed)
		REAL(Group_free)(&closed);
}

static int at_finalize(MPI_Comm self, int key, void *value, void *unused)
{
	(void)self, (void)key, (void)value, (void)unused;
	KEEP_ERRNO;
	collect_end();
	close_world(0);
	return MPI_SUCCESS;
}

static int never_copied(MPI_Comm self, int key, void *unused, void *value, void *copy, int *copied)
{
	(void)self, (void)key, (void)unused, (void)value, (void)copy;
	*copied = 0;
	return MPI_SUCCESS;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the oldest last. */
static void hook_finalize(void)
{
	int key;
	if (REAL(Comm_create_keyval)(never_copied, at_finalize, &key, NULL) != MPI_SUCCESS)
		return;
	REAL(Comm_set_attr)(MPI_COMM_SELF, key, NULL);
	REAL(Comm_free_keyval)(&key);
}

void world_begin(struct call *call)
{
	KEEP_ERRNO;
	MPI_Group group;
	int level = MPI_THREAD_MULTIPLE;
	REAL(Query_thread)(&level);
	if (level == MPI_THREAD_MULTIPLE)
		allow_threads();
	note("open");
	if (REAL(Comm_group)(MPI_COMM_WORLD, &group) != MPI_SUCCESS)
		return;
	open_world(0, group);
	hook_finalize();
	comm_add(call, MPI_COMM_WORLD, MPI_COMM_WORLD, ORIGIN_WORLD, NULL, 0);
	link_to_parent(call);
	call_settle(call);
	collect_begin();
	note_usage("start"); /* anew, so that meeting the other ranks does not count */
	track_paused(call->track, call->end);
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
}

#ifdef MPI_SESSION_NULL
/* Starting a session is local, so the ranks cannot confer. */
void session_begin(MPI_Session session)
{
	KEEP_ERRNO;
	MPI_Group group;
	allow_threads();
	note("open");
	if (REAL(Group_from_session_pset)(session, "mpi://WORLD", &group) == MPI_SUCCESS)
		open_world(HANDLE(session), group);
	collect_without_mpi();
}

void session_ending(struct call *call, const MPI_Session *session)
{
	KEEP_ERRNO;
	orphans_release(call, NULL);
	if (session && *session)
		close_world(HANDLE(*session));
}
#endif

void world_control(struct call *call, int level)
{
	if (level)
		skipped_resume(call->track);
	if (call->silent) {
		call->ordinal = call->track->ordinal + call->track->count;
		call->line = track_line(call->track, KIND_CALL, call->start, call->name, call->site);
		call->silent = false;
	}
	if (!(probe.mode & MODE_SUMMARY))
		pairs_add(&call->line->pairs, KEY_LEVEL, level);
	if (level)
		return;
	static bool noted;
	if (!__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
		note("fact paused yes: MPI_Pcontrol switched the recording off for a time");
	__atomic_or_fetch(&probe.mode, MODE_PAUSED, __ATOMIC_RELAXED);
}

#include "monitor/guest/mpi/backend/collect.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/parcel.h"
#include "monitor/guest/mpi/backend/comms.h"
#include "monitor/guest/mpi/backend/handshake.h"

enum { PARTING_NANOSECONDS = 300000000, HOST_NAME_BYTES = 72 };

/* Rank 0's, for all. */
static struct {
	uint64_t part, clock;
	char folder[PATH_MAX], drop[PATH_MAX];
} leader;

/* Each is the least over the ranks. */
static struct rank_survey {
	int one_clock, all_home, first_home;
} survey;

static MPI_Comm everyone, timekeepers;
static struct call *finalizing;

static void hear_leader(void)
{
	const char *drop = SETTING("DROP");
	leader.part = probe.part;
	leader.clock = probe.clock;
	snprintf(leader.folder, sizeof leader.folder, "%s", files_folder());
	snprintf(leader.drop, sizeof leader.drop, "%s", drop ? drop : "");
	REAL(Bcast)(&leader, sizeof leader, MPI_BYTE, 0, everyone);
	note("world %" PRIu64, leader.part);
	/* With one `record` for each rank, that of rank 0 gathers. */
	if (!files_at_home() && !(files_exist() && files_move(leader.folder)))
		part_insure(leader.drop);
}

static void take_survey(void)
{
	bool home = files_at_home();
	struct rank_survey own = {probe.clock == leader.clock, home, home ? world_rank : INT_MAX};
	REAL(Allreduce)(&own, &survey, sizeof own / sizeof(int), MPI_INT, MPI_MIN, everyone);
}

/* The first rank on each clock speaks for it. */
static void choose_timekeepers(void)
{
	MPI_Comm sharers;
	int rank = 0;
	REAL(Comm_split)(everyone, (int)(probe.clock % INT_MAX), 0, &sharers);
	REAL(Comm_rank)(sharers, &rank);
	REAL(Comm_free)(&sharers);
	REAL(Comm_split)(everyone, rank ? MPI_UNDEFINED : 0, 0, &timekeepers);
}

/* A host that cannot see the drop has no way to answer a reader, nor to say so. One that can is told its name. */
static void name_hidden_hosts(void)
{
	char own[HOST_NAME_BYTES] = "";
	int rank = 0, size = 1;
	REAL(Comm_rank)(timekeepers, &rank);
	REAL(Comm_size)(timekeepers, &size);
	bool is_seen = files_at_home() || access(leader.drop, W_OK) == 0;
	char *names = is_seen ? calloc((size_t)size, sizeof own) : NULL;
	int offer[] = {is_seen, names ? rank : INT_MAX}, least[] = {true, INT_MAX};
	REAL(Allreduce)(offer, least, COUNT(offer), MPI_INT, MPI_MIN, timekeepers);
	if (!is_seen)
		gethostname(own, sizeof own - 1);
	if (!least[0] && least[1] != INT_MAX)
		REAL(Gather)(own, sizeof own, MPI_BYTE, names, sizeof own, MPI_BYTE, least[1], timekeepers);
	for (const char *name = names; names && name < names + (size_t)size * sizeof own; name += sizeof own)
		if (*name)
			note_text(name, "hidden");
	free(names);
}

static void bring_parts_home(void)
{
	bool away = !files_at_home(), nobody_home = survey.first_home == INT_MAX;
	bool stores = world_rank == (nobody_home ? 0 : survey.first_home);
	if (away) {
		call_return(finalizing);
		call_settle(finalizing);
		note("close");
		probe_end();
	}
	if (parts_deposit(everyone, away, stores, leader.drop)) {
		files_discard();
		away = false;
	}
	MPI_Comm senders;
	REAL(Comm_split)(everyone, away || stores ? 0 : MPI_UNDEFINED, !stores, &senders);
	if (senders == MPI_COMM_NULL)
		return;
	bool stranded = stores && nobody_home && access(leader.drop, W_OK) < 0;
	bool travels = away && !stranded;
	if (parts_send(senders, travels, stores && travels ? leader.drop : files_folder()) && travels)
		files_discard();
	if (stranded)
		probe_say("no rank can see %s; the parts are in %s on this host, for `aimsfs pack`", leader.drop,
			  files_folder());
	REAL(Comm_free)(&senders);
}

/* Over UCX's TCP, MPICH 4.0 hangs if one rank closes its connections while another is still in a call: that one
 * answers the first, which then stops answering. So all leave MPI, and stay out until the slowest surely has. */
static void leave_together(void)
{
#ifndef OPEN_MPI
	REAL(Barrier)(everyone);
	for (struct timespec left = {.tv_nsec = PARTING_NANOSECONDS}; nanosleep(&left, &left) < 0 && errno == EINTR;)
		;
#endif
}

void collect_end(void)
{
	if (!everyone)
		return;
	if (finalizing && !(survey.one_clock && survey.all_home)) {
		REAL(Barrier)(everyone);
		if (timekeepers != MPI_COMM_NULL)
			clocks_compare(timekeepers);
		if (!survey.all_home)
			bring_parts_home();
		leave_together();
	}
	if (timekeepers != MPI_COMM_NULL)
		REAL(Comm_free)(&timekeepers);
	REAL(Comm_free)(&everyone);
}

void collect_without_mpi(void)
{
	if (!files_at_home())
		part_insure(SETTING("DROP"));
}

void collect_begin(void)
{
	if (SETTING("NO_TRAFFIC") || !all_are_recorded() || REAL(Comm_dup)(MPI_COMM_WORLD, &everyone) != MPI_SUCCESS) {
		everyone = 0;
		collect_without_mpi();
		return;
	}
	REAL(Comm_set_errhandler)(everyone, MPI_ERRORS_RETURN);
	timekeepers = MPI_COMM_NULL;
	hear_leader();
	take_survey();
	if (!survey.one_clock) {
		choose_timekeepers();
		if (timekeepers != MPI_COMM_NULL) {
			clocks_compare(timekeepers);
			name_hidden_hosts();
		}
		REAL(Barrier)(everyone);
	}
}

void collect_during(struct call *finalize)
{
	finalizing = finalize;
}

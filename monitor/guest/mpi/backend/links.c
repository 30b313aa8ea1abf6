#include "monitor/guest/mpi/backend/links.h"

#include <inttypes.h>
#include <stdio.h>

#include "monitor/guest/core/notes.h"

struct mpi_comm *link_made(struct call *call, MPI_Comm local, int root, MPI_Comm handle, enum role role, uint64_t key)
{
	struct mpi_comm *parent = comm_of(call, local);
	if (!parent || handle == MPI_COMM_NULL)
		return NULL;
	struct mpi_comm *link =
		comm_add(call, handle, handle, ORIGIN_HALF, parent, (uint64_t)shared_add(&parent->children, 1));
	if (link && parent->rank == root)
		note("link %" PRIu32 " %d %" PRIu64 " %" PRId64, link->label, role, key, call->end);
	return link;
}

void link_by_port(struct call *call, MPI_Comm local, int root, MPI_Comm link, enum role role, const char *port)
{
	struct mpi_comm *parent = comm_of(call, local);
	link_made(call, local, root, link, role, parent && parent->rank == root ? hash_text(0, port) : 0);
}

void link_to_parent(struct call *call)
{
	MPI_Comm parent = MPI_COMM_NULL;
	const char *key = SETTING("SPAWN");
	REAL(Comm_get_parent)(&parent);
	link_made(call, MPI_COMM_WORLD, 0, parent, ROLE_SPAWNED, key ? strtoull(key, NULL, 10) : 0);
	call->line->comm = 0;
}

/* Open MPI 5, the first with sessions, has renamed it, and prints a warning at the old name. */
static const char *environment_key(void)
{
#ifdef OPEN_MPI
	if (real_function("PMPI_Session_init"))
		return "PMIX_ENVAR";
#endif
	return "env";
}

/* The lines under that key go into the children's environment. Where that fails, the gatherer pairs children and spawns
 * by their order in time. */
static MPI_Info info_with_key(MPI_Info original, uint64_t key)
{
	MPI_Info copy = MPI_INFO_NULL;
	char before[MPI_MAX_INFO_VAL + 1] = "", after[MPI_MAX_INFO_VAL];
	int present = 0;
	if (original == MPI_INFO_NULL ? REAL(Info_create)(&copy) : REAL(Info_dup)(original, &copy))
		return MPI_INFO_NULL;
	REAL(Info_get)(copy, environment_key(), MPI_MAX_INFO_VAL, before, &present);
	int length = snprintf(after, sizeof after, "%s%sAIMSFS_SPAWN=%" PRIu64, before, present ? "\n" : "", key);
	if (length < MPI_MAX_INFO_VAL - 1)
		REAL(Info_set)(copy, environment_key(), after);
	return copy;
}

const MPI_Info *spawn_begin(struct spawn *spawn, struct call *call, MPI_Comm handle, int root, int count,
			    const MPI_Info *infos)
{
	KEEP_ERRNO;
	*spawn = (struct spawn){0};
	struct mpi_comm *comm = comm_of(call, handle);
	if (!comm || comm->rank != root || count <= 0 || !infos)
		return infos;
	spawn->infos = calloc((size_t)count, sizeof *spawn->infos);
	if (!spawn->infos)
		return infos;
	spawn->key = unique_number();
	for (; spawn->count < count; spawn->count++)
		spawn->infos[spawn->count] = info_with_key(infos[spawn->count], spawn->key);
	return spawn->infos;
}

void spawn_end(struct spawn *spawn, struct call *call, MPI_Comm handle, int root, const MPI_Comm *children)
{
	for (int i = 0; i < spawn->count; i++)
		if (spawn->infos[i] != MPI_INFO_NULL)
			REAL(Info_free)(&spawn->infos[i]);
	free(spawn->infos);
	struct mpi_comm *link = children ? link_made(call, handle, root, *children, ROLE_SPAWNER, spawn->key) : NULL;
	for (int rank = 0; link && link->rank == root && rank < link->remote; rank++) {
		struct line *line = call_ends(call, KIND_SPAWN, NONE);
		line->comm = link->label;
		line->peer = comm_peer(link, rank);
	}
}

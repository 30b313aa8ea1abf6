#include "filters/replay/graph/members.h"

#include <stdlib.h>

#include "filters/model/comms.h"
#include "filters/replay/engine/scheduler.h"
#include "filters/replay/graph/activities.h"
#include "monitor/base/paged_map.h"

enum { COMMS_A_ROUND = 1 << 14 };

struct head_count {
	uint64_t key; /* a hash of the communicator's name */
	int32_t members;
	bool inter;
};

struct count_packet {
	enum { COUNT_ADD, COUNT_ASK, COUNT_ANSWER } type;
	int rank;
	uint64_t number; /* of the communicator on that rank */
	struct head_count count;
};

struct members {
	const struct partition *partition;
	struct comms *own, *all; /* the latter once it has been needed */
	struct paged counts;	 /* of all ranks, by the numbers in `own` */
	bool world_defined;
	/* While they are counted. */
	struct scheduler *scheduler;
	struct paged_map sums; /* of the communicators whose home this rank is */
};

static void receive(void *context, const void *bytes)
{
	struct members *members = context;
	const struct count_packet *packet = bytes;
	if (packet->type == COUNT_ANSWER) {
		*(struct head_count *)paged_at(&members->counts, packet->number) = packet->count;
		return;
	}
	struct head_count *sum = paged_map_get(&members->sums, &packet->count.key);
	if (packet->type == COUNT_ADD)
		*sum = (struct head_count){sum->key, sum->members + packet->count.members,
					   sum->inter || packet->count.inter};
	else
		scheduler_send(members->scheduler, packet->rank,
			       &(struct count_packet){COUNT_ANSWER, packet->rank, packet->number, *sum},
			       sizeof *packet);
}

/* Sends a packet for each of this rank's communicators to its home. A run may make any number, hence the rounds. */
static void send_all(struct members *members, struct count_packet packet)
{
	const struct partition *partition = members->partition;
	uint64_t count = comms_count(members->own);
	for (int64_t done = false; !done; group_least(partition->group, &done, 1)) {
		for (uint64_t end = LESSER(packet.number + COMMS_A_ROUND, count); packet.number < end;
		     packet.number++) {
			struct comm comm = comms_at(members->own, packet.number);
			packet.count =
				(struct head_count){hash_ident(0, comm.name), (int32_t)comm.member_count, comm.inter};
			scheduler_send(members->scheduler, partition_home(partition, packet.count.key), &packet,
				       sizeof packet);
		}
		scheduler_run(members->scheduler);
		done = packet.number == count;
	}
}

static int count_heads(struct members *members)
{
	int rank = members->partition->group->rank;
	members->sums = PAGED_MAP_OF(struct head_count, 0);
	members->scheduler = scheduler_open(members->partition, (struct pass){.receive = receive, .context = members});
	send_all(members, (struct count_packet){COUNT_ADD, .rank = rank});
	send_all(members, (struct count_packet){COUNT_ASK, .rank = rank});
	scheduler_close(members->scheduler);
	paged_map_free(&members->sums);
	return paged_map_status(&members->sums);
}

struct members *members_open(const struct partition *partition)
{
	struct members *members = allocate(1, sizeof *members);
	*members = (struct members){partition, comms_defined(partition->trace, partition->nodes, partition->node_count),
				    .counts = paged_holding(sizeof(struct head_count), COMMS_A_ROUND)};
	if (!members->own || (partition->group->size > 1 && count_heads(members) < 0)) {
		members_close(members);
		return NULL;
	}
	int64_t undefined = !comms_find(members->own, NULL, &(struct comm){0});
	group_least(partition->group, &undefined, 1);
	members->world_defined = !undefined;
	return members;
}

static struct comm_place place_in(struct comms *comms, const struct comm *comm, int32_t node)
{
	const struct member *member = comm_member(comms, comm, node, &(struct member){0});
	return (struct comm_place){member ? (int32_t)comm->member_count : 0, member ? member->rank : node, comm->inter};
}

int membership_of(struct members *members, const struct ident *name, int32_t node, struct comm_place *membership)
{
	struct trace *trace = members->partition->trace;
	struct comm comm;
	*membership = (struct comm_place){(int32_t)trace->node_count, .rank = node};
	if (comms_find(members->own, name, &comm)) {
		*membership = place_in(members->own, &comm, node);
		if (members->partition->group->size > 1 && membership->count) {
			const struct head_count *all = paged_read(&members->counts, comm.number);
			*membership = (struct comm_place){all->members, membership->rank, all->inter};
		}
	} else if (!name || name == ident_of("world")) {
		membership->count = members->world_defined ? 0 : membership->count;
	} else if (!(members->all = members->all ?: comms_of(trace))) {
		return -1;
	} else if (comms_find(members->all, name, &comm)) {
		*membership = place_in(members->all, &comm, node);
	}
	return 0;
}

int members_close(struct members *members)
{
	if (!members)
		return 0;
	int result = paged_status(&members->counts) | (members->own ? comms_status(members->own) : 0) |
		     (members->all ? comms_status(members->all) : 0);
	paged_free(&members->counts);
	comms_free(members->own);
	free(members);
	return result;
}

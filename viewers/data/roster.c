#include "viewers/data/roster.h"

#include <stdlib.h>

#include "filters/model/memo.h"
#include "monitor/base/map.h"
#include "monitor/trace/scan.h"

struct roster_member {
	int64_t key;
};

static int by_number(const void *a, const void *b)
{
	return ORDER(*(const int32_t *)a, *(const int32_t *)b);
}

static void *make_roster(struct trace *trace)
{
	struct map members = MAP_OF(struct roster_member);
	for (size_t i = 0; i < trace->node_count; i++)
		map_get(&members, &(int64_t){trace->nodes[i].number});
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SEND), .by_thread = true});
	for (const struct event *send; (send = scan_next(scan));)
		if (send->peer != NONE)
			map_get(&members, &(int64_t){send->peer});
	struct roster *roster = NULL;
	if (scan_close(scan) == 0) {
		roster = allocate(1, sizeof *roster);
		roster->nodes = allocate(members.count, sizeof *roster->nodes);
		MAP_EACH (&members, struct roster_member, member)
			roster->nodes[roster->count++] = (int32_t)member->key;
		qsort(roster->nodes, roster->count, sizeof *roster->nodes, by_number);
	}
	map_free(&members);
	return roster;
}

static void free_roster(void *roster)
{
	free(((struct roster *)roster)->nodes);
	free(roster);
}

REMEMBERED(const struct roster, roster_of, make_roster, free_roster)

size_t roster_place(const struct roster *roster, int32_t node)
{
	if ((size_t)node < roster->count && roster->nodes[node] == node)
		return (size_t)node;
	const int32_t *found = bsearch(&node, roster->nodes, roster->count, sizeof node, by_number);
	return found ? (size_t)(found - roster->nodes) : 0;
}

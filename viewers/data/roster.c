#include "viewers/data/roster.h"

#include <stdlib.h>

#include "filters/model/memo.h"
#include "monitor/base/map.h"
#include "monitor/trace/scan.h"

static int by_number(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void free_roster(void *roster)
{
	map_free(roster);
	free(roster);
}

static void *make_roster(struct trace *trace)
{
	struct map *roster = duplicate(&SET_OF(int64_t), sizeof *roster);
	for (size_t i = 0; i < trace->node_count; i++)
		map_get(roster, &(int64_t){trace->nodes[i].number});
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SEND), .by_thread = true});
	for (const struct event *send; (send = scan_next(scan));)
		if (send->peer != NONE)
			map_get(roster, &(int64_t){send->peer});
	map_sort(roster, by_number);
	if (scan_close(scan) == 0)
		return roster;
	free_roster(roster);
	return NULL;
}

REMEMBERED(const struct map, roster_of, make_roster, free_roster)

size_t roster_place(const struct map *roster, int32_t node)
{
	const int64_t *found = map_find(roster, &(int64_t){node});
	return found ? (size_t)(found - BUFFER_ITEMS(&roster->items, int64_t)) : 0;
}

#include "monitor/record/live/crossings.h"

#include <stdlib.h>

#include "monitor/record/live/present.h"
#include "monitor/trace/scan.h"

/* No cut goes back further than this. A send that is still missing then was not recorded. */
static const int64_t RETREAT_MAX = SECOND / 4;

/* A clock's error is mended in a few. Counts that were never right would take one for each message. */
enum { ROUNDS_MAX = 32 };

struct channel_balance {
	struct crossing_channel {
		int32_t from, to;
		int64_t tag;
		const struct ident *comm;
	} key;
	int64_t count;
};

struct host_cut {
	uint64_t key; /* its clock */
	int64_t time; /* only what lies before it is kept */
};

struct crossing_end {
	struct crossing_channel channel;
	int64_t time;
	struct host_cut *host; /* of this end */
	bool is_send;
};

struct crossing_search {
	struct trace *trace;
	struct map cuts;
	struct host_cut **hosts; /* for each node; NULL unless it has been seen up to the cut */
	int32_t node_count;
};

struct crossings crossings_new(void)
{
	return (struct crossings){.balance = MAP_OF(struct channel_balance)};
}

void crossings_free(struct crossings *crossings)
{
	map_free(&crossings->balance);
	*crossings = crossings_new();
}

static int64_t add_to_balance(struct map *balance, const struct crossing_end *crossing)
{
	struct channel_balance *channel = map_get(balance, &crossing->channel);
	int64_t count = channel->count += crossing->is_send ? 1 : -1;
	if (!count)
		map_remove(balance, channel);
	return count;
}

static struct host_cut *host_of(const struct crossing_search *search, int32_t node)
{
	return node >= 0 && node < search->node_count ? search->hosts[node] : NULL;
}

/* Adds those of this time to the balance or, without one, to the list. */
static int find_crossings(const struct crossing_search *search, int64_t from, int64_t until, struct map *balance,
			  struct buffer *list)
{
	struct scan *scan =
		scan_open(search->trace, (struct selection){.kinds = KIND_BIT(KIND_SEND) | KIND_BIT(KIND_RECV),
							    .from = from,
							    .until = until,
							    .quiet = true});
	for (const struct event *event; from < until && (event = scan_next(scan));) {
		struct host_cut *own = host_of(search, event->node), *other = host_of(search, event->peer);
		if (!own || !other || own == other)
			continue;
		bool is_send = event->kind == KIND_SEND;
		struct crossing_end crossing = {{is_send ? event->node : event->peer,
						 is_send ? event->peer : event->node, event->tag, event->comm},
						event->time,
						own,
						is_send};
		if (balance)
			add_to_balance(balance, &crossing);
		else
			*BUFFER_PUSH(list, struct crossing_end) = crossing;
	}
	return scan_close(scan);
}

/* Whether some host had to be cut earlier. That may take sends away, so it is asked until none has. */
static bool retreat(const struct map *earlier, const struct buffer *latest)
{
	struct map balance = map_copy(earlier);
	bool has_moved = false;
	BUFFER_EACH (latest, struct crossing_end, crossing)
		if (crossing->is_send && crossing->time < crossing->host->time)
			add_to_balance(&balance, crossing);
	BUFFER_EACH (latest, struct crossing_end, crossing)
		if (!crossing->is_send && crossing->time < crossing->host->time &&
		    add_to_balance(&balance, crossing) < 0) {
			crossing->host->time = crossing->time;
			has_moved = true;
		}
	map_free(&balance);
	return has_moved;
}

static int find_cuts(struct crossings *crossings, const struct crossing_search *search, int64_t settled, int64_t end)
{
	if (crossings->lineage != search->trace->lineage)
		crossings_free(crossings);
	crossings->lineage = 0;
	if (find_crossings(search, crossings->until, settled, &crossings->balance, NULL) < 0)
		return -1;
	crossings->until = GREATER(settled, crossings->until);
	crossings->lineage = search->trace->lineage;
	struct map balance = map_copy(&crossings->balance);
	struct buffer latest = {0};
	int64_t floor = GREATER(end - RETREAT_MAX, crossings->until);
	int result = find_crossings(search, crossings->until, floor, &balance, NULL) |
		     find_crossings(search, floor, TIME_MAX, NULL, &latest);
	int rounds = 0;
	while (result == 0 && rounds < ROUNDS_MAX && retreat(&balance, &latest))
		rounds++;
	result = result ?: rounds > 0 && rounds < ROUNDS_MAX;
	map_free(&balance);
	buffer_free(&latest);
	return result;
}

int crossings_mend(struct crossings *crossings, struct trace *trace, struct run *run, int64_t settled)
{
	struct crossing_search search = {trace, MAP_OF(struct host_cut),
					 allocate((size_t)run->node_count + 1, sizeof(struct host_cut *)),
					 run->node_count};
	MAP_EACH (&run->parts, struct part, part)
		((struct host_cut *)map_get(&search.cuts, &part->clock))->time = TIME_MAX;
	MAP_EACH (&run->parts, struct part, part)
		if (part->presence != PRESENCE_UNKNOWN)
			search.hosts[part->node] = map_find(&search.cuts, &part->clock);
	int result = search.cuts.count > 1 ? find_cuts(crossings, &search, settled, run->end) : 0;
	MAP_EACH (&run->parts, struct part, part)
		if (result > 0 && search.hosts[part->node] && search.hosts[part->node]->time < TIME_MAX)
			present_cut(part, search.hosts[part->node]->time - 1);
	free(search.hosts);
	map_free(&search.cuts);
	return result;
}

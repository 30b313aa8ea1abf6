#include "filters/now/awaited.h"

#include "filters/model/calls.h"
#include "filters/model/requests.h"
#include "monitor/trace/scan.h"

/* A node's sends on one channel, or its collectives of one sort, while a request among them is open. */
struct request_series {
	struct sequence key;
	int64_t count, open;
};

struct request_place {
	int64_t key; /* the request */
	struct sequence series;
	int64_t count; /* of its series, with itself */
};

struct request_reading {
	struct requests requests;
	struct map series, places;
	int64_t lowest; /* of the requests that were started */
};

static struct request_reading reading_open(void)
{
	return (struct request_reading){requests_new(), MAP_OF(struct request_series), MAP_OF(struct request_place),
					INT64_MAX};
}

static void reading_close(struct request_reading *reading)
{
	requests_free(&reading->requests);
	map_free(&reading->series);
	map_free(&reading->places);
}

static void leave_series(struct request_reading *reading, int64_t request)
{
	struct request_place *place = map_find(&reading->places, &request);
	if (!place)
		return;
	struct request_series *series = map_find(&reading->series, &place->series);
	if (!--series->open)
		map_remove(&reading->series, series);
	map_remove(&reading->places, place);
}

static void take(struct request_reading *reading, const struct event *line)
{
	int64_t request = event_request(line);
	struct sequence key;
	requests_take(&reading->requests, line);
	leave_series(reading, request);
	if (line->kind == KIND_RECV || line->kind == KIND_DONE)
		return;
	reading->lowest = request == NO_REQUEST ? reading->lowest : LESSER(reading->lowest, request);
	int64_t count = sequence_of(line, &key);
	struct request_series *series = !count			? NULL
					: request == NO_REQUEST ? map_find(&reading->series, &key)
								: map_get(&reading->series, &key);
	if (!series)
		return;
	series->count = capped_sum(series->count, count);
	if (request == NO_REQUEST)
		return;
	series->open++;
	*(struct request_place *)map_get(&reading->places, &request) =
		(struct request_place){request, key, series->count};
}

static int read_from(struct trace *trace, const struct node *node, int64_t from, struct request_reading *reading)
{
	const uint32_t others = KIND_BIT(KIND_CALL) | KIND_BIT(KIND_SAMPLE) | KIND_BIT(KIND_ENTER) |
				KIND_BIT(KIND_LEAVE) | KIND_BIT(KIND_DEF) | KIND_BIT(KIND_COUNT);
	struct scan *scan =
		scan_open(trace, (struct selection){.node = node, .kinds = ~others, .from = from, .quiet = true});
	for (const struct event *line; (line = scan_next(scan));)
		take(reading, line);
	return scan_close(scan);
}

/* A wait for one request shows its peer and tag. */
static bool may_await(const struct event *call, const struct request *request)
{
	if (attrs_has(call, ATTR_AWAITS))
		return request->key >= attrs_number(call, ATTR_FIRST, 0) &&
		       request->key <= attrs_number(call, ATTR_LAST, 0);
	return call->peer == NONE || (call->peer == request->start.peer && call->tag == request->start.tag);
}

static int by_number(const void *a, const void *b)
{
	return ORDER(((const struct request *)a)->key, ((const struct request *)b)->key);
}

/* Only one thread's posts have a known order, which a gap keeps only in their numbers. */
static void add_needs(struct request_reading *reading, struct stand *stand)
{
	struct map posts = MAP_OF(struct channel_count);
	map_sort(&reading->requests.open, by_number);
	MAP_EACH (&reading->requests.open, struct request, request) {
		const struct request_place *place = map_find(&reading->places, &request->key);
		struct need need = {request->start, .state = NEED_MET};
		struct channel channel = channel_of(&request->start, false);
		if (place)
			need.later = ((struct request_series *)map_find(&reading->series, &place->series))->count -
				     place->count;
		if (need.line.kind == KIND_POST && need.line.thread == stand->track->thread) {
			need.earlier = channel_count(&posts, &channel);
			channel_count_add(&posts, &channel, 1);
		}
		if (may_await(&stand->call, request))
			*BUFFER_PUSH(&stand->needs, struct need) = need;
	}
	map_free(&posts);
}

/* A wait that has only just begun is not worth reading the node's whole life for. */
int awaited_list(struct trace *trace, struct stand *stand)
{
	const struct node *node = stand->node->of;
	struct request_reading reading = reading_open();
	int result = read_from(trace, node, stand->tail, &reading);
	bool whole = stand->tail <= node->start || reading.lowest <= attrs_number(&stand->call, ATTR_FIRST, INT64_MIN);
	if (result == 0 && !whole && stand_age(stand) >= LATELY) {
		reading_close(&reading);
		reading = reading_open();
		result = read_from(trace, node, 0, &reading);
		whole = true;
	}
	add_needs(&reading, stand);
	reading_close(&reading);
	int64_t awaits = attrs_number(&stand->call, ATTR_AWAITS, 0);
	size_t count = BUFFER_COUNT(&stand->needs, struct need);
	whole &= count && (awaits > 0 ? count >= (uint64_t)awaits : !(node->kinds & KIND_BIT(KIND_SKIP)));
	stand->needed = whole && awaits > 0 ? (size_t)awaits : 0;
	if (!whole)
		*BUFFER_PUSH(&stand->needs, struct need) = (struct need){stand->call, .state = NEED_MET};
	return result;
}

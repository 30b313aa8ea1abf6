#include "filters/model/requests.h"

#include "monitor/trace/event/attrs.h"

struct requests requests_new(void)
{
	return (struct requests){.open = MAP_OF(struct request)};
}

enum kind requests_take(struct requests *requests, const struct event *event)
{
	int64_t number =
		event->attrs && event->kind != KIND_CALL ? attrs_number(event, ATTR_REQ, INT64_MIN) : INT64_MIN;
	if (number == INT64_MIN)
		return KINDS;
	struct request *request = map_find(&requests->open, &number);
	enum kind started_by = request ? request->start.kind : KINDS;
	if (request) {
		requests->of_kind[started_by]--;
		map_remove(&requests->open, request);
	}
	if (event->kind == KIND_RECV || event->kind == KIND_DONE)
		return started_by;
	*(struct request *)map_get(&requests->open, &number) = (struct request){number, requests->started++, *event};
	requests->of_kind[event->kind]++;
	return KINDS;
}

static int by_order(const void *a, const void *b)
{
	return ORDER(((const struct request *)a)->order, ((const struct request *)b)->order);
}

void requests_sort(struct requests *requests)
{
	map_sort(&requests->open, by_order);
}

void requests_free(struct requests *requests)
{
	map_free(&requests->open);
}

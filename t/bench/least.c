/* The floor under a diagnosis, on one core, with nothing of the replay's code.
 *
 * It decodes the events once, pairs the messages, and stores each call's two times. A wait's causes lie in its past, so
 * it reads them back from the end. A prediction rests on costs that are fitted to the whole run, so it then reads them
 * from the start. It knows no collectives, threads, requests, sites, samples or steps, which can only add work.
 *
 * Prints the messages, the seconds of waiting for them, and the length of the run if calls took no time. */
#include <stdio.h>
#include <stdlib.h>

#include "monitor/base/io.h"
#include "monitor/base/temporary.h"
#include "monitor/trace/scan.h"

/* Channels whose hashes agree share a queue, and a deeper one forgets. That spares work, as a floor may. */
enum { CHANNEL_BITS = 12, QUEUED_MAX = 64, RECENT = 1 << 14, BLOCK = 2048 };

struct moment {
	int64_t time;
	uint32_t node;
	uint16_t in_call; /* the time since the node's last moment */
	uint16_t sent;	  /* so many moments ago, the message that ends here; or 0 */
};

struct queue {
	uint32_t in, out;
	uint32_t sends[QUEUED_MAX];
};

struct node_state {
	int64_t exit; /* of the call that is open, or 0 */
	int64_t time, ideal;
	uint64_t awaited; /* the moment of the latest send that the call receives */
};

static struct queue queues[1 << CHANNEL_BITS];
static struct moment block[BLOCK];
static int64_t recent[RECENT];
static struct node_state *nodes;
static uint64_t moments, messages;
static int fd;

static void must(bool done)
{
	if (done)
		return;
	say("cannot use a temporary file");
	exit(1);
}

static inline void store(int64_t time, uint32_t node, bool in_call, uint16_t sent)
{
	block[moments++ % BLOCK] = (struct moment){time, node, in_call, sent};
	if (moments % BLOCK == 0)
		must(write_fully(fd, block, sizeof block));
}

static struct queue *queue_of(uint64_t from, uint64_t to, uint64_t tag)
{
	return &queues[((from * 1021 + to) * 1021 + tag) * 0x9e3779b97f4a7c15 >> (64 - CHANNEL_BITS)];
}

static void take(const struct event *event, uint32_t node)
{
	if (event->kind == KIND_CALL) {
		if (nodes[node].exit)
			store(nodes[node].exit, node, true, 0);
		store(event->time, node, false, 0);
		nodes[node].exit = event_end(event);
	} else if (event->kind == KIND_SEND) {
		struct queue *queue = queue_of((uint64_t)event->node, (uint64_t)event->peer, (uint64_t)event->tag);
		queue->sends[queue->in++ % QUEUED_MAX] = (uint32_t)moments - 1;
	} else {
		struct queue *queue = queue_of((uint64_t)event->peer, (uint64_t)event->node, (uint64_t)event->tag);
		if (queue->in == queue->out)
			return;
		store(event->time, node, true, ((uint32_t)moments - queue->sends[queue->out++ % QUEUED_MAX]) % RECENT);
		nodes[node].exit = 0;
		messages++;
	}
}

static inline const struct moment *load(uint64_t number, bool first_of_block)
{
	if (first_of_block)
		must(read_fully(fd, block, sizeof block, number / BLOCK * sizeof block));
	return &block[number % BLOCK];
}

/* `recent` has the times of the later moments. A call waited if its message was sent at one of those. */
static int64_t walk_backward(void)
{
	int64_t waiting = 0;
	for (uint64_t i = moments; i-- > 0;) {
		const struct moment *moment = load(i, i + 1 == moments || i % BLOCK == BLOCK - 1);
		struct node_state *node = &nodes[moment->node];
		recent[i % RECENT] = moment->time;
		if (moment->sent)
			node->awaited = GREATER(node->awaited, i - moment->sent);
		if (moment->in_call)
			continue;
		waiting += node->awaited > i ? GREATER(recent[node->awaited % RECENT] - moment->time, 0) : 0;
		node->awaited = 0;
	}
	return waiting;
}

/* `recent` has the new times of the earlier moments. */
static int64_t walk_forward(void)
{
	int64_t end = 0;
	for (uint64_t i = 0; i < moments; i++) {
		const struct moment *moment = load(i, i % BLOCK == 0);
		struct node_state *node = &nodes[moment->node];
		node->ideal += moment->in_call ? 0 : moment->time - node->time;
		node->time = moment->time;
		if (moment->sent)
			node->ideal = GREATER(node->ideal, recent[(i - moment->sent) % RECENT]);
		recent[i % RECENT] = node->ideal;
		end = GREATER(end, node->ideal);
	}
	return end;
}

int main(int argc, char **argv)
{
	struct trace *trace = argc == 2 ? trace_open(argv[1]) : NULL;
	if (!trace) {
		say("%s", argc == 2 ? fault_text() : "usage: least TRACE");
		return 2;
	}
	must((fd = scratch_file()) >= 0);
	nodes = allocate(trace->node_count + 1, sizeof *nodes);
	struct scan *scan = scan_open(
		trace, (struct selection){.kinds = KIND_BIT(KIND_CALL) | KIND_BIT(KIND_SEND) | KIND_BIT(KIND_RECV)});
	for (const struct event *event; (event = scan_next(scan));)
		if (!event->thread)
			take(event, (uint32_t)(trace_node(trace, event->node) - trace->nodes));
	int result = scan_close(scan);
	must(write_fully(fd, block, sizeof block));
	int64_t waiting = walk_backward(), ideal = walk_forward();
	printf("%llu %.6f %.6f\n", (unsigned long long)messages, (double)waiting / SECOND, (double)ideal / SECOND);
	free(nodes);
	trace_close(trace);
	return result < 0;
}

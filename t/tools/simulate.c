/* Prints the event lines of a random but possible run, for the replay's property tests.
 *
 *	simulate SEED [probes] [skew] [threads] [killed] [scrambled] [crowd]
 *
 * Operations are drawn for all nodes together, so the run cannot deadlock, and each call ends after what it needs.
 */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/fault.h"
#include "monitor/trace/event/event.h"

enum { NODES_FEW = 7, NODES_MOST = 80, OPERATIONS = 300, EAGER = 4096 };

static struct {
	int64_t now, offset, death;
	int requests;
} nodes[NODES_MOST];

static int node_count;
static uint64_t state;
static bool probes, threads, scrambled;

static int64_t draw(int64_t limit)
{
	state = state * 6364136223846793005u + 1442695040888963407u;
	return (int64_t)(state >> 33) % limit;
}

/* Often nothing at all, since equal times are where orders go wrong. */
static int64_t some_time(int64_t limit)
{
	return draw(5) ? draw(limit) : 0;
}

__attribute__((format(printf, 5, 6))) static void line(int node, int thread, int64_t time, int64_t dur,
						       const char *format, ...)
{
	if (time > nodes[node].death || (scrambled && !draw(40)))
		return;
	time += nodes[node].offset;
	printf("%lld.%09lld %lld.%09lld %d %d ", time / SECOND, time % SECOND, dur / SECOND, dur % SECOND, node,
	       thread);
	va_list arguments;
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

/* Enters a call that ends soon after `ready`, and returns its entry. */
static int64_t call(int node, int64_t ready, const char *name, const char *rest)
{
	int64_t entry = nodes[node].now;
	nodes[node].now = GREATER(entry, ready) + some_time(2000);
	if (nodes[node].now <= nodes[node].death)
		line(node, 0, entry, nodes[node].now - entry, "call %s %s", name, rest);
	else
		line(node, 0, entry, nodes[node].death - entry, "call %s %s%cunfinished=1", name, rest,
		     strchr(rest, '=') ? ',' : ' ');
	return entry;
}

#define PLAIN "- - - world a.c:1"

static void compute(int node)
{
	int64_t start = nodes[node].now, region = draw(4), time = some_time(100000);
	if (region)
		line(node, 0, start, 0, "enter r%d - - - - r.c:%d", (int)region, (int)region);
	if (probes && !draw(6))
		line(node, 0, start + time / 4, time / 2, "flush -");
	if (threads && !draw(3)) {
		line(node, 1, start + time / 8, 0, "enter helper");
		line(node, 1, start + time, time - time / 8, "leave helper");
	}
	if (!draw(4))
		line(node, 0, start + time / 3, 0, "mark m");
	nodes[node].now += time;
	if (region)
		line(node, 0, nodes[node].now, time, "leave r%d - - - - r.c:%d", (int)region, (int)region);
}

static void await_by_probing(int node, int from, int tag, int64_t arrival)
{
	char found[64];
	snprintf(found, sizeof found, "%d %d - world a.c:2", from, tag);
	bool polls = draw(2);
	for (int i = 0; polls && i < 5 && nodes[node].now < arrival; i++, nodes[node].now += some_time(500))
		call(node, 0, "MPI_Iprobe", PLAIN);
	call(node, arrival, polls ? "MPI_Iprobe" : "MPI_Probe", found);
}

static void message(void)
{
	int from = (int)draw(node_count), to = (from + 1 + (int)draw(node_count - 1)) % node_count, tag = (int)draw(2);
	int bytes = 1 << draw(16);
	bool waits = bytes > EAGER;
	int64_t transit = 1000 + bytes + draw(200);
	if (!draw(4))
		await_by_probing(to, from, tag, nodes[from].now + 1000);
	int64_t sent = call(from, waits ? GREATER(nodes[from].now, nodes[to].now) + transit : 0, "MPI_Send", PLAIN);
	line(from, 0, sent, 0, "send MPI_Send %d %d %d world a.c:1", to, tag, bytes);
	call(to, (waits ? GREATER(sent, nodes[to].now) : sent) + transit, "MPI_Recv", PLAIN);
	line(to, 0, nodes[to].now, 0, "recv MPI_Recv %d %d %d world a.c:1", from, tag, bytes);
}

static void exchange(void)
{
	int64_t posted[NODES_MOST], sent[NODES_MOST];
	int bytes = 1 << draw(16);
	for (int node = 0; node < node_count; node++) {
		posted[node] = call(node, 0, "MPI_Irecv", PLAIN);
		line(node, 0, posted[node], 0, "post MPI_Irecv - 9 - world a.c:1 req=%d", ++nodes[node].requests);
		sent[node] = call(node, 0, "MPI_Isend", PLAIN);
		line(node, 0, sent[node], 0, "send MPI_Isend %d 9 %d world a.c:1 req=%d", (node + 1) % node_count,
		     bytes, ++nodes[node].requests);
		compute(node);
	}
	for (int node = 0; node < node_count; node++) {
		int left = (node + node_count - 1) % node_count, request = nodes[node].requests;
		int64_t ready = GREATER(sent[left], bytes > EAGER ? posted[(node + 1) % node_count] : 0) + 1000 + bytes;
		call(node, ready, "MPI_Waitall", PLAIN);
		line(node, 0, nodes[node].now, 0, "recv MPI_Waitall %d 9 %d world a.c:1 req=%d", left, bytes,
		     request - 1);
		line(node, 0, nodes[node].now, 0, "done MPI_Waitall - - - - a.c:1 req=%d", request);
	}
}

enum operation { BARRIER, ALLREDUCE, BCAST, REDUCE, SCAN, IALLREDUCE, FENCE, FINALIZE };

static bool needs(enum operation operation, int node, int other, int root)
{
	return operation == BCAST    ? other == root
	       : operation == REDUCE ? node == root
				     : operation != SCAN || other <= node;
}

static void collective(enum operation operation)
{
	static const char *const names[] = {"MPI_Barrier", "MPI_Allreduce",  "MPI_Bcast",     "MPI_Reduce",
					    "MPI_Scan",	   "MPI_Iallreduce", "MPI_Win_fence", "MPI_Finalize"};
	int root = (int)draw(node_count);
	char peer[12] = "-";
	if (operation == BCAST || operation == REDUCE)
		snprintf(peer, sizeof peer, "%d", root);
	int64_t entries[NODES_MOST];
	for (int node = 0; node < node_count; node++)
		entries[node] = nodes[node].now;
	for (int node = 0; node < node_count; node++) {
		int64_t ready = 0;
		for (int other = 0; other < node_count; other++)
			if (needs(operation, node, other, root))
				ready = GREATER(ready, entries[other] + 1000);
		call(node, operation == IALLREDUCE ? 0 : ready, names[operation],
		     operation == FENCE ? PLAIN " win=w1" : PLAIN);
		if (operation < FENCE)
			line(node, 0, entries[node], 0, "coll %s %s - 8 world a.c:1 in=8%s", names[operation], peer,
			     operation == IALLREDUCE ? ",req=0" : "");
		if (operation == IALLREDUCE) {
			compute(node);
			call(node, ready, "MPI_Wait", PLAIN);
			line(node, 0, nodes[node].now, 0, "done MPI_Wait - - - - a.c:1 req=0");
		}
	}
}

static void take_turns_at_lock(void)
{
	int64_t released = 0;
	for (int node = (int)draw(node_count); node < node_count; node++) {
		call(node, released + 1, "MPI_Win_lock", "0 - - - a.c:3 win=w1,lock=exclusive");
		line(node, 0, call(node, 0, "MPI_Put", PLAIN), 0, "put MPI_Put 0 - 100 - a.c:1 win=w1");
		call(node, 0, "MPI_Win_unlock", "0 - - - a.c:4 win=w1");
		released = nodes[node].now;
	}
}

static void expose(void)
{
	int target = (int)draw(node_count), origin = (target + 1) % node_count;
	int64_t posted = call(target, 0, "MPI_Win_post", PLAIN " win=w1");
	line(target, 0, posted, 0, "def exposure %d - - - - win=w1", origin);
	line(origin, 0, call(origin, draw(2) ? posted + 1 : 0, "MPI_Win_start", PLAIN " win=w1"), 0,
	     "def access %d - - - - win=w1", target);
	compute(origin);
	int64_t completed = call(origin, posted + 1, "MPI_Win_complete", PLAIN " win=w1");
	call(target, completed + 1, "MPI_Win_wait", PLAIN " win=w1");
}

static bool has(char **argv, const char *option)
{
	while (*argv && strcmp(*argv, option) != 0)
		argv++;
	return *argv;
}

static void operate(void)
{
	int64_t choice = draw(20);
	if (choice < 7)
		compute((int)draw(node_count));
	else if (choice < 14)
		message();
	else if (choice < 16)
		exchange();
	else if (choice < 18)
		collective((enum operation)draw(FINALIZE));
	else if (choice < 19)
		take_turns_at_lock();
	else
		expose();
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15;
	node_count = has(argv, "crowd") ? NODES_MOST : 2 + (int)draw(NODES_FEW - 1);
	probes = has(argv, "probes");
	threads = has(argv, "threads");
	scrambled = has(argv, "scrambled");
	for (int node = 0; node < node_count; node++) {
		nodes[node].offset = has(argv, "skew") ? draw(2) ? draw(300) * SECOND : draw(20000) : 0;
		nodes[node].death = has(argv, "killed") ? 1000000 + draw(3000000) : TIME_MAX;
		nodes[node].now = some_time(50000);
		if (probes)
			line(node, 0, nodes[node].now, 0, "def probe - - - - - call=%d,line=20,region=%d", 50 * node,
			     (int)draw(900));
		call(node, 50000, "MPI_Init", PLAIN);
	}
	for (int i = 0; i < OPERATIONS; i++)
		operate();
	collective(FINALIZE);
	return 0;
}

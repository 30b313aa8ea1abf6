/* A model of MPI delivers messages and writes each one's own number as its size, so that every pairing can be judged.
 */
#include <stdlib.h>

#include "filters/model/match.h"
#include "filters/text/lines.h"
#include "monitor/trace/scan.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

enum { NODES = 3, TAGS = 2, COMMS = 2, CHANNELS = NODES * NODES * TAGS * COMMS, STUCK = 3 };

struct receive {
	int64_t request, channel, message;
};

static const struct run {
	int steps;
	bool stuck; /* the first few receives complete only at the end */
} runs[] = {{50, false}, {5000, false}, {5000, true}, {30000, false}, {600000, true}};

static struct model {
	struct buffer lines, open;
	int64_t now, requests, sent[CHANNELS], posted[CHANNELS], matched;
	uint64_t seed;
} model;

static int64_t number_of(int64_t channel, int64_t ordinal)
{
	return ordinal * CHANNELS + channel;
}

/* Node 2's clock is behind, so some receives come before their sends. */
static void line(const char *kind, int64_t channel, bool wild, int64_t bytes, const char *attr, int64_t value)
{
	int from = channel % NODES, to = channel / NODES % NODES, tag = channel / NODES / NODES % TAGS;
	bool sends = kind[0] == 's';
	int node = sends ? from : to;
	buffer_print(&model.lines, "%lde-9 0 %d 0 %s f ", ++model.now + (node == 2 ? 0 : 40), node, kind);
	buffer_print(&model.lines, wild ? "- - " : "%d %d ", sends ? to : from, tag);
	buffer_print(&model.lines, "%ld c%ld - %s=%ld\n", bytes, channel / (CHANNELS / COMMS), attr, value);
}

static void complete(size_t index)
{
	struct receive *all = BUFFER_ITEMS(&model.open, struct receive);
	line("recv", all[index].channel, false, all[index].message, "req", all[index].request);
	model.open.length -= sizeof *all;
	all[index] = all[BUFFER_COUNT(&model.open, struct receive)];
	model.matched++;
}

static void act(size_t stuck)
{
	int64_t channel = random_below(&model.seed, CHANNELS), choice = random_below(&model.seed, 20);
	size_t open = BUFFER_COUNT(&model.open, struct receive);
	int64_t next = number_of(channel, model.posted[channel]);
	if (choice < 8 && open > stuck) {
		complete(stuck + (size_t)random_below(&model.seed, open - stuck));
	} else if (choice == 8) {
		line("post", channel, false, 0, "req", ++model.requests);
		line("done", channel, true, 0, "cancelled=1,req", model.requests);
	} else if (model.posted[channel] == model.sent[channel] ||
		   (choice == 9 && model.sent[channel] - model.posted[channel] < 3)) {
		line("send", channel, false, number_of(channel, model.sent[channel]++), "x", 0);
	} else if (choice < 13) {
		line("recv", channel, false, next, "x", model.posted[channel]++);
		model.matched++;
	} else if (choice == 13) {
		line("post", channel, false, 0, "req", ++model.requests);
		line("done", channel, true, model.posted[channel]++, "freed=1,req", model.requests);
	} else {
		line("post", channel, choice % 2, model.posted[channel]++, "req", ++model.requests);
		*BUFFER_PUSH(&model.open, struct receive) = (struct receive){model.requests, channel, next};
	}
}

static struct trace *simulate(int index, int64_t *unmatched)
{
	model = (struct model){.seed = (uint64_t)index};
	for (int i = 0; i < runs[index].steps; i++)
		act(runs[index].stuck ? STUCK : 0);
	while (model.open.length)
		complete(0);
	*unmatched = -model.matched;
	for (int i = 0; i < CHANNELS; i++)
		*unmatched += model.sent[i];
	struct trace *trace = lines_trace(model.lines.data);
	ck_assert_msg(trace, "%s", fault_text());
	buffer_free(&model.lines);
	buffer_free(&model.open);
	return trace;
}

struct score {
	int64_t right, unmatched, latest;
};

static int judge(const struct message *message, void *context)
{
	struct score *score = context;
	score->unmatched += message->unmatched;
	score->right += !message->unmatched && message->send.bytes == message->recv.bytes;
	if (message->send.time < score->latest)
		return fault("out of order");
	score->latest = message->send.time;
	return 0;
}

START_TEST(messages_pair_as_delivered_and_come_in_order_of_sending)
{
	int64_t unmatched;
	struct trace *trace = simulate(_i, &unmatched);
	struct score score = {0};
	ck_assert_int_eq(messages_each(trace, judge, &score), 0);
	ck_assert_int_eq(score.right, model.matched);
	ck_assert_int_eq(score.unmatched, unmatched);
	trace_close(trace);
}
END_TEST

START_TEST(a_matcher_foresees_the_unmatched_when_nodes_come_one_by_one)
{
	int64_t unmatched;
	struct trace *trace = simulate(_i, &unmatched);
	struct matcher *matcher = matcher_open(trace, sizeof(int64_t), true);
	struct scan *scan = scan_open(trace, (struct selection){.by_thread = true});
	struct score score = {0};
	for (const struct event *event; (event = scan_next(scan));) {
		struct message *message = matcher_take(matcher, event);
		if (!message || event->kind == KIND_POST)
			continue;
		int64_t *other_end = message->extra;
		score.unmatched += message->unmatched;
		score.right += *other_end == event->bytes + 1;
		*other_end = event->bytes + 1;
	}
	ck_assert_int_eq(scan_close(scan) | matcher_close(matcher), 0);
	ck_assert_int_eq(score.right, model.matched);
	ck_assert_int_eq(score.unmatched, unmatched);
	trace_close(trace);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, messages_pair_as_delivered_and_come_in_order_of_sending, 0, COUNT(runs));
	tcase_add_loop_test(tests, a_matcher_foresees_the_unmatched_when_nodes_come_one_by_one, 0, COUNT(runs) - 1);
}

/* Every byte of a trace is changed, dropped, doubled or made the last. Each time it shows, and nothing is invented. */
#include <sys/mman.h>
#include <unistd.h>

#include "monitor/trace/scan.h"
#include "monitor/trace/writer.h"
#include "t/unit/unit.h"

enum { NODES = 3, EVENTS_A_NODE = 20 };
enum harm { FLIP_LOW, FLIP_HIGH, DROP, DOUBLE, CUT, HARMS };

static struct event nth_event(int32_t node, int64_t n)
{
	struct event event = event_blank(KIND_SEND, node, 1000 * n + node);
	event.name = word_of("MPI_Send");
	event.tag = n;
	event.bytes = n * n;
	return event;
}

static int fill(struct writer *writer, void *unused)
{
	(void)unused;
	int result = writer_attach(writer, "source/a.c", "int a;\n", 7);
	writer_fact(writer, "command", "./a");
	for (int i = 0; i < NODES * EVENTS_A_NODE; i++) {
		struct event event = nth_event(i % NODES, i / NODES);
		result |= writer_add(writer, &event);
	}
	return result;
}

static struct trace *open_harmed(const char *bytes, size_t length, enum harm harm, size_t at)
{
	int fd = memfd_create("harmed", 0);
	char changed[2] = {(char)(bytes[at] ^ (harm == FLIP_LOW ? 1 : harm == FLIP_HIGH ? 0x80 : 0)), bytes[at]};
	if (!write_fully(fd, bytes, at) || !write_fully(fd, changed, harm == DOUBLE ? 2 : harm <= FLIP_HIGH) ||
	    !write_fully(fd, bytes + at + 1, harm == CUT ? 0 : length - at - 1))
		ck_abort_msg("cannot write");
	return trace_open_fd(fd, "harmed");
}

static bool mentions(struct trace *trace, const char *text)
{
	for (size_t i = 0; trace_damage(trace, i); i++)
		if (strstr(trace_damage(trace, i), text))
			return true;
	return false;
}

/* Only a node whose own chunk is touched may be lost. */
static const char *judge(struct trace *whole, struct trace *harmed, enum harm harm, size_t at)
{
	if (harmed && !trace_damage(harmed, 0))
		return "the damage is not reported";
	for (int32_t number = 0; number < NODES; number++) {
		const struct chunk *chunk = whole->tracks[number].chunks;
		const struct node *node = harmed ? trace_node(harmed, number) : NULL;
		if (!node && (at >= chunk_end(chunk) || (at < chunk->offset && harm != CUT)))
			return "a sound node is lost";
		if (!node && harm != CUT &&
		    !mentions(harmed,
			      word_format("node %d is damaged from 0.00000000%d s to 0.00001900%d s (20 events)",
					  number, number, number)
				      ->text))
			return "the lost node is not named";
		if (!node)
			continue;
		struct scan *scan = scan_open(harmed, (struct selection){.node = node});
		int64_t equal = 0;
		for (const struct event *event; (event = scan_next(scan));) {
			struct event wanted = nth_event(number, equal);
			equal += memcmp(event, &wanted, offsetof(struct event, values)) == 0 ? 1 : EVENTS_A_NODE + 1;
		}
		if (scan_close(scan) < 0 || equal != EVENTS_A_NODE)
			return "a node's events are changed";
	}
	return NULL;
}

START_TEST(harm_to_any_byte_is_found_and_costs_one_chunk)
{
	struct trace *whole = trace_derive("whole", fill, NULL);
	char bytes[4096];
	ck_assert(whole->file_bytes < sizeof bytes && read_fully(whole->fd, bytes, whole->file_bytes, 0));
	for (size_t at = 0; at < whole->file_bytes; at++) {
		struct trace *harmed = open_harmed(bytes, whole->file_bytes, _i, at);
		const char *verdict = judge(whole, harmed, _i, at);
		ck_assert_msg(!verdict, "byte %zu: %s", at, verdict);
		trace_close(harmed);
	}
	trace_close(whole);
}
END_TEST

START_TEST(a_header_cannot_claim_more_than_its_bytes_could_hold)
{
	const struct chunk sound = {.type = CHUNK_EVENTS, .packed_bytes = 100, .bytes = 1000, .rows = 1};
	struct chunk claims[] = {sound, sound, sound, sound, sound, sound}, read;
	claims[1].bytes = 1 << 20;
	claims[2].rows = CHUNK_ROWS_MAX + 1;
	claims[3].packed_bytes = UINT32_MAX;
	claims[4].text_bytes = 1 << 30;
	claims[5].node = NODES_MAX;
	for (size_t i = 0; i < COUNT(claims); i++) {
		uint8_t header[CHUNK_HEADER_BYTES];
		chunk_header_put(header, &claims[i]);
		ck_assert_int_eq(chunk_header_get(header, &read), i == 0);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, harm_to_any_byte_is_found_and_costs_one_chunk, 0, HARMS);
	tcase_add_test(tests, a_header_cannot_claim_more_than_its_bytes_could_hold);
}

/* A track's history holds what is looked at, and not what has been passed. */
#include "filters/replay/analysis/history.h"
#include "monitor/trace/writer.h"
#include "t/unit/unit.h"

enum { TURNS = 3000, TURN_NANOSECONDS = 1000, LOOKED_AT = 40 };

static const int calls_a_turn[] = {0, 3, 5, 12, 30};

static struct event line_at(enum kind kind, int32_t node, int64_t time, const char *name, int site)
{
	struct event line = event_blank(kind, node, time);
	line.name = word_of(name);
	line.site = word_format("a.c:%d", site);
	line.dur = kind == KIND_CALL ? 5 : 0;
	line.peer = kind == KIND_CALL ? NONE : !node;
	return line;
}

/* Node 0 makes calls at so many sites, and then sends what node 1 has waited for all that time. */
static int write_turns(struct writer *writer, void *calls)
{
	int result = 0;
	for (int64_t start = 0; start < TURNS * TURN_NANOSECONDS; start += TURN_NANOSECONDS) {
		for (int i = 1; i <= *(const int *)calls; i++)
			result |= writer_add(writer,
					     (struct event[]){line_at(KIND_CALL, 0, start + 10 * i, "MPI_Pack", i)});
		struct event lines[] = {line_at(KIND_CALL, 0, start + 900, "MPI_Send", 100),
					line_at(KIND_SEND, 0, start + 900, "MPI_Send", 100),
					line_at(KIND_CALL, 1, start, "MPI_Recv", 101),
					line_at(KIND_RECV, 1, start + 950, "MPI_Recv", 101)};
		lines[2].dur = 950;
		for (size_t i = 0; i < COUNT(lines); i++)
			result |= writer_add(writer, &lines[i]);
	}
	return result;
}

/* Each call, and the computing before it, is an entry. So is the send's source. */
START_TEST(its_room_does_not_grow_with_the_run)
{
	struct trace *trace = trace_derive("turns", write_turns, (void *)&calls_a_turn[_i]);
	const struct graph *graph = graph_of(trace);
	struct map counterparts = SET_OF(struct code);
	struct works works = works_open(graph, &counterparts);
	struct history history = {.cursor = cursor_open(graph->tapes, 0, BACKWARD, &history_sieve)};
	size_t sources = 0, a_turn = 2 * (size_t)calls_a_turn[_i] + 3;
	for (const struct history_entry *first; (first = history_at(&history, &works, 0));) {
		sources += first->kind == HISTORY_SOURCE;
		history_at(&history, &works, LOOKED_AT);
		history_drop_first(&history);
	}
	ck_assert_uint_eq(sources, TURNS);
	ck_assert_uint_le(history.entries.capacity / sizeof(struct history_entry), 4 * (LOOKED_AT + a_turn));
	ck_assert_int_eq(history_close(&history), 0);
	works_close(&works);
	trace_close(trace);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, its_room_does_not_grow_with_the_run, 0, COUNT(calls_a_turn));
}

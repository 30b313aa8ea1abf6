#include "monitor/trace/scan.h"
#include "monitor/trace/writer.h"
#include "t/unit/unit.h"

static int write_two_nodes(struct writer *writer, void *unused)
{
	(void)unused;
	struct event late = event_blank(KIND_MARK, 0, 20), early = event_blank(KIND_MARK, 1, 10);
	return writer_add(writer, &late) | writer_add(writer, &early);
}

START_TEST(nodes_are_merged_by_time)
{
	struct trace *trace = trace_derive("test", write_two_nodes, NULL);
	struct scan *scan = scan_open(trace, (struct selection){0});
	ck_assert_int_eq(scan_next(scan)->node, 1);
	ck_assert_int_eq(scan_next(scan)->node, 0);
	ck_assert_ptr_null(scan_next(scan));
	scan_close(scan);
	trace_close(trace);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, nodes_are_merged_by_time);
}

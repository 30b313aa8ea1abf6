#include "filters/tables/calltree.h"
#include "filters/model/spans.h"
#include "filters/text/lines.h"
#include "t/unit/unit.h"

static const char run[] = "0 0 0 0 mark start\n"
			  "1 0 0 0 enter solve\n"
			  "2 0 0 0 enter solve\n"
			  "3 2 0 0 call MPI_Comm_free\n"
			  "4 1 0 0 call MPI_Barrier\n"
			  "5 1 0 0 call MPI_Barrier\n"
			  "7 5 0 0 leave solve\n"
			  "8 0 0 0 enter apply\n"
			  "10 0 0 0 mark end\n"
			  "0 0 1 0 leave stray\n"
			  "0 0 1 0 enter solve\n"
			  "4 4 1 0 leave solve\n";

static void expect_tree(const struct calltree *tree, int64_t unit, const char *expected)
{
	struct buffer text = {0};
	for (const struct call_path *path = tree->paths; path < tree->paths + tree->count; path++)
		buffer_print(&text, "%*s%s %d %d %d\n", (int)path->depth, "", word_text(path->name), (int)path->calls,
			     (int)(path->inclusive / unit), (int)(path->exclusive / unit));
	ck_assert_str_eq(text.data, expected);
	buffer_free(&text);
}

START_TEST(paths_follow_recursion_callbacks_and_regions_left_open)
{
	struct trace *trace = lines_trace(run);
	expect_tree(calltree_of_spans(trace), SECOND,
		    "- 2 14 1\n"
		    " solve 2 13 6\n"
		    "  apply 1 2 2\n"
		    "  solve 1 5 2\n"
		    "   MPI_Barrier 1 1 1\n"
		    "   MPI_Comm_free 1 2 1\n"
		    "    MPI_Barrier 1 1 1\n"
		    " stray 1 0 0\n");
	trace_close(trace);
}
END_TEST

START_TEST(samples_are_worth_their_period)
{
	struct trace *trace = lines_trace("0 0 0 0 sample g - - - - - stack=main;g,period=10\n"
					  "1 0 0 0 sample f - - - - - stack=main;g;f,period=5\n"
					  "2 0 1 0 sample alone - - - - - period=1\n");
	expect_tree(calltree_of_samples(trace), 1, "- 3 16 0\n alone 1 1 1\n main 2 15 0\n  g 2 15 10\n   f 1 5 5\n");
	trace_close(trace);
}
END_TEST

static void note_span(void *text, const struct span *span, const struct span *outer)
{
	buffer_print(text, "%s %.1f-%.1f in %s\n", span->event.name->text, (double)span->start / SECOND,
		     (double)span->end / SECOND, outer ? outer->event.name->text : "-");
}

START_TEST(a_window_holds_what_was_open_at_its_start)
{
	struct trace *trace = lines_trace(run);
	struct buffer text = {0};
	struct span_visitor visitor = {.close = note_span, .context = &text};
	ck_assert_int_eq(spans_walk(trace, trace->nodes, 9 * SECOND / 2, 11 * SECOND / 2, &visitor), 0);
	ck_assert_str_eq(text.data, "MPI_Barrier 4.5-5.0 in MPI_Comm_free\n"
				    "MPI_Comm_free 4.5-5.0 in solve\n"
				    "MPI_Barrier 5.0-5.5 in solve\n"
				    "solve 4.5-5.5 in solve\n"
				    "solve 4.5-5.5 in -\n");
	buffer_free(&text);
	trace_close(trace);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, paths_follow_recursion_callbacks_and_regions_left_open);
	tcase_add_test(tests, samples_are_worth_their_period);
	tcase_add_test(tests, a_window_holds_what_was_open_at_its_start);
}

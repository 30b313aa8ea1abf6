/* A thread that tests again and again either waits, or works and pokes MPI now and then. This tells which. */
#include "filters/replay/graph/builder.h"
#include "monitor/trace/event/sample.h"

enum {
	POLL_GAP_IN_TESTS = 1000, /* with POLL_GAP_MAX */
	/* After so many tests the thread spins, and a gap up to this long is a turn without a core. */
	SPIN_TESTS = 1000,
	SPIN_GAP_MAX = 30000000,
	/* A gap is wide if it is longer than both of these. A spin that backs off has such gaps too. */
	WIDE_GAP_MIN = 1000,
	WIDE_GAP_IN_TESTS = 10,
	BACKOFF_MAX = 50000,
	PROBING_GAP_MAX = 5000, /* where it cannot be told whether a series ends in success */
	GAPS_IN_VAIN = 4,	/* so many wide gaps, after which the thread gives up, were no wait */
};

/* TEST_SITES if it has none. */
static int place_of(const struct test_sites *sites, const struct word *site)
{
	for (int i = 0; i < sites->count; i++)
		if (sites->all[i] == site)
			return i;
	return TEST_SITES;
}

/* False if it is not new, or there is no room. */
static bool add_site(struct test_sites *sites, const struct word *site)
{
	if (sites->count == TEST_SITES || place_of(sites, site) < TEST_SITES)
		return false;
	sites->all[sites->count++] = site;
	return true;
}

static void note_poking(struct test_series *tests, const struct word *site, int64_t least_gap)
{
	bool is_new = add_site(&tests->poking, site);
	int place = place_of(&tests->poking, site);
	if (place < TEST_SITES)
		tests->least_gaps[place] = is_new ? least_gap : LESSER(tests->least_gaps[place], least_gap);
}

static bool is_wide(int64_t gap, int64_t test)
{
	return gap > WIDE_GAP_MIN && gap / WIDE_GAP_IN_TESTS > test;
}

bool gap_is_work(int64_t gap, const struct open_call *run)
{
	return gap > POLL_GAP_MAX && gap / POLL_GAP_IN_TESTS > run->polled / run->polls;
}

/* The least that counts as work between tests at the run's site. */
static int64_t least_gap(const struct thread *thread, const struct open_call *run)
{
	int place = place_of(&thread->tests.poking, run->site ?: run->name);
	return place < TEST_SITES ? thread->tests.least_gaps[place] : TIME_MAX;
}

static int64_t mean_gap(const struct open_call *run)
{
	return run->polls > 1 ? (run->exit - run->entry - run->polled - run->slept) / (run->polls - 1) : TIME_MAX;
}

bool run_pokes(const struct thread *thread, const struct open_call *run)
{
	return mean_gap(run) > least_gap(thread, run);
}

bool gap_ends_run(const struct thread *thread, int64_t gap, const struct open_call *run)
{
	gap -= run->flushed;
	if (gap <= WIDE_GAP_MIN)
		return false;
	int64_t least = LESSER(least_gap(thread, run), run->probing ? PROBING_GAP_MAX : TIME_MAX);
	return (!thread->dozes && LESSER(gap, mean_gap(run)) > least) ||
	       (gap_is_work(gap, run) && (run->polls < SPIN_TESTS || gap > SPIN_GAP_MAX));
}

/* A sample makes its own gap longer, so the next gap must be long as well. */
static void measure_gap(struct thread *thread, const struct event *test, const struct word *site)
{
	struct test_series *tests = &thread->tests;
	int64_t gap = test->time - tests->exit;
	bool wide = tests->latest && !thread->dozes && is_wide(gap, LESSER(tests->dur, test->dur));
	bool is_long = wide && gap > BACKOFF_MAX;
	if (is_long && tests->has_worked)
		note_poking(tests, site, BACKOFF_MAX);
	tests->wide_gaps = wide ? tests->wide_gaps + 1 : 0;
	tests->has_worked = is_long && (tests->is_sampled || tests->has_worked);
	tests->is_sampled = false;
	tests->latest = site;
	tests->exit = event_end(test);
	tests->dur = test->dur;
}

bool polls_take_test(struct thread *thread, const struct event *test, const struct word *site, bool in_run)
{
	measure_gap(thread, test, site);
	thread->tests.in_run.count = in_run ? thread->tests.in_run.count : 0;
	return !add_site(&thread->tests.in_run, site) && in_run;
}

/* A probe that names what the one before it there left open has found that. And a loop may make its other tests before
 * it heeds what a probe has found. */
void polls_carry_over(struct open_call *run, const struct open_call *before)
{
	bool elsewhere = before->site != run->site;
	run->probing = before->probing ? run->probing || elsewhere : run->probing && elsewhere;
	run->polling &= !(before->probing && elsewhere);
	run->vague |= before->vague || (before->probing && (before->peer != run->peer || before->tag != run->tag));
}

void polls_take_sample(struct thread *thread, const struct event *sample)
{
	thread->tests.is_sampled |= sample_is_outside(sample) && sample->name != word_of(ROUTINE_OFF_CPU);
}

/* Whoever finds a message asks for its size, or receives it; and whoever finds a request complete frees it. */
void polls_end(struct thread *thread, struct open_call *run, struct call_type next)
{
	if (next.class != CALL_RECV && next.class != CALL_PROBE && next.class != CALL_OTHER &&
	    !(run && run->type.operation == OP_PEEK && next.class == CALL_WAIT))
		run_was_in_vain(run);
	if (run && run->polling && thread->tests.wide_gaps >= GAPS_IN_VAIN)
		note_poking(&thread->tests, thread->tests.latest, WIDE_GAP_MIN);
	thread->tests.latest = NULL;
}

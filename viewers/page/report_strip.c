/* The strip of steps. Where they are many, each bar is the longest of some, so that its figures are a real step's. */
#include <inttypes.h>
#include <math.h>

#include "filters/replay/step_tables.h"
#include "viewers/data/frame.h"
#include "viewers/page/report.h"

enum { BARS_MAX = 1024 };

struct step_bars {
	const struct steps *steps;
	struct sink *sink;
	uint64_t per_bar, longest;
	struct step_sums sums; /* of the longest */
	double waiting, start;
};

static void take_step(void *context, uint64_t step, const struct step_sums *sums, double waiting)
{
	struct step_bars *bars = context;
	bool is_first = (step - 1) % bars->per_bar == 0;
	if (is_first)
		bars->start = sums->start;
	if (is_first || sums->time > bars->sums.time) {
		bars->longest = step;
		bars->sums = *sums;
		bars->waiting = waiting;
	}
	if (step % bars->per_bar && step < bars->steps->count)
		return;
	sink_print(bars->sink, "[%lld,%lld,%" PRIu64 ",%lld,%lld,%lld,%lld,%lld,%d],", llround(bars->start),
		   llround(sums->start + sums->time), bars->steps->skipped + bars->longest, llround(bars->sums.start),
		   llround(bars->sums.time), llround(bars->sums.computing), llround(bars->sums.io),
		   llround(bars->waiting), bars->sums.slowest);
}

int report_strip(struct report *report)
{
	const struct steps *steps = steps_of(report->trace);
	if (!steps)
		return -1;
	struct step_bars bars = {steps, report->sink, .per_bar = GREATER(group_count(steps->count, BARS_MAX), 1)};
	json_number(report->sink, "stepsPerBar", (int64_t)bars.per_bar);
	sink_text(report->sink, "\"bars\":[");
	int result = steps_each(steps, take_step, &bars);
	json_close(report->sink, "],");
	return result;
}

/* step/A-B/ and phase/N/: windows that start and end on each node at its own edges between steps. */
#include <ctype.h>
#include <stdlib.h>

#include "filters/model/cut.h"
#include "filters/model/phases.h"
#include "filters/views/basis.h"
#include "filters/views/views.h"
#include "monitor/trace/scan.h"
#include "monitor/trace/writer.h"

const char step_usage[] = "step/A-B/ holds the whole tree again, for the steps from A to B, both included.\n"
			  "Either end may be left out, and step/A/ is one step. tally/steps lists them.\n"
			  "Each node is cut at its own edges between steps.\n\n"
			  "  cat step/100-200/tune/diagnosis\n"
			  "  cat step/20/profile\n";

const char phase_usage[] = "phase/N/ holds the whole tree again, for one phase of the run. tune/phases lists them.\n"
			   "Phase 0 is start-up, and the steps begin with phase 1.\n\n"
			   "  cat phase/1/tune/diagnosis\n";

/* The steps as steps.h counts them, so with start-up and shut-down. */
struct step_range {
	const struct steps *steps;
	uint64_t first, last;
};

/* Reads a number if one starts at `*at`, and moves past it. */
static void take_number(const char **at, uint64_t *number)
{
	char *end;
	if (!isdigit((unsigned char)**at))
		return;
	*number = strtoull(*at, &end, 10);
	*at = end;
}

/* In a trace with gaps, those of the window that has the first step that the text names. */
static const struct steps *steps_holding(struct trace *trace, const char *text)
{
	const struct gaps *gaps = gaps_of(trace);
	if (!gaps || !has_gaps(trace))
		return gaps ? steps_of(trace) : NULL;
	uint64_t first = 1;
	take_number(&text, &first);
	const struct steps *steps = NULL;
	for (size_t place = 0; place < BUFFER_COUNT(&gaps->windows, struct period); place++) {
		struct trace *window = window_trace(trace, place);
		if (!window || !(steps = steps_of(window)) || first - steps->skipped - 1 < steps->count)
			return window ? steps : NULL;
	}
	fault("step %llu lies in none of the windows; tally/steps lists those that do", (unsigned long long)first);
	return NULL;
}

static int parse_steps(struct trace *trace, const char *text, struct step_range *range)
{
	const struct steps *steps = range->steps = steps_holding(trace, text);
	if (!steps)
		return -1;
	if (!steps->count)
		return fault("this run has no steps; time/ cuts any run");
	uint64_t least = steps->skipped + 1, most = steps->skipped + steps->count, first = least, last = most;
	take_number(&text, &first);
	if (*text == '-')
		text++, take_number(&text, &last);
	else
		last = first;
	if (*text || first < least || first > last || first > most)
		return fault("steps are given as A-B, A- or A, and this run has %llu-%llu", (unsigned long long)least,
			     (unsigned long long)most);
	*range = (struct step_range){steps, first - steps->skipped, LESSER(last, most) - steps->skipped};
	return 0;
}

static int parse_phase(struct trace *trace, const char *text, struct step_range *range)
{
	const struct phases *phases = phases_of(trace);
	uint64_t number = PHASES_MAX;
	if (!phases)
		return -1;
	take_number(&text, &number);
	if (*text || number < phases->first || number > phases->last)
		return fault("this run has the phases %zu-%zu; see tune/phases", phases->first, phases->last);
	*range = (struct step_range){phases->steps, phases->of[number].first, phases->of[number].last};
	return 0;
}

/* What a call completes has the time of its exit, which is the edge. So a window starts a nanosecond later, unless the
 * next call leaves no room for that. */
static int64_t cut_at(const struct steps *steps, const struct node *node, uint64_t edge)
{
	int64_t time = steps_edge(steps, node, edge);
	uint32_t kinds = KIND_BIT(KIND_RECV) | KIND_BIT(KIND_DONE) | KIND_BIT(KIND_CALL) | KIND_BIT(KIND_DEF) |
			 KIND_BIT(KIND_LEAVE);
	struct scan *scan = scan_open(steps->trace, (struct selection){node, kinds, time, time + 1, .quiet = true});
	bool ending = false, starting = false;
	for (const struct event *line; (line = scan_next(scan));)
		*(line->kind == KIND_CALL && line->dur ? &starting : &ending) = true;
	scan_close(scan);
	return time + (ending && !starting);
}

/* The view marks its steps with their numbers, since a few of them would not show the loop. */
struct step_marker {
	struct step_range range;
	struct next_mark {
		uint64_t step;
		int64_t time;
	} * next; /* for each node */
};

static int put_marks(void *context, struct writer *writer, const struct event *line)
{
	struct step_marker *marker = context;
	const struct steps *steps = marker->range.steps;
	const struct node *node = trace_node(steps->trace, line->node);
	struct next_mark *next = &marker->next[node - steps->trace->nodes];
	if (line->thread != steps_thread(steps, node)->thread || event_defines_cut(line))
		return 0;
	while (next->step <= marker->range.last && next->time <= line->time) {
		struct event mark = event_blank(KIND_MARK, line->node, next->time);
		mark.thread = line->thread;
		mark.name = word_of(STEP_NAME);
		attrs_set_number(&mark, ATTR_VALUE, (int64_t)(steps->skipped + next->step));
		if (writer_add(writer, &mark) < 0)
			return -1;
		next->time = GREATER(steps_edge(steps, node, next->step), next->time);
		next->step++;
	}
	return line->kind == KIND_MARK && line->name == word_of(STEP_NAME);
}

static int cut_steps(struct trace *trace, struct step_range range, const char *title, struct writer *writer)
{
	const struct steps *steps = range.steps;
	struct window *own = allocate(trace->node_count + 1, sizeof *own);
	struct step_marker marker = {range, allocate(trace->node_count + 1, sizeof *marker.next)};
	struct window whole = {TIME_MAX, 1, own};
	for (size_t i = 0; i < trace->node_count; i++) {
		const struct node *node = &trace->nodes[i];
		own[i].from = range.first ? cut_at(steps, node, range.first - 1) : 0;
		own[i].until = steps->count && range.last <= steps->count ? cut_at(steps, node, range.last) : TIME_MAX;
		marker.next[i] = (struct next_mark){range.first, GREATER(own[i].from, node->start)};
		whole.from = LESSER(whole.from, own[i].from);
		whole.until = GREATER(whole.until, own[i].until);
	}
	bool stepping = range.first && range.first <= steps->count;
	int result = interrupted() ? -1 : window_cut(trace, whole, title, writer, stepping ? put_marks : NULL, &marker);
	free(own);
	free(marker.next);
	return result | steps_status(steps);
}

int step_check(struct trace *trace, const char *argument)
{
	return parse_steps(trace, argument, &(struct step_range){0});
}

int phase_check(struct trace *trace, const char *argument)
{
	return parse_phase(trace, argument, &(struct step_range){0});
}

int step_view(struct trace *trace, const char *argument, struct writer *writer)
{
	struct step_range range;
	if (parse_steps(trace, argument, &range) < 0)
		return -1;
	return cut_steps(range.steps->trace, range, word_format("step %s", argument)->text, writer);
}

int phase_view(struct trace *trace, const char *argument, struct writer *writer)
{
	struct step_range range;
	if (parse_phase(trace, argument, &range) < 0)
		return -1;
	return cut_steps(trace, range, word_format("phase %s", argument)->text, writer);
}

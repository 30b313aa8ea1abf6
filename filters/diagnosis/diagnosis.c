/* Hands the facts to the rules, ranks what they find, and has the replay say what each fix would gain. */
#include "filters/diagnosis/diagnosis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "filters/diagnosis/by_window.h"
#include "filters/diagnosis/engine.h"
#include "filters/diagnosis/fact_writer.h"
#include "filters/diagnosis/facts.h"
#include "filters/diagnosis/gains.h"
#include "filters/diagnosis/step_facts.h"
#include "filters/model/gaps.h"
#include "filters/model/memo.h"
#include "filters/model/wording.h"
#include "filters/replay/predict/predict.h"
#include "filters/text/units.h"

struct remark {
	bool preface;
	double order;
	const struct word *text;
};

struct harvest {
	struct trace *trace;
	int64_t run_time; /* summed over threads */
	int64_t workers;  /* the nodes or, if more are at work on average, their threads */
	struct buffer drafts, remarks;
};

/* A rule's string, with the trace's names in it as they were. */
static const struct word *sentence(const char *text)
{
	return printable(fact_read(text));
}

static int64_t nanoseconds(const struct conclusion *fact, const char *slot)
{
	return llround(fmin(fmax(conclusion_number(fact, slot) * SECOND, 0), TIME_MAX));
}

/* Leaves a margin around the window, and moves its ends outwards to round numbers. */
static void widen(struct finding *finding, const struct trace *trace)
{
	int64_t length = LESSER(finding->until, trace->end) - finding->from, unit = 1;
	while (unit <= length / 50)
		unit *= 10;
	int64_t from = GREATER(trace->start, finding->from - length / 10);
	int64_t until = LESSER(trace->end, finding->until + length / 10);
	finding->from = length > 0 ? from / unit * unit : 0;
	finding->until = length > 0 ? (until + unit - 1) / unit * unit : 0;
}

/* By the rule's word, or else by the finding's site and window. The facts have made the phases. */
static const struct word *phase_of(struct trace *trace, const struct finding *finding, const struct conclusion *fact)
{
	const struct phases *phases = phases_of(trace);
	double time = (double)finding->time / (double)GREATER(trace->node_count, 1);
	bool dominates = word_of(conclusion_text(fact, "stepped") ?: "") == word_of("unknown")
				 ? (double)(finding->until - finding->from) > time / 2
				 : nanoseconds(fact, "stepped") < finding->time / 2;
	struct whereabouts where = whereabouts_of(phases, finding->site, finding->from, finding->until, dominates);
	return fact_read(conclusion_text(fact, "phase")) ?: phases_of_finding(phases, where, finding->nodes);
}

static void take_finding(struct harvest *harvest, const struct conclusion *fact)
{
	struct draft *draft = BUFFER_PUSH(&harvest->drafts, struct draft);
	struct finding *finding = &draft->finding;
	*finding = (struct finding){.cause = sentence(conclusion_text(fact, "cause")),
				    .time = nanoseconds(fact, "time"),
				    .nodes = fact_read(conclusion_text(fact, "nodes")),
				    .site = fact_read(conclusion_text(fact, "site")),
				    .routine = fact_read(conclusion_text(fact, "routine")),
				    .gain = NONE,
				    .gain_low = NONE,
				    .gain_high = NONE,
				    .whatif = fact_read(conclusion_text(fact, "whatif")),
				    .from = nanoseconds(fact, "from"),
				    .until = nanoseconds(fact, "until"),
				    .detail = sentence(conclusion_text(fact, "detail")),
				    .advice = sentence(conclusion_text(fact, "advice"))};
	finding->percent = harvest->run_time ? 100.0 * finding->time / harvest->run_time : 0;
	const struct word *says =
		sentence(conclusion_text(fact, "says")) ?: word_format("is lost to %s", word_text(finding->cause));
	int64_t nodes = (int64_t)harvest->trace->node_count;
	finding->headline = word_format("%s of the run (%s%s) %s.", human_percent(finding->percent).text,
					human_time((double)finding->time / harvest->workers).text,
					harvest->workers > GREATER(nodes, 1) ? " a thread"
					: nodes > 1			     ? worded(harvest->trace, " a node")
									     : "",
					says->text);
	const struct word *own = sentence(conclusion_text(fact, "headline"));
	finding->headline = own ?: finding->headline;
	finding->timeless = own;
	finding->phase = phase_of(harvest->trace, finding, fact);
	widen(finding, harvest->trace);
	draft->tier = conclusion_number(fact, "tier");
	finding->fatal = word_of(conclusion_text(fact, "fatal") ?: "") == word_of("yes");
	draft->premise = sentence(conclusion_text(fact, "premise") ?: "With that fixed");
	draft->condition = sentence(conclusion_text(fact, "condition"));
	draft->sure = fmin(fmax(conclusion_number(fact, "sure"), 0), 1);
	draft->hoped = fmax(conclusion_number(fact, "hoped"), 1);
	draft->pace = sentence(conclusion_text(fact, "pace"));
}

static void conclude(void *context, const char *kind, const struct conclusion *fact)
{
	struct harvest *harvest = context;
	bool preface = strcmp(kind, "preface") == 0;
	if (strcmp(kind, "finding") == 0)
		take_finding(harvest, fact);
	else if ((preface || strcmp(kind, "note") == 0) && conclusion_text(fact, "text"))
		*BUFFER_PUSH(&harvest->remarks, struct remark) = (struct remark){
			preface, conclusion_number(fact, "order"), sentence(conclusion_text(fact, "text"))};
}

static int by_loss(const void *first, const void *second)
{
	const struct draft *a = first, *b = second;
	return ORDER(b->finding.fatal, a->finding.fatal) ?: ORDER(b->tier, a->tier)
		       ?: ORDER(b->finding.time, a->finding.time) ?: word_compare(a->finding.headline, b->finding.headline);
}

static int by_order(const void *first, const void *second)
{
	const struct remark *a = first, *b = second;
	return ORDER(a->order, b->order) ?: word_compare(a->text, b->text);
}

static int assemble(struct harvest *harvest, char *printed, struct diagnosis *diagnosis)
{
	const struct word *together;
	BUFFER_SORT(&harvest->drafts, struct draft, by_loss);
	if (gains_predict(harvest->trace, &harvest->drafts, &together) < 0)
		return -1;
	BUFFER_EACH (&harvest->drafts, struct draft, draft)
		*BUFFER_PUSH(&diagnosis->findings, struct finding) = draft->finding;
	BUFFER_SORT(&harvest->remarks, struct remark, by_order);
	BUFFER_EACH (&harvest->remarks, struct remark, remark)
		*BUFFER_PUSH(remark->preface ? &diagnosis->preface : &diagnosis->notes, const struct word *) =
			remark->text;
	for (char *line; (line = strsep(&printed, "\n"));)
		if (*line)
			*BUFFER_PUSH(&diagnosis->notes, const struct word *) = sentence(line);
	if (together)
		*BUFFER_PUSH(&diagnosis->notes, const struct word *) = together;
	return 0;
}

static int64_t count_workers(const struct trace *trace, const struct survey *survey)
{
	double nodes = GREATER(trace->node_count, 1), lives = 0;
	for (size_t i = 0; i < trace->node_count; i++)
		lives += trace->nodes[i].end - trace->nodes[i].start;
	lives -= (double)survey->spent[USE_SETUP] + survey->spent[USE_PAUSED];
	double threads = survey->threaded && lives > 0 ? round(spent_running(survey->spent) / lives) : 1;
	return llround(nodes * fmin(fmax(threads, 1), THREADS_MAX));
}

static int load_rules(void *consultation)
{
	return engine_load(consultation);
}

static int consult(struct harvest *harvest, struct consultation *consultation)
{
	struct trace *trace = harvest->trace;
	struct sink facts = {0};
	bool efficiency =
		engine_may_read(consultation, "load-balance") || engine_may_read(consultation, "serialization");
	int result = facts_from(&(struct groundwork){trace, efficiency, load_rules, consultation}, &facts);
	if (result == 0) {
		harvest->run_time = spent_running(survey_of(trace)->spent);
		harvest->workers = count_workers(trace, survey_of(trace));
		sink_bytes(&facts, "", 1);
		consultation->facts = must_alloc(facts.held.data);
		result = engine_consult(consultation);
	}
	engine_close(consultation);
	buffer_free(&facts.held);
	return result;
}

struct diagnosis *diagnosis_make(struct trace *trace, const char *own_rules)
{
	if (has_gaps(trace))
		return diagnosis_by_window(trace, own_rules);
	if (engine_check() < 0)
		return NULL;
	struct diagnosis *diagnosis = allocate(1, sizeof *diagnosis);
	struct harvest harvest = {.trace = trace};
	struct consultation consultation = {own_rules, .conclude = conclude, .context = &harvest,
					    .noun = node_noun(trace)};
	if (consult(&harvest, &consultation) < 0 || assemble(&harvest, consultation.printed.data, diagnosis) < 0) {
		diagnosis_free(diagnosis);
		diagnosis = NULL;
	}
	if (diagnosis && trace_fact(trace, FACT_OF_WINDOW))
		diagnosis_confine(diagnosis, trace_fact(trace, FACT_OF_WINDOW));
	buffer_free(&consultation.printed);
	buffer_free(&harvest.drafts);
	buffer_free(&harvest.remarks);
	return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	buffer_free(&diagnosis->preface);
	buffer_free(&diagnosis->findings);
	buffer_free(&diagnosis->notes);
	free(diagnosis);
}

static void *make(struct trace *trace)
{
	return diagnosis_make(trace, NULL);
}

static void release(void *diagnosis)
{
	diagnosis_free(diagnosis);
}

REMEMBERED(const struct diagnosis, diagnosis_of, make, release)

#include "filters/diagnosis/gains.h"

#include <math.h>
#include <stdlib.h>

#include "filters/diagnosis/pace.h"
#include "filters/model/deviation.h"
#include "filters/model/gaps.h"
#include "filters/replay/predict/predict.h"
#include "filters/replay/predict/settings.h"
#include "filters/text/units.h"

enum {
	REPLAYS_MAX = 8,
	NO_GAIN_SHARE = 200,  /* of the span */
	SMALL_GAIN_SHARE = 3, /* of a node's loss: below that, the reader will ask where the rest went */
	OVERLAP_SHARE = 4,    /* of the smaller gain, that must go missing for two fixes to overlap */
	RANGE_SHARE = 10,     /* of a gain: a range that is narrower on both sides is not worth words */
};

/* The fixes so far, made at once. */
struct joint_fix {
	struct trace *trace;
	const struct buffer *drafts;
	struct buffer settings; /* of const struct word * */
	int64_t gain;
	int64_t apart;	     /* the sum of their own gains */
	bool widened;	     /* their settings mend more than they do, perhaps what the next one would */
	size_t fixes, first; /* the latter is a finding's number */
};

const struct word *printable(const struct word *plain)
{
	struct buffer safe = {0};
	for (const char *at = plain ? plain->text : ""; *at; at++)
		buffer_print(&safe, (unsigned char)*at < ' ' || *at == '\177' ? "\\%03o" : "%c", *at);
	return word_take(&safe);
}

static void add_sentence(struct finding *finding, const struct word *sentence)
{
	finding->outlook = word_format("%s %s", finding->outlook->text, sentence->text);
}

static bool is_real(const struct trace *trace, int64_t gain)
{
	return gain > (trace->end - trace->start) / NO_GAIN_SHARE;
}

static void word_gain(const struct trace *trace, struct draft *draft)
{
	struct finding *finding = &draft->finding;
	int64_t span = trace->end - trace->start, gain = finding->gain;
	if (!is_real(trace, gain)) {
		finding->outlook = word_format("%s, the run would hardly be shorter.", draft->premise->text);
		return;
	}
	if (draft->condition)
		finding->outlook = word_format("%s of %s, %s.", human_time(gain).text, human_time(span).text,
					       draft->condition->text);
	else if (strcmp(human_time(span - gain).text, human_time(span).text) == 0)
		finding->outlook = word_format("%s, the run of %s would take %s less.", draft->premise->text,
					       human_time(span).text, human_time(gain).text);
	else
		finding->outlook =
			word_format("%s, the run would take %s, not %s: %s less.", draft->premise->text,
				    human_time(span - gain).text, human_time(span).text, human_time(gain).text);
	if (GREATER(gain - finding->gain_low, finding->gain_high - gain) > gain / RANGE_SHARE)
		add_sentence(finding, word_format("Expect between %s and %s.", human_time(finding->gain_low).text,
						  human_time(finding->gain_high).text));
}

static int predict_alone(struct trace *trace, struct draft *draft)
{
	struct finding *finding = &draft->finding;
	struct gain gain;
	if (predict_gain(trace, finding->whatif->text, &gain) < 0) {
		finding->outlook = printable(word_format("unknown: %s.", fault_text()));
		return fault_code() == FAULT_INPUT ? 0 : -1;
	}
	double time = (double)(finding->gain = GREATER(gain.time, 0));
	finding->gain_low = (int64_t)fmax(time - in_quadrature(time * (1 - draft->sure), gain.spread), 0);
	finding->gain_high =
		(int64_t)fmin(time + in_quadrature(time * (draft->hoped - 1), gain.spread), trace->end - trace->start);
	finding->gain_high = GREATER(finding->gain_high, finding->gain);
	word_gain(trace, draft);
	return 0;
}

static int explain_small_gain(struct trace *trace, struct draft *draft)
{
	struct finding *finding = &draft->finding;
	if (finding->gain == NONE || finding->gain >= finding->time / SMALL_GAIN_SHARE / (int64_t)trace->node_count)
		return 0;
	if (!draft->pace && pace_setter(trace, finding->whatif->text, &draft->pace) < 0)
		return -1;
	if (draft->pace)
		add_sentence(finding, word_format("Its pace would then be set by %s.", printable(draft->pace)->text));
	return 0;
}

/* The setting that changes all of what this one, with its exceptions, changes a part of; else itself. Different works
 * of the nodes can each be spread by themselves. */
static const struct word *widest(struct trace *trace, const struct word *setting)
{
	struct settings parsed;
	if (settings_parse(trace, setting->text, &parsed) < 0)
		return setting;
	if (parsed.balances_threads)
		return word_of("balance=threads");
	return word_intern(setting->text, strcspn(setting->text, ","));
}

/* Two settings with one widest are joined by leaving out only what both do. */
static const struct word *either(struct trace *trace, const char *first, const char *second)
{
	if (!list_has(second, word_intern(first, strcspn(first, ","))->text))
		return widest(trace, word_of(first));
	struct buffer text = {0};
	for (size_t length; (length = strcspn(first, ",")); first += length + (first[length] == ',')) {
		const char *piece = word_intern(first, length)->text;
		if (list_has(second, piece))
			buffer_print(&text, "%s%s", text.length ? "," : "", piece);
	}
	return word_take(&text);
}

/* True if it has widened another. */
static bool add_setting(struct trace *trace, struct buffer *settings, const struct word *setting)
{
	BUFFER_EACH (settings, const struct word *, known)
		if (widest(trace, *known) == widest(trace, setting)) {
			bool differs = *known != setting;
			*known = either(trace, (*known)->text, setting->text);
			return differs;
		}
	*BUFFER_PUSH(settings, const struct word *) = setting;
	return false;
}

/* Of the first setting, with its exceptions. */
static size_t setting_length(const char *text)
{
	size_t length = strcspn(text, ",");
	while (starts_with(text + length, ",except="))
		length += 1 + strcspn(text + length + 1, ",");
	return length;
}

static bool balances_nodes(struct trace *trace, const struct word *whatif)
{
	struct settings parsed;
	return whatif && settings_parse(trace, whatif->text, &parsed) == 0 && parsed.balance_count;
}

/* Whoever takes two kinds of work off the same nodes splits the whole anew. */
static bool shares_culprits(struct trace *trace, const struct buffer *drafts, const struct finding *finding)
{
	for (const struct draft *draft = BUFFER_ITEMS(drafts, struct draft); &draft->finding != finding; draft++)
		if (draft->finding.nodes == finding->nodes && draft->finding.whatif != finding->whatif &&
		    balances_nodes(trace, draft->finding.whatif))
			return balances_nodes(trace, finding->whatif);
	return false;
}

/* The finding is one of the drafts. */
static bool add_settings(struct trace *trace, struct buffer *settings, const struct buffer *drafts,
			 const struct finding *finding)
{
	bool widened = shares_culprits(trace, drafts, finding);
	if (widened)
		add_setting(trace, settings, word_of("balance=all"));
	for (const char *at = finding->whatif->text; *(at += strspn(at, ",")); at += setting_length(at))
		widened |= add_setting(trace, settings, word_intern(at, setting_length(at)));
	return widened;
}

static const struct word *joined(const struct buffer *settings)
{
	struct buffer text = {0};
	BUFFER_EACH (settings, const struct word *, setting)
		buffer_print(&text, "%s%s", text.length ? "," : "", (*setting)->text);
	return word_take(&text);
}

/* Settings that contradict each other, as a rule of the user's may give, leave no joint gain. */
static int add_fix(struct joint_fix *joint, struct finding *finding, size_t number)
{
	int64_t before = joint->widened ? LESSER(joint->gain, joint->apart) : joint->gain;
	joint->widened |= add_settings(joint->trace, &joint->settings, joint->drafts, finding);
	struct gain all = {.time = finding->gain};
	if (joint->fixes && predict_gain(joint->trace, joined(&joint->settings)->text, &all) < 0) {
		joint->gain = NONE;
		return fault_code() == FAULT_INPUT ? 0 : -1;
	}
	all.time = GREATER(all.time, finding->gain); /* if the earlier fixes do harm, nobody keeps them */
	int64_t more = GREATER(all.time - before, 0);
	if (finding->gain - more > LESSER(finding->gain, joint->gain) / OVERLAP_SHARE && joint->fixes)
		add_sentence(finding,
			     word_format("This overlaps with %s: it adds %s to that.",
					 joint->fixes > 1 ? "the findings above"
							  : word_format("finding %zu", joint->first)->text,
					 is_real(joint->trace, more) ? human_time(more).text : "next to nothing"));
	joint->gain = GREATER(joint->gain, all.time);
	joint->apart += finding->gain;
	joint->first = joint->fixes++ ? joint->first : number;
	return 0;
}

/* All that will be asked for, so that one replay serves it. */
static void expect_gains(struct trace *trace, const struct buffer *drafts, bool jointly)
{
	struct buffer settings = {0};
	size_t replays = 0, fixes = 0;
	BUFFER_EACH (drafts, struct draft, draft) {
		const struct word *whatif = draft->finding.whatif;
		if (!whatif || replays++ >= REPLAYS_MAX || whatif_check(trace, whatif->text) < 0)
			continue;
		gain_expect(trace, whatif->text);
		add_settings(trace, &settings, drafts, &draft->finding);
		if (jointly && fixes++)
			gain_expect(trace, joined(&settings)->text);
	}
	buffer_free(&settings);
}

int gains_predict(struct trace *trace, struct buffer *drafts, const struct word **together)
{
	/* A window's findings are listed among those of others, where they have other numbers. */
	struct joint_fix joint = {trace, drafts, .gain = trace_fact(trace, FACT_OF_WINDOW) ? NONE : 0};
	size_t replays = 0, number = 0;
	int result = 0;
	expect_gains(trace, drafts, joint.gain != NONE);
	BUFFER_EACH (drafts, struct draft, draft) {
		number++;
		if (result < 0 || !draft->finding.whatif || replays++ >= REPLAYS_MAX)
			continue;
		result = predict_alone(trace, draft);
		if (result == 0 && number <= FINDINGS_IN_FULL)
			result = explain_small_gain(trace, draft);
		if (result == 0 && draft->finding.gain != NONE && joint.gain != NONE)
			result = add_fix(&joint, &draft->finding, number);
	}
	*together = joint.fixes > 1 && is_real(trace, joint.gain)
			    ? word_format("All these fixes together would gain %s of %s.", human_time(joint.gain).text,
					  human_time(trace->end - trace->start).text)
			    : NULL;
	buffer_free(&joint.settings);
	return result;
}

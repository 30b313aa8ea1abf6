/* The gains that a trace remembers, and those that are expected to be asked for. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/model/step_series.h"
#include "filters/replay/predict/derive.h"

/* Of the settings as they are, even if their balance does harm. */
struct known_gain {
	const struct word *key;
	enum { GAIN_EXPECTED, GAIN_TAKEN, GAIN_KNOWN } state;
	struct gain gain;
};

struct gains {
	pthread_mutex_t lock;
	struct map all;
};

static void *make(struct trace *trace)
{
	(void)trace;
	return duplicate(&(struct gains){PTHREAD_MUTEX_INITIALIZER, MAP_OF(struct known_gain)}, sizeof(struct gains));
}

static void release(void *gains)
{
	map_free(&((struct gains *)gains)->all);
	free(gains);
}

static REMEMBERED(struct gains, gains_of, make, release)

	/* Only an interrupt can fail it, and then the replay will too. */
	static struct gains *lock_gains(struct trace *trace)
{
	struct gains *gains = gains_of(trace);
	if (gains)
		pthread_mutex_lock(&gains->lock);
	return gains;
}

static struct known_gain look_up(struct trace *trace, const struct word *text)
{
	struct gains *gains = lock_gains(trace);
	const struct known_gain *found = gains ? map_find(&gains->all, &text) : NULL;
	struct known_gain known = found ? *found : (struct known_gain){text, .state = GAIN_EXPECTED};
	if (gains)
		pthread_mutex_unlock(&gains->lock);
	return known;
}

static void remember(struct trace *trace, struct known_gain known)
{
	struct gains *gains = lock_gains(trace);
	if (!gains)
		return;
	struct known_gain *kept = map_get(&gains->all, &known.key);
	*kept = kept->state < known.state ? known : *kept;
	pthread_mutex_unlock(&gains->lock);
}

/* Even work leaves no node any slack, so delays that the slack had hidden can add up to more than is won. Nobody would
 * keep such a change. So of the settings with their balance and without it, the shorter run counts. */
struct balance_choice {
	const struct word *whole, *unbalanced; /* the latter is NULL if it changes nothing */
};

static int choice_of(struct trace *trace, const char *settings, struct balance_choice *choice)
{
	choice->whole = word_of(settings);
	return settings_without_balance(trace, settings, &choice->unbalanced);
}

static void expect(struct trace *trace, struct balance_choice choice)
{
	remember(trace, (struct known_gain){choice.whole, .state = GAIN_EXPECTED});
	if (choice.unbalanced)
		remember(trace, (struct known_gain){choice.unbalanced, .state = GAIN_EXPECTED});
}

/* Bad settings are left to fail when they are asked for. */
void gain_expect(struct trace *trace, const char *settings)
{
	struct balance_choice choice;
	if (choice_of(trace, settings, &choice) == 0)
		expect(trace, choice);
}

/* Of const struct word *. */
static struct buffer take_expected(struct trace *trace)
{
	struct buffer expected = {0};
	struct gains *gains = lock_gains(trace);
	if (!gains)
		return expected;
	MAP_EACH (&gains->all, struct known_gain, known)
		if (known->state == GAIN_EXPECTED) {
			known->state = GAIN_TAKEN;
			*BUFFER_PUSH(&expected, const struct word *) = known->key;
		}
	pthread_mutex_unlock(&gains->lock);
	return expected;
}

static double usual_difference(const double gains[GAIN_PARTS])
{
	enum { PAIRS = GAIN_PARTS - 1 };
	double differences[PAIRS];
	for (int i = 0; i < PAIRS; i++)
		differences[i] = fabs(gains[i + 1] - gains[i]);
	return median_of(differences, PAIRS);
}

/* Chance adds up. Gains that come on a beat, as in every tenth step, stray from an even pace by hardly more than one of
 * them, which is what neighbouring parts then differ by. Start-up and shut-down, which gain nothing, are left out. */
static bool keep_beat(const double gains[GAIN_PARTS], double one)
{
	const double *first = gains, *last = gains + GAIN_PARTS - 1;
	double mean = 0, ahead = 0, most = 0;
	while (first < last && fabs(*first) < one / 4)
		first++;
	while (first < last && fabs(*last) < one / 4)
		last--;
	for (const double *gain = first; gain <= last; gain++)
		mean += *gain / (double)(last - first + 1);
	for (const double *gain = first; gain <= last; gain++)
		most = fmax(most, fabs(ahead += *gain - mean));
	return last - first >= GAIN_PARTS / 2 && most < 1.25 * one;
}

/* By the median difference of neighbouring parts, so that neither a trend nor a single large gain passes for chance. */
static double spread_of(const struct timing *timing)
{
	const double median_difference = 0.954; /* of two normal draws, in standard deviations */
	double whole = usual_difference(timing->whole_gains);
	if (keep_beat(timing->whole_gains, whole))
		return 0;
	return 2 * sqrt(GAIN_PARTS) * fmin(usual_difference(timing->gains), whole) / median_difference;
}

static int retime(struct trace *trace, struct timing *timings, size_t count)
{
	const struct model *model = model_of(trace);
	return model ? retime_costs(graph_of(causal_trace_of(trace)), model, timings, count, NULL) : -1;
}

/* Remembers the gains of these settings. With `kept`, that gets the timing of the first, with its tapes. */
static int replay(struct trace *trace, const struct word *const *texts, size_t count, struct timing *kept)
{
	struct timing *timings = allocate(count, sizeof *timings);
	int result = 0;
	for (size_t i = 0; i < count && result == 0; i++)
		result = settings_parse(trace, texts[i]->text, &timings[i].settings);
	timings->keeps = kept;
	result = result ?: retime(trace, timings, count);
	for (size_t i = 0; i < count && result == 0; i++) {
		int64_t time = trace->end - trace->start - (timings[i].end - timings[i].start);
		remember(trace, (struct known_gain){texts[i], GAIN_KNOWN, {time, spread_of(&timings[i])}});
	}
	if (kept)
		*kept = *timings;
	free(timings);
	return result;
}

static bool is_known(struct trace *trace, const struct word *text)
{
	return !text || look_up(trace, text).state == GAIN_KNOWN;
}

/* Once it is known. A replay that changes nothing would give the run as its repaired clocks have it. */
static struct gain gain_of(struct trace *trace, const struct word *text)
{
	const struct trace *causal = text ? NULL : causal_trace_of(trace);
	return causal ? (struct gain){.time = trace->end - trace->start - (causal->end - causal->start)}
		      : look_up(trace, text).gain;
}

static bool balance_harms(struct trace *trace, struct balance_choice choice)
{
	return gain_of(trace, choice.unbalanced).time > gain_of(trace, choice.whole).time;
}

static bool is_decided(struct trace *trace, struct balance_choice choice)
{
	return is_known(trace, choice.whole) && is_known(trace, choice.unbalanced);
}

static int decide(struct trace *trace, struct balance_choice choice, struct timing *kept)
{
	bool both = choice.unbalanced != choice.whole && !is_known(trace, choice.unbalanced);
	return replay(trace, (const struct word *[]){choice.whole, choice.unbalanced}, 1 + both, kept);
}

/* One of those that are expected may fail the replay of all. Each then gets its own. */
int predict_gain(struct trace *trace, const char *settings, struct gain *gain)
{
	struct balance_choice choice;
	if (choice_of(trace, settings, &choice) < 0)
		return -1;
	expect(trace, choice);
	struct buffer texts = is_decided(trace, choice) ? (struct buffer){0} : take_expected(trace);
	if (texts.length)
		replay(trace, BUFFER_ITEMS(&texts, const struct word *), BUFFER_COUNT(&texts, const struct word *),
		       NULL);
	buffer_free(&texts);
	if (!is_decided(trace, choice) && decide(trace, choice, NULL) < 0)
		return -1;
	*gain = gain_of(trace, balance_harms(trace, choice) ? choice.unbalanced : choice.whole);
	return 0;
}

int predict_timing(struct trace *trace, const char *settings, struct timing *timing)
{
	struct balance_choice choice;
	*timing = (struct timing){.keeps = true};
	if (choice_of(trace, settings, &choice) < 0)
		return -1;
	if (!is_decided(trace, choice)) {
		if (decide(trace, choice, timing) < 0)
			return -1;
		if (!balance_harms(trace, choice))
			return 0;
		tapes_close(timing->tapes);
		timing->tapes = NULL;
	}
	if (settings_parse(trace, settings, &timing->settings) < 0)
		return -1;
	if (balance_harms(trace, choice))
		timing->settings.balance_count = 0;
	return retime(trace, timing, 1);
}

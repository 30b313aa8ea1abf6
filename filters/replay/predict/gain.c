/* The gains that a trace remembers, and those that are expected to be asked for. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/predict/derive.h"

/* Even work leaves no node any slack, so delays that the slack had hidden can add up to more than is won. Nobody would
 * keep such a change. So settings with a balance are replayed without it too, and the shorter run counts. */
struct known_gain {
	const struct word *key;
	enum { GAIN_EXPECTED, GAIN_TAKEN, GAIN_KNOWN } state;
	bool balance_harms;
	struct gain gain;
};

struct gains {
	pthread_mutex_t lock;
	struct map all;
};

/* The gains that one replay serves. */
struct riders {
	struct buffer timings; /* of struct timing */
	struct buffer texts;   /* of const struct word *: the settings of each gain */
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

void gain_expect(struct trace *trace, const char *settings)
{
	remember(trace, (struct known_gain){word_of(settings), .state = GAIN_EXPECTED});
}

static int add_rider(struct trace *trace, struct riders *riders, const struct word *text)
{
	struct settings settings;
	if (settings_parse(trace, text ? text->text : "", &settings) < 0)
		return -1;
	*BUFFER_PUSH(&riders->texts, const struct word *) = text;
	BUFFER_PUSH(&riders->timings, struct timing)->settings = settings;
	if (settings.balances) {
		settings.balances = false;
		BUFFER_PUSH(&riders->timings, struct timing)->settings = settings;
	}
	return 0;
}

/* Those that are expected. Bad settings are left to fail when they are asked for. */
static struct riders riders_take(struct trace *trace)
{
	struct riders riders = {0};
	struct buffer expected = {0};
	struct gains *gains = lock_gains(trace);
	if (!gains)
		return riders;
	MAP_EACH (&gains->all, struct known_gain, known)
		if (known->state == GAIN_EXPECTED) {
			known->state = GAIN_TAKEN;
			*BUFFER_PUSH(&expected, const struct word *) = known->key;
		}
	pthread_mutex_unlock(&gains->lock);
	BUFFER_EACH (&expected, const struct word *, text)
		add_rider(trace, &riders, *text);
	buffer_free(&expected);
	return riders;
}

static int by_size(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

/* By the median difference of neighbouring parts, so that neither a trend nor a single large gain passes for chance. */
static double spread_of(const struct timing *timing)
{
	enum { PAIRS = GAIN_PARTS - 1 };
	const double median_difference = 0.954; /* of two normal draws, in standard deviations */
	double differences[PAIRS];
	for (int i = 0; i < PAIRS; i++)
		differences[i] = fabs(timing->gains[i + 1] - timing->gains[i]);
	qsort(differences, PAIRS, sizeof *differences, by_size);
	return 2 * sqrt(GAIN_PARTS) * differences[PAIRS / 2] / median_difference;
}

/* `timing` is the first of a rider's. */
static struct known_gain gain_from(const struct trace *trace, const struct word *text, const struct timing *timing)
{
	bool harms = timing->settings.balances && timing->end - timing->start > timing[1].end - timing[1].start;
	timing += harms;
	return (struct known_gain){text,
				   GAIN_KNOWN,
				   harms,
				   {trace->end - trace->start - (timing->end - timing->start), spread_of(timing)}};
}

/* Remembers the gains if they were `replayed`, and frees the buffers. */
static void riders_drop(struct trace *trace, struct riders *riders, bool replayed)
{
	const struct timing *timing = BUFFER_ITEMS(&riders->timings, struct timing);
	BUFFER_EACH (&riders->texts, const struct word *, text) {
		if (replayed)
			remember(trace, gain_from(trace, *text, timing));
		timing += 1 + timing->settings.balances;
	}
	buffer_free(&riders->timings);
	buffer_free(&riders->texts);
}

static int replay(struct trace *trace, struct timing *timings, size_t count)
{
	const struct model *model = model_of(trace);
	return model ? retime_costs(graph_of(causal_trace_of(trace)), model, timings, count, NULL) : -1;
}

static int replay_riders(struct trace *trace, const struct riders *riders)
{
	size_t count = BUFFER_COUNT(&riders->timings, struct timing);
	return count ? replay(trace, BUFFER_ITEMS(&riders->timings, struct timing), count) : 0;
}

/* Sets `known`. With a `kept` timing, it keeps the tapes of the settings as they are. */
static int replay_alone(struct trace *trace, struct known_gain *known, struct timing *kept)
{
	struct riders riders = {0};
	if (add_rider(trace, &riders, known->key) < 0)
		return -1;
	struct timing *timing = BUFFER_ITEMS(&riders.timings, struct timing);
	timing->keeps = kept;
	int result = replay_riders(trace, &riders);
	*known = gain_from(trace, known->key, timing);
	if (kept)
		*kept = *timing;
	riders_drop(trace, &riders, result == 0);
	return result;
}

/* One rider's settings may fail the replay of all. Each then gets its own. */
int predict_gain(struct trace *trace, const char *settings, struct gain *gain)
{
	struct known_gain known = look_up(trace, word_of(settings));
	if (known.state == GAIN_EXPECTED) {
		remember(trace, known);
		struct riders riders = riders_take(trace);
		riders_drop(trace, &riders, replay_riders(trace, &riders) == 0);
		known = look_up(trace, known.key);
	}
	int result = known.state == GAIN_KNOWN ? 0 : replay_alone(trace, &known, NULL);
	*gain = known.gain;
	return result;
}

int predict_timing(struct trace *trace, const char *settings, struct timing *timing)
{
	struct known_gain known = look_up(trace, word_of(settings));
	*timing = (struct timing){.keeps = true};
	if (known.state != GAIN_KNOWN) {
		if (replay_alone(trace, &known, timing) < 0)
			return -1;
		if (!known.balance_harms)
			return 0;
		tapes_close(timing->tapes);
		timing->tapes = NULL;
	}
	if (settings_parse(trace, settings, &timing->settings) < 0)
		return -1;
	timing->settings.balances &= !known.balance_harms;
	return replay(trace, timing, 1);
}

/* Fits LogGP costs to a trace. A busy machine stretches some messages a thousandfold, so the line is laid through the
 * median time of each class of sizes. */
#include <math.h>
#include <stdlib.h>

#include "filters/model/memo.h"
#include "filters/replay/predict/derive.h"

enum {
	CLASSES_AN_OCTAVE = 4,
	SIZE_CLASSES = 64 * CLASSES_AN_OCTAVE,
	SMALL_BYTES = 1024,  /* a larger send spends much of its time copying */
	SIZES_APART = 256,   /* closer sizes tell nothing of the bandwidth */
	USUAL_EAGER = 65535, /* where the trace does not say otherwise */
	BLOCKED_MIN = 2000,  /* a send that was blocked for less may have met the post by chance */
	SAMPLES_TRUSTED = 8,
};

enum { CLASS_BITS = 16 };
enum { SAMPLE_SEND = REACHES }; /* the kind of a transit is its reach */

struct transit_bin {
	uint64_t key;		    /* from the top: its kind, its class of sizes and its class of times */
	int64_t count, bytes, time; /* sums */
};

struct transit_survey {
	const struct graph *graph;
	const struct hosts *hosts;
	size_t index; /* of the track that is being read */
	struct map bins;
	/* All are least values, so that ranks can join them at once. */
	struct {
		int64_t blocked[SIZE_CLASSES]; /* the smallest send of each class that waited for its post */
		int64_t minus_largest_eager, smallest, minus_largest;
	} least;
};

/* Grows with the logarithm, in 2^bits steps an octave. */
static unsigned class_of(int64_t value, int bits)
{
	int top = 63 - __builtin_clzll((uint64_t)value | 1);
	if (top < bits)
		return (unsigned)value;
	return (unsigned)((top - bits) << bits) + (unsigned)(value >> (top - bits));
}

static int kind_of(const struct transit_bin *bin)
{
	return (int)(bin->key >> 2 * CLASS_BITS);
}

ALWAYS_INLINE void add_bin(struct map *bins, const struct transit_bin *part)
{
	struct transit_bin *bin = MAP_GET(bins, struct transit_bin, &part->key);
	bin->count += part->count;
	bin->bytes = capped_sum(bin->bytes, part->bytes);
	bin->time = capped_sum(bin->time, part->time);
}

static inline void add_sample(struct transit_survey *survey, int kind, int64_t bytes, int64_t time)
{
	uint64_t key = ((uint64_t)kind << CLASS_BITS | class_of(bytes, 2)) << CLASS_BITS | class_of(time, 4);
	add_bin(&survey->bins, &(struct transit_bin){key, 1, bytes, time});
	if (kind != SAMPLE_SEND) {
		survey->least.smallest = LESSER(survey->least.smallest, bytes);
		survey->least.minus_largest = LESSER(survey->least.minus_largest, -bytes);
	}
}

static void note_send_end(struct transit_survey *survey, const struct record *point, const struct record *target)
{
	int64_t *blocked = &survey->least.blocked[class_of(target->bytes, 2)];
	if (target->flags & EDGE_SYNCHRONOUS)
		return;
	if (!(target->flags & EDGE_HELD))
		survey->least.minus_largest_eager = LESSER(survey->least.minus_largest_eager, -target->bytes);
	else if (target->flags & EDGE_CLAIMS && target->given - point->since >= BLOCKED_MIN)
		*blocked = LESSER(*blocked, target->bytes);
}

/* A message shows its transit if it was the last thing that its receiver waited for; or if it was large, its sender
 * was waiting, and the call that posted it also completed it. */
static void note_transit(struct transit_survey *survey, const struct record *point, const struct record *last)
{
	if (!edge_delivers(last) || last->given > point->time)
		return;
	bool fetched = last->flags & EDGE_HELD && last->begun == point->since && last->bytes > USUAL_EAGER;
	if (last->given >= point->since || fetched)
		add_sample(survey, reach_of(survey->graph, survey->hosts, survey->index, last), last->bytes,
			   point->time - GREATER(last->given, point->since));
}

/* `sent` is the size of the one message that the step before started, or NONE. Returns the same for this step. */
static int64_t survey_step(struct transit_survey *survey, const struct step *step, int64_t sent)
{
	const struct record *point = step->point, *last = NULL;
	int64_t sends = 0, bytes = 0;
	STEP_EACH (step, edge) {
		if (edge->flags & EDGE_ORDERS || edge->type == RECORD_SHARE)
			continue;
		if (edge->type == RECORD_SOURCE) {
			sends += edge->flags & EDGE_DATA ? 1 : 2;
			bytes = edge->bytes;
			continue;
		}
		if (edge->flags & EDGE_HANDSHAKE)
			note_send_end(survey, point, edge);
		if (!(edge->flags & EDGE_HANDSHAKE) || edge->flags & (EDGE_CLAIMS | EDGE_SYNCHRONOUS))
			sent = NONE;
		bool binds = !(edge->flags & EDGE_HANDSHAKE) || edge->flags & EDGE_STALLED;
		if (binds && (!last || edge->given > last->given))
			last = edge;
	}
	if (last && point->flags & POINT_IN_CALL)
		note_transit(survey, point, last);
	if (sent != NONE && sent <= SMALL_BYTES && point->flags & POINT_IN_CALL && point->call)
		add_sample(survey, SAMPLE_SEND, sent, point->time - point->since);
	return sends == 1 ? bytes : NONE;
}

static int survey_track(struct transit_survey *survey, const struct graph *graph, size_t index)
{
	struct cursor cursor = cursor_open(graph->tapes, index, FORWARD, NULL);
	int64_t sent = NONE;
	survey->index = index;
	for (struct step step; cursor_next(&cursor, &step);)
		sent = survey_step(survey, &step, sent);
	return cursor_close(&cursor);
}

static int by_key(const void *left, const void *right)
{
	const struct transit_bin *a = left, *b = right;
	return ORDER(a->key, b->key);
}

static void add_bins(struct map *bins, struct buffer *parts)
{
	BUFFER_EACH (parts, struct transit_bin, bin)
		add_bin(bins, bin);
	buffer_free(parts);
}

static void merge_bins(struct buffer *parts, void *empty)
{
	add_bins(empty, parts);
	*parts = map_take_items(empty);
}

static void join_surveys(struct transit_survey *survey, const struct group *group)
{
	struct buffer all = map_take_items(&survey->bins);
	group_merge(group, &all, merge_bins, &survey->bins);
	add_bins(&survey->bins, &all);
	map_sort(&survey->bins, by_key);
	group_least(group, (int64_t *)&survey->least, sizeof survey->least / sizeof(int64_t));
}

struct median {
	double bytes, time;
	int64_t samples;
};

/* Of the class of sizes that starts at `*next`, which moves on to the one after. */
static struct median class_median(const struct transit_bin **next, const struct transit_bin *end)
{
	const struct transit_bin *bin = *next;
	int64_t samples = 0;
	for (; *next < end && (*next)->key >> CLASS_BITS == bin->key >> CLASS_BITS; ++*next)
		samples += (*next)->count;
	for (int64_t seen = bin->count; 2 * seen < samples;)
		seen += (++bin)->count;
	return (struct median){(double)bin->bytes / (double)bin->count, (double)bin->time / (double)bin->count,
			       samples};
}

/* Least squares of relative misses. Returns the time of an empty message. */
static double fit_line(struct model *model, const struct median *medians, size_t count)
{
	double weights = 0, x = 0, y = 0, xx = 0, xy = 0;
	for (const struct median *median = medians; median < medians + count; median++) {
		double weight = (double)LESSER(median->samples, SAMPLES_TRUSTED) / pow(fmax(median->time, 1), 2);
		weights += weight;
		x += weight * median->bytes;
		y += weight * median->time;
		xx += weight * median->bytes * median->bytes;
		xy += weight * median->bytes * median->time;
	}
	bool spread = count > 1 && medians[count - 1].bytes >= fmax(2 * medians->bytes, medians->bytes + SIZES_APART);
	double slope = spread ? (weights * xy - x * y) / (weights * xx - x * x) : 0;
	model->knows_bandwidth = slope * medians[count - 1].bytes >= 1;
	model->per_byte = model->knows_bandwidth ? fmin(slope, xy / xx) : 0;
	return fmax((y - model->per_byte * x) / weights, 0);
}

struct miss {
	double fraction;
	int64_t count;
};

static int by_share(const void *a, const void *b)
{
	return ORDER(((const struct miss *)a)->fraction, ((const struct miss *)b)->fraction);
}

static double median_miss(const struct model *model, const struct map *bins)
{
	struct buffer misses = {0};
	MAP_EACH (bins, struct transit_bin, bin) {
		double time = (double)bin->time / (double)bin->count, bytes = (double)bin->bytes / (double)bin->count;
		if (kind_of(bin) == SAMPLE_SEND)
			continue;
		const struct size_fit *fit = &model->fits[kind_of(bin)][size_range((int64_t)bytes)];
		*BUFFER_PUSH(&misses, struct miss) =
			(struct miss){fabs(fit->empty + bytes * fit->per_byte - time) / fmax(time, 1), bin->count};
	}
	BUFFER_SORT(&misses, struct miss, by_share);
	double median = NAN;
	int64_t seen = 0;
	BUFFER_EACH (&misses, struct miss, miss) {
		median = 2 * seen < model->transits ? miss->fraction : median;
		seen += miss->count;
	}
	buffer_free(&misses);
	return median;
}

struct medians {
	struct median each[SIZE_CLASSES];
	size_t count;
};

/* A range with one size has the slope of all sizes, and one with none their whole line. */
static void fit_ranges(struct size_fit *fits, const struct medians *medians, struct size_fit whole)
{
	struct model line = {0};
	if (medians->count)
		whole = (struct size_fit){.empty = fit_line(&line, medians->each, medians->count)};
	whole.per_byte = medians->count ? line.per_byte : whole.per_byte;
	const struct median *next = medians->each;
	for (int range = 0; range < SIZE_RANGES; range++) {
		const struct median *first = next;
		fits[range] = whole;
		for (; next < medians->each + medians->count && size_range((int64_t)next->bytes) == range; next++)
			fits[range].transits += next->samples;
		if (next == first)
			continue;
		fits[range].empty = fit_line(&line, first, (size_t)(next - first));
		fits[range].per_byte = line.knows_bandwidth
					       ? line.per_byte
					       : fmin(whole.per_byte, fits[range].empty / fmax(first->bytes, 1));
		fits[range].empty -= line.knows_bandwidth ? 0 : fits[range].per_byte * first->bytes;
	}
}

static void fit_network(struct model *model, const struct medians *medians, const struct transit_survey *survey)
{
	double empty = fit_line(model, medians->each, medians->count);
	model->overhead = fmin(model->overhead, empty / 2);
	model->latency = empty - 2 * model->overhead;
	model->smallest = survey->least.smallest;
	model->largest = -survey->least.minus_largest;
	model->knows_latency = model->knows_bandwidth || medians->each->bytes <= USUAL_EAGER;
	if (!model->knows_latency) {
		/* Large messages of one size: their time is nearly all bandwidth. */
		model->per_byte = model->latency / medians->each->bytes;
		model->latency = 0;
		model->knows_bandwidth = model->per_byte > 0;
	}
}

static void fit_times(struct model *model, const struct transit_survey *survey)
{
	struct medians medians[REACHES] = {0};
	const struct transit_bin *next = BUFFER_ITEMS(&survey->bins.items, struct transit_bin);
	for (const struct transit_bin *end = next ? next + survey->bins.count : NULL; next != end;) {
		int kind = kind_of(next);
		struct median median = class_median(&next, end);
		if (kind != SAMPLE_SEND) {
			medians[kind].each[medians[kind].count++] = median;
			model->transits += median.samples;
		} else if (!model->sends) {
			model->overhead = median.time;
			model->sends = median.samples;
		}
	}
	model->knows_overhead = model->sends;
	if (model->transits)
		fit_network(model, &medians[medians[REACH_BETWEEN].count ? REACH_BETWEEN : REACH_WITHIN], survey);
	for (int reach = 0; reach < REACHES; reach++)
		fit_ranges(model->fits[reach], &medians[reach],
			   (struct size_fit){model->latency + 2 * model->overhead, .per_byte = model->per_byte});
	model->error = median_miss(model, &survey->bins);
}

static void fit_eager(struct model *model, const struct transit_survey *survey)
{
	int64_t eager = survey->least.minus_largest_eager == INT64_MAX ? NONE : -survey->least.minus_largest_eager;
	int64_t blocked = INT64_MAX;
	for (size_t i = 0; i < SIZE_CLASSES; i++)
		if (survey->least.blocked[i] > eager)
			blocked = LESSER(blocked, survey->least.blocked[i]);
	model->knows_eager = eager != NONE && blocked != INT64_MAX;
	model->eager = model->knows_eager ? eager : GREATER(eager, LESSER(blocked - 1, USUAL_EAGER));
}

int model_pass(const struct graph *graph, struct model *model)
{
	struct transit_survey survey = {graph, hosts_of(graph->partition.trace), .bins = MAP_OF(struct transit_bin)};
	for (size_t i = 0; i < sizeof survey.least / sizeof(int64_t); i++)
		((int64_t *)&survey.least)[i] = INT64_MAX;
	int result = survey.hosts ? 0 : -1;
	for (size_t i = 0; i < graph->partition.count && result == 0; i++) {
		result = survey_track(&survey, graph, i);
		progress_of_nodes(graph->partition.trace, i + 1, graph->partition.count);
	}
	if (result == 0) {
		join_surveys(&survey, graph->partition.group);
		*model = (struct model){0};
		fit_times(model, &survey);
		fit_eager(model, &survey);
	}
	map_free(&survey.bins);
	return result;
}

/* Every rank gets the whole. */
static int fit_part(const struct graph *part, void *model)
{
	return model_pass(part, part->partition.group->rank ? &(struct model){0} : model);
}

static void *find_model(struct trace *trace)
{
	struct trace *causal = causal_trace_of(trace);
	const struct graph *graph = causal ? graph_of(causal) : NULL;
	struct model model;
	return graph && sharing_of(causal) && graph_share_out(graph, fit_part, &model) == 0
		       ? duplicate(&model, sizeof model)
		       : NULL;
}

REMEMBERED(const struct model, model_of, find_model, free)

double link_per_byte(struct trace *trace, const struct model *model)
{
	return model->per_byte / sharing_of(causal_trace_of(trace))->mean;
}

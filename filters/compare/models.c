#include "filters/compare/models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "filters/compare/scaling.h"
#include "filters/model/calls.h"
#include "filters/tables/calltree.h"
#include "filters/tables/profile.h"
#include "monitor/base/map.h"

/* The row of the whole run. No function of any language has this name. */
#define RUN_NAME "(run)"

enum {
	SAMPLES_MIN = 25,	  /* a routine that has fewer on a node, in every run, gets no law */
	SAMPLES_A_HOLDER_MIN = 3, /* with fewer, a node may have the routine and yet no sample of it */
};

enum measure {
	MEASURE_TIME,	 /* the mean seconds on a node that has the name */
	MEASURE_HOLDERS, /* how many nodes have it */
	MEASURE_CALLS,
	MEASURE_PART,	 /* its part of the span: its own time, over all nodes. The run's is what no name has. */
	MEASURE_SAMPLES, /* on one node, since nodes in step share their chance; 0 if it is timed */
	MEASURES
};

struct subject {
	const struct word *key;
	double *values; /* of each measure in turn, one for each run */
	bool timed;	/* in some run, and not only sampled */
	double most_samples;
	struct law law;		  /* of the first measure */
	struct estimate expected; /* for the size in question */
};

struct study {
	struct buffer runs;
	size_t run_count, size_count;
	struct law_point *points; /* room for one fit */
	struct map subjects;
};

static void record(struct study *study, const struct word *name, size_t run, const double *values)
{
	struct subject *subject = map_get(&study->subjects, &name);
	subject->values = subject->values ?: allocate(MEASURES * study->run_count, sizeof(double));
	for (enum measure measure = 0; measure < MEASURES; measure++)
		subject->values[measure * study->run_count + run] = values[measure];
	subject->timed |= values[MEASURE_SAMPLES] == 0;
	subject->most_samples = fmax(subject->most_samples, values[MEASURE_SAMPLES]);
}

static const struct law_point *points_of(struct study *study, const struct subject *subject, enum measure measure)
{
	scaling_points(&study->runs, subject->values + measure * study->run_count, study->points);
	const double *samples = subject->values + MEASURE_SAMPLES * study->run_count;
	const struct scaling_run *runs = BUFFER_ITEMS(&study->runs, struct scaling_run);
	for (size_t size = 0, run = 0; measure == MEASURE_TIME && size < study->size_count; size++) {
		double count = 0;
		for (; run < study->run_count && runs[run].nodes == study->points[size].nodes; run++)
			count += samples[run];
		study->points[size].noise = count ? 1 / sqrt(count) : 0;
	}
	return study->points;
}

/* The mean time that a sample stands for. */
static double period_of(const struct profile *profile)
{
	double time = 0, samples = 0;
	for (const struct profile_row *row = profile->rows; row != profile->rows + profile->count; row++) {
		time += row->sampled ? (double)row->self : 0;
		samples += row->sampled ? (double)row->calls : 0;
	}
	return fmax(time / fmax(samples, 1), 1);
}

/* Sampled time is no part of the span: the run's own part has it, and exactly. */
static void record_sampled(struct study *study, const struct profile_row *row, size_t index, double period)
{
	double samples = fmax((double)row->time / period, 1), holders = (double)row->nodes;
	if (samples < SAMPLES_A_HOLDER_MIN * holders)
		holders = (double)BUFFER_ITEMS(&study->runs, struct scaling_run)[index].nodes;
	record(study, row->name, index,
	       (double[MEASURES]){(double)row->time / SECOND / holders,
				  holders, [MEASURE_SAMPLES] = samples / holders});
}

static void drop_rarely_sampled(struct map *subjects)
{
	for (size_t i = subjects->count; i-- > 0;) {
		struct subject *subject = BUFFER_ITEMS(&subjects->items, struct subject) + i;
		if (subject->timed || subject->most_samples >= SAMPLES_MIN)
			continue;
		free(subject->values);
		map_remove(subjects, subject);
	}
}

static bool has_regions(const struct profile *profile)
{
	for (size_t i = 0; i < profile->count; i++)
		if (profile->rows[i].region)
			return true;
	return false;
}

/* Sleeps and calls on files grow as the region that makes them does, so they count for its part of the span. */
static int give_asides_to_regions(struct study *study, size_t index)
{
	const struct scaling_run *run = &BUFFER_ITEMS(&study->runs, struct scaling_run)[index];
	const struct calltree *tree = calltree_of_spans(run->trace);
	for (size_t i = 1; tree && i < tree->count; i++) {
		const struct call_path *call = &tree->paths[i], *region = call;
		if (call->kind != KIND_CALL || !call_is_aside(call_type(call->name)))
			continue;
		while (region->depth && region->kind != KIND_ENTER)
			region = &tree->paths[region->parent];
		struct subject *from = map_find(&study->subjects, &call->name);
		struct subject *to = map_find(&study->subjects, &region->name);
		if (!from || !to)
			continue;
		size_t place = MEASURE_PART * study->run_count + index;
		double part = fmin((double)call->exclusive / SECOND / run->nodes, from->values[place]);
		from->values[place] -= part;
		to->values[place] += part;
	}
	return tree ? 0 : -1;
}

static int take_run(struct study *study, size_t index)
{
	const struct scaling_run *run = &BUFFER_ITEMS(&study->runs, struct scaling_run)[index];
	const struct profile *profile = profile_of(run->trace);
	if (!profile)
		return -1;
	double span = (double)run->span / SECOND, rest = span, period = period_of(profile);
	for (const struct profile_row *row = profile->rows; row != profile->rows + profile->count; row++) {
		double time = (double)row->time / SECOND, part = (double)row->self / SECOND / run->nodes;
		if (row->name == word_of(RUN_NAME))
			continue;
		if (row->sampled) {
			record_sampled(study, row, index, period);
			continue;
		}
		record(study, row->name, index,
		       (double[MEASURES]){time / GREATER(row->nodes, 1), row->nodes, row->calls, part});
		rest -= part;
	}
	record(study, word_of(RUN_NAME), index, (double[MEASURES]){span, run->nodes, run->nodes, rest});
	return has_regions(profile) ? give_asides_to_regions(study, index) : 0;
}

/* With too few sizes it has no subjects. Close it even if this fails. */
static int study_open(struct study *study, const struct place *place)
{
	*study = (struct study){.subjects = MAP_OF(struct subject)};
	scaling_runs(place, &study->runs);
	study->run_count = BUFFER_COUNT(&study->runs, struct scaling_run);
	study->points = allocate(study->run_count + 1, sizeof *study->points);
	study->size_count = scaling_points(&study->runs, NULL, study->points);
	for (size_t i = 0; i < study->run_count && study->size_count >= LAW_SIZES_MIN; i++)
		if (take_run(study, i) < 0)
			return -1;
	drop_rarely_sampled(&study->subjects);
	MAP_EACH (&study->subjects, struct subject, subject) {
		if (interrupted())
			return -1;
		subject->law = law_fit(points_of(study, subject, MEASURE_TIME), study->size_count);
	}
	return 0;
}

static void study_close(struct study *study)
{
	MAP_EACH (&study->subjects, struct subject, subject)
		free(subject->values);
	map_free(&study->subjects);
	buffer_free(&study->runs);
	free(study->points);
}

static void refuse(const struct study *study, struct table *table)
{
	struct buffer text = {0};
	buffer_print(&text,
		     "too few sizes: a growth law needs runs on %d different numbers of nodes, and these have %zu",
		     LAW_SIZES_MIN, study->size_count);
	for (size_t i = 0; i < study->size_count; i++)
		buffer_print(&text, "%s%.0f%s", i ? ", " : " (", study->points[i].nodes,
			     i + 1 == study->size_count ? ")" : "");
	table_begin(table, TABLE_PAIRS, "key value");
	table_text(table, "unknown");
	table_text(table, text.data);
	buffer_free(&text);
}

static int by_time(const void *first, const void *second)
{
	const struct subject *a = first, *b = second;
	return ORDER(b->expected.time, a->expected.time) ?: word_compare(a->key, b->key);
}

/* Positive for a time that rises with the nodes, and larger the faster it does in the end. */
static int growth(const struct law *law)
{
	int order = 3 * law->twelfths + law->logs;
	if (law->factor >= 0)
		return 2 * order;
	return order < 0 ? 1 : -1; /* it rises to a limit, or sinks to nothing */
}

static int by_growth(const void *first, const void *second)
{
	const struct subject *a = first, *b = second;
	return ORDER(growth(&b->law), growth(&a->law)) ?: by_time(a, b);
}

static struct estimate estimate(struct study *study, const struct subject *subject, enum measure measure, double nodes)
{
	return law_estimate(points_of(study, subject, measure), study->size_count, nodes);
}

/* One term cannot follow a run of which one part shrinks while another grows. The sum of its parts' laws can, and
 * stands in if it fits better. It does not hold for threads, whose times add up to more than the span. */
static void estimate_run_by_parts(struct study *study, double nodes)
{
	struct subject *run = map_find(&study->subjects, &(const struct word *){word_of(RUN_NAME)});
	double largest = study->points[study->size_count - 1].nodes, miss = 0;
	struct estimate sum = {0};
	for (size_t i = 0; i < study->run_count; i++)
		if (run->values[MEASURE_PART * study->run_count + i] < -1.0 / SECOND)
			return;
	MAP_EACH (&study->subjects, struct subject, subject) {
		struct law law = law_fit(points_of(study, subject, MEASURE_PART), study->size_count);
		struct estimate part = estimate(study, subject, MEASURE_PART, nodes);
		sum = (struct estimate){sum.time + part.time, sum.low + part.low, sum.high + part.high};
		miss += law.error * law_at(&law, largest);
	}
	if (miss < run->law.error * law_at(&run->law, largest))
		run->expected = sum;
}

static void seconds_cell(struct table *table, double seconds)
{
	if (seconds * SECOND < (double)TIME_MAX)
		table_seconds(table, llround(seconds * SECOND));
	else
		table_none(table);
}

static void write_models(struct study *study, struct table *table)
{
	MAP_EACH (&study->subjects, struct subject, subject)
		subject->expected.time = law_at(&subject->law, study->points[study->size_count - 1].nodes);
	map_sort(&study->subjects, by_growth);
	table_begin(table, TABLE_ALIGNED, "name growth law error time");
	MAP_EACH (&study->subjects, struct subject, subject) {
		table_word(table, subject->key);
		table_word(table,
			   word_format("%s%s", subject->law.factor < 0 ? "-" : "", law_term(&subject->law)->text));
		table_word(table, law_formula(&subject->law));
		table_real(table, 100 * subject->law.error, 2);
		seconds_cell(table, subject->expected.time);
	}
}

static void write_prediction(struct study *study, double nodes, struct table *table)
{
	MAP_EACH (&study->subjects, struct subject, subject)
		subject->expected = estimate(study, subject, MEASURE_TIME, nodes);
	estimate_run_by_parts(study, nodes);
	map_sort(&study->subjects, by_time);
	table_begin(table, TABLE_ALIGNED, "name time low high total calls");
	MAP_EACH (&study->subjects, struct subject, subject) {
		double holders = round(estimate(study, subject, MEASURE_HOLDERS, nodes).time);
		table_word(table, subject->key);
		seconds_cell(table, subject->expected.time);
		seconds_cell(table, subject->expected.low);
		seconds_cell(table, subject->expected.high);
		seconds_cell(table, subject->expected.time * fmin(nodes, fmax(1, holders)));
		table_real(table, subject->timed ? estimate(study, subject, MEASURE_CALLS, nodes).time : NAN, 0);
	}
}

/* The laws, or what they give on some number of nodes. */
static int write_study(const struct place *place, long nodes, struct table *table)
{
	struct study study;
	int result = study_open(&study, place);
	if (result == 0 && study.size_count < LAW_SIZES_MIN)
		refuse(&study, table);
	else if (result == 0 && nodes)
		write_prediction(&study, nodes, table);
	else if (result == 0)
		write_models(&study, table);
	study_close(&study);
	return result;
}

int models_table(const struct place *place, struct table *table)
{
	return write_study(place, 0, table);
}

static const char readme[] =
	"predict/N is the profile that the laws in ../models expect on N nodes, as in\n\n"
	"\tcat predict/1024\n\n"
	"`time` is for one node, and `low` and `high` are its likely range. `total` and `calls` are for\n"
	"all nodes, as in `profile`. The row " RUN_NAME " is the whole run.\n";

static int find_entry(const struct place *place, const char *path)
{
	(void)place;
	if (strcmp(path, "README") == 0)
		return ENTRY_FILE;
	if (*path != '0' && path[strspn(path, "0123456789")] == '\0' && strtol(path, NULL, 10) <= NODES_MAX)
		return ENTRY_TABLE;
	fault("predict/ takes a number of nodes from 1 to %d, not %s", NODES_MAX, path);
	return ENTRY_ABSENT;
}

static int list_entries(const struct place *place, const char *path, entry_visitor *visit, void *context)
{
	(void)place, (void)path;
	visit(context, "README", ENTRY_FILE);
	return 0;
}

static int readme_file(const struct place *place, const char *path, struct sink *sink)
{
	(void)place, (void)path;
	sink_text(sink, readme);
	return 0;
}

static int prediction_table(const struct place *place, const char *path, struct table *table)
{
	return write_study(place, strtol(path, NULL, 10), table);
}

const struct subtree predict_subtree = {find_entry, list_entries, readme_file, prediction_table};

#include "filters/replay/tune.h"

#include <math.h>

#include "filters/replay/analysis/works.h"
#include "filters/replay/predict/derive.h"

const char whatif_usage[] =
	"whatif/SETTINGS/ is the whole tree of a predicted run. Settings are joined by commas; the rest stays as measured.\n"
	"\n"
	"    latency=2us  bandwidth=10GB  overhead=500ns  eager=64kB   the network; tune/model has the fitted values\n"
	"    net=ideal                      communication takes no time, and only the waiting for partners remains\n"
	"    cpu=2  cpu@3=2  cpu@NAME=2     computing is twice as fast: everywhere, on node 3, in a routine or before a site\n"
	"    io=4                           calls on files are four times as fast\n"
	"    balance=all  balance=NAME      that work is spread evenly between collectives of all nodes\n"
	"    balance=threads  serial=4      threads get even shares; what lies outside parallel regions is four times as fast\n"
	"    net=ideal,except=NAME          but not the calls of that name or site; likewise after a balance, for some work\n"
	"    skip=NAME                      the collective, I/O or thread calls of that name or site are free\n"
	"\n"
	"    grep span info whatif/latency=2us,bandwidth=10GB/info\n"
	"\n"
	"aims-predict(1) says what a replay cannot know.\n";

int waits_table(struct trace *trace, struct table *table)
{
	const struct costs *waits = waits_of(trace);
	if (!waits)
		return -1;
	table_begin(table, TABLE_ALIGNED, "pattern node site count time name");
	COSTS_EACH (waits, row) {
		table_text(table, use_names[row->key.use]);
		table_integer(table, row->key.node);
		table_word(table, row->key.code.site);
		table_integer(table, row->count);
		table_seconds(table, row->time);
		table_word(table, row->key.code.name);
	}
	return 0;
}

static const struct word *routine_of(const struct sampled_works *works, const struct cost *row, int64_t delay)
{
	return row->key.use == USE_COMPUTING ? routine_to_blame(works, row->key.node, row->key.code, delay) : NULL;
}

static void code_cells(struct table *table, const struct cost *row, const struct word *routine, int64_t total)
{
	table_integer(table, row->key.node);
	table_word(table, row->key.code.name);
	table_word(table, row->key.code.site);
	table_word(table, row->key.code.after);
	table_text(table, routine == word_of(ROUTINE_OFF_CPU) ? USE_NAME_OFF_CPU : use_names[row->key.use]);
	table_seconds(table, row->time);
	table_real(table, 100.0 * (double)row->time / (double)total, 2);
}

int causes_table(struct trace *trace, struct table *table)
{
	const struct costs *causes = causes_of(trace);
	const struct sampled_works *works = causes ? sampled_works_of(trace) : NULL;
	if (!works)
		return -1;
	struct map rows = MAP_OF(struct cost);
	COSTS_EACH (causes, row) {
		struct cost any_pattern = *row;
		any_pattern.key.pattern = 0;
		cost_add(&rows, &any_pattern);
	}
	struct costs joined = costs_split_sleep(&rows);
	table_begin(table, TABLE_ALIGNED, "node name site after use time percent direct routine");
	COSTS_EACH (&joined, row) {
		const struct word *routine = routine_of(works, row, row->time);
		code_cells(table, row, routine, joined.total);
		table_seconds(table, row->direct);
		table_word(table, routine);
	}
	map_free(&rows);
	return 0;
}

int critpath_table(struct trace *trace, struct table *table)
{
	const struct costs *path = critical_path_of(trace);
	const struct sampled_works *works = path ? sampled_works_of(trace) : NULL;
	if (!works)
		return -1;
	table_begin(table, TABLE_ALIGNED, "node name site after use time percent routine");
	struct map shown = MAP_OF(struct cost);
	struct costs rows = costs_with_sleep(path, &shown);
	COSTS_EACH (&rows, row) {
		const struct word *routine = routine_of(works, row, 0);
		code_cells(table, row, routine, path->total);
		table_word(table, routine);
	}
	map_free(&shown);
	return 0;
}

static struct table *keyed(struct table *table, const char *key)
{
	table_text(table, key);
	return table;
}

static void count_or_none(struct table *table, int64_t count, bool known)
{
	if (known)
		table_integer(table, count);
	else
		table_none(table);
}

/* POP's multiplicative model: each figure over all threads is that of MPI times that of OpenMP. */
static void hybrid_rows(const struct efficiency *all, struct table *table)
{
	static const char *const names[] = {"parallel", "load-balance", "communication"};
	double mean = all->mean_computing, most = all->max_computing;
	double hybrid[] = {mean / all->run_time, mean / most, most / all->run_time};
	double mpi[] = {all->parallel, all->load_balance, all->communication};
	table_integer(keyed(table, "threads"), all->threads);
	for (size_t i = 0; i < COUNT(names); i++)
		table_real(keyed(table, word_format("hybrid-%s", names[i])->text), hybrid[i], 4);
	for (size_t i = 0; i < COUNT(names); i++)
		table_real(keyed(table, word_format("openmp-%s", names[i])->text), hybrid[i] / mpi[i], 4);
}

int efficiency_table(struct trace *trace, struct table *table)
{
	const struct efficiency *efficiency = efficiency_of(trace);
	if (!efficiency)
		return -1;
	table_begin(table, TABLE_PAIRS, "key value");
	table_real(keyed(table, "parallel"), efficiency->parallel, 4);
	table_real(keyed(table, "load-balance"), efficiency->load_balance, 4);
	table_real(keyed(table, "communication"), efficiency->communication, 4);
	table_real(keyed(table, "serialization"), efficiency->serialization, 4);
	table_real(keyed(table, "transfer"), efficiency->transfer, 4);
	table_seconds(keyed(table, "run-time"), efficiency->run_time);
	table_seconds(keyed(table, "ideal-run-time"), efficiency->ideal_run_time);
	table_seconds(keyed(table, "mean-useful"), efficiency->mean_useful);
	table_seconds(keyed(table, "max-useful"), efficiency->max_useful);
	count_or_none(keyed(table, "busiest-node"), efficiency->busiest, efficiency->busiest != NONE);
	if (efficiency->threads > (int64_t)GREATER(trace->node_count, 1))
		hybrid_rows(efficiency, table);
	return 0;
}

int coverage_table(struct trace *trace, struct table *table)
{
	const struct coverage *coverage = coverage_of(trace);
	if (!coverage)
		return -1;
	table_begin(table, TABLE_PAIRS, "key value");
	table_integer(keyed(table, "messages"), coverage->messages);
	table_integer(keyed(table, "collectives"), coverage->collectives);
	table_integer(keyed(table, "unmatched-sends"), coverage->lone_sends);
	table_integer(keyed(table, "unmatched-receives"), coverage->lone_receives);
	table_integer(keyed(table, "partial-collectives"), coverage->lone_collectives);
	table_integer(keyed(table, "unfinished-calls"), coverage->unfinished);
	table_integer(keyed(table, "backward"), coverage->backward);
	table_integer(keyed(table, "unrecorded"), coverage->unrecorded);
	return 0;
}

int model_table(struct trace *trace, struct table *table)
{
	const struct model *model = model_of(trace);
	if (!model)
		return -1;
	table_begin(table, TABLE_PAIRS, "key value");
	table_real(keyed(table, "latency"), model->knows_latency ? model->latency / SECOND : NAN, 9);
	table_real(keyed(table, "bandwidth"), model->knows_bandwidth ? SECOND / link_per_byte(trace, model) : NAN, 0);
	table_real(keyed(table, "overhead"), model->knows_overhead ? model->overhead / SECOND : NAN, 9);
	count_or_none(keyed(table, "eager"), model->eager, model->knows_eager);
	table_real(keyed(table, "error-percent"), 100 * model->error, 1);
	table_integer(keyed(table, "transits"), model->transits);
	count_or_none(keyed(table, "smallest"), model->smallest, model->transits);
	count_or_none(keyed(table, "largest"), model->largest, model->transits);
	table_integer(keyed(table, "sends"), model->sends);
	const struct word *unknown = word_format(
		"%s%s%s%s", model->knows_latency ? "" : ",latency", model->knows_bandwidth ? "" : ",bandwidth",
		model->knows_overhead ? "" : ",overhead", model->knows_eager ? "" : ",eager");
	table_text(keyed(table, "undetermined"), unknown ? unknown->text + 1 : NULL);
	return 0;
}

int links_table(struct trace *trace, struct table *table)
{
	static const char *const reaches[REACHES] = {"within", "between"};
	const struct model *model = model_of(trace);
	if (!model)
		return -1;
	table_begin(table, TABLE_ALIGNED, "hosts from to transits start bandwidth sharing");
	for (int i = 0; i < REACHES * SIZE_RANGES; i++) {
		int reach = i / SIZE_RANGES, range = i % SIZE_RANGES;
		const struct size_fit *fit = &model->fits[reach][range];
		if (!fit->transits)
			continue;
		table_text(table, reaches[reach]);
		table_integer(table, range_starts[range]);
		count_or_none(table, range + 1 < SIZE_RANGES ? range_starts[range + 1] - 1 : 0,
			      range + 1 < SIZE_RANGES);
		table_integer(table, fit->transits);
		table_real(table, fit->empty / SECOND, 9);
		table_real(table, fit->per_byte > 0 ? SECOND / fit->per_byte : NAN, 0);
		table_real(table, reach == REACH_BETWEEN ? sharing_of(causal_trace_of(trace))->mean : NAN, 2);
	}
	return 0;
}

int sensitivity_table(struct trace *trace, struct table *table)
{
	static const int decimals[PARAMETERS] = {9, 0, 4};
	const struct sensitivity *sensitivity = sensitivity_of(trace);
	if (!sensitivity)
		return -1;
	table_begin(table, TABLE_ALIGNED, "parameter factor value span percent basis");
	for (int parameter = 0; parameter < PARAMETERS; parameter++)
		for (int step = 0; step < SENSITIVITY_STEPS; step++) {
			const struct sensitivity_point *point = &sensitivity->points[parameter][step];
			table_text(table, parameter_names[parameter]);
			table_real(table, point->factor, 4);
			table_real(table, point->value, decimals[parameter]);
			table_seconds(table, point->span);
			table_real(table,
				   sensitivity->span ? 100.0 * (double)point->span / (double)sensitivity->span : NAN,
				   2);
			table_text(table, sensitivity->assumed[parameter] ? "assumed" : "measured");
		}
	return 0;
}

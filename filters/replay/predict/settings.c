#include "filters/replay/predict/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "filters/replay/analysis/routines.h"
#include "filters/replay/predict/named.h"
#include "filters/replay/predict/predict.h"
#include "filters/replay/predict/shares.h"
#include "monitor/trace/event/sample.h"

#define VALID \
	"latency=2us, bandwidth=10GB, overhead=1us, eager=64kB, net=ideal, cpu=2, cpu@NODE=2, cpu@NAME=2, " \
	"serial=2, teams=2, cores=own, io=4, balance=all, balance=threads, balance=NAME, except=NAME and skip=NAME"
#define FACTOR_MAX 1e9

struct unit {
	const char *name;
	double size;
};

static const struct unit time_units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}, {0}};
static const struct unit no_units[] = {{"", 1}, {0}};
static const struct unit byte_units[] = {
	{"", 1},	  {"B", 1},	    {"k", 1e3},	      {"K", 1e3},      {"kB", 1e3}, {"KB", 1e3},
	{"M", 1e6},	  {"MB", 1e6},	    {"G", 1e9},	      {"GB", 1e9},     {"T", 1e12}, {"TB", 1e12},
	{"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 0x1p40}, {0},
};

/* NaN unless the text is a plain number, not negative, with one of the units. */
static double quantity(const char *text, const struct unit *unit)
{
	char *end;
	double number = strtod(text, &end);
	if (end == text || !strchr("0123456789.", *text) || strpbrk(text, "xX") || !isfinite(number))
		return NAN;
	for (; unit->name; unit++)
		if (strcmp(end, unit->name) == 0)
			return number * unit->size;
	return NAN;
}

static double factor_in(const char *text)
{
	double factor = quantity(text, no_units);
	return factor >= 1 / FACTOR_MAX && factor <= FACTOR_MAX ? factor : NAN;
}

const struct word *settings_name(const struct word *name)
{
	const char *text = word_text(name);
	char *token = allocate(strlen(text) + 1, 4);
	/* A name of digits alone would read as a node. */
	const char *also = strspn(text, "0123456789") == strlen(text) ? "0123456789" : ",/@=";
	const struct word *word = word_intern(token, token_escape(token, text, strlen(text), also));
	free(token);
	return word;
}

bool activity_is_call_of(const struct activity *activity, const struct word *name)
{
	return !use_is_work(activity->key.use) &&
	       (activity->key.code.name == name || activity_has_site(activity, name));
}

bool activity_is_skipped_by(const struct activity *activity, const struct word *name)
{
	return (activity->type.class == CALL_COLLECTIVE || call_is_io(activity->type) ||
		activity->type.class == CALL_WIN_FENCE || call_needs_target(activity->type) ||
		activity->key.use == USE_THREADING) &&
	       activity_is_call_of(activity, name);
}

static bool any_activity(const struct graph *graph, typeof(activity_is_call_of) *is_named, const struct word *name)
{
	for (size_t i = 0; name && i < graph->activities.all.count; i++)
		if (is_named(activity_at(&graph->activities, i), name))
			return true;
	return false;
}

static bool any_computes_in(const struct graph *graph, const struct word *name)
{
	for (size_t i = 0; name && i < graph->activities.all.count; i++)
		if (activity_computes_in(&graph->activities, i, name))
			return true;
	return false;
}

/* Each gives -1 with a fault if the graph has no such thing. */
typedef int name_check(const struct graph *, const struct word *name);

static int look_up_skipped(const struct graph *graph, const struct word *name)
{
	return any_activity(graph, activity_is_skipped_by, name)
		       ? 0
		       : fault("no collective or I/O call has the name or site '%s'", name ? name->token : "");
}

static int look_up_call(const struct graph *graph, const struct word *name)
{
	return any_activity(graph, activity_is_call_of, name)
		       ? 0
		       : fault("no call has the name or site '%s'", name ? name->token : "");
}

static int look_up_place(const struct graph *graph, const struct word *name)
{
	return any_computes_in(graph, name)
		       ? 0
		       : fault("no region has the name '%s', and no computing that site", name ? name->token : "");
}

static int look_up_work(const struct graph *graph, const struct word *name)
{
	struct named_work work;
	int result = named_open(&work, graph, name);
	if (result == 0 && (!name || named_is_empty(&work)))
		result = fault("no region has the name '%s', nor any sampled routine, and no computing that site",
			       name ? name->token : "");
	named_close(&work);
	return result;
}

static int look_up(struct trace *trace, const char *token, name_check *check, const struct word **name)
{
	if (!trace)
		return 0;
	const struct graph *graph = graph_of(trace);
	*name = word_of_token(token, strlen(token));
	return graph ? check(graph, *name) : -1;
}

static int add_name(struct trace *trace, struct names *names, const char *token, name_check *check)
{
	if (names->count == NAMES_MAX)
		return fault("it can be given at most %d times", NAMES_MAX);
	return look_up(trace, token, check, &names->all[names->count++]);
}

static int set(struct setting *setting, double value, const char *wanted)
{
	if (!(value >= 0 && value < (double)TIME_MAX))
		return fault("it takes %s", wanted);
	if (setting->set)
		return fault("it is set twice");
	*setting = (struct setting){true, value};
	return 0;
}

/* `where` is what follows "cpu": nothing, @NODE, @NAME or @NODE@NAME. NULL is for "serial". */
static int add_speedup(struct trace *trace, struct settings *settings, const char *where, const char *value)
{
	struct speedup speedup = {NONE, NULL, factor_in(value), .serial = !where};
	where = where ?: "";
	if (isnan(speedup.factor))
		return fault("it takes a factor above 0, such as 2 or 0.5");
	if (settings->speedup_count == SPEEDUPS_MAX)
		return fault("at most %d speeds can be set", SPEEDUPS_MAX);
	size_t digits = *where ? strspn(where + 1, "0123456789") : 0;
	if (digits && (where[1 + digits] == '@' || !where[1 + digits])) {
		long node = strtol(where + 1, NULL, 10);
		if (node >= NODES_MAX || (trace && !trace_node(trace, (int32_t)node)))
			return fault("the trace has no such node");
		speedup.node = (int32_t)node;
		where += 1 + digits;
	}
	if (*where && look_up(trace, where + 1, look_up_work, &speedup.name) < 0)
		return -1;
	settings->speedups[settings->speedup_count++] = speedup;
	return 0;
}

static bool is_sampled_within(const struct costs *sampled, const struct word *first, const struct word *second)
{
	COSTS_EACH (sampled, row)
		if (frame_of(row->key.path, first) && frame_of(row->key.path, second))
			return true;
	return false;
}

static int give_cores(struct trace *trace, struct settings *settings, const char *value)
{
	const struct word *off_cpu = word_of(ROUTINE_OFF_CPU);
	if (strcmp(value, "own") != 0)
		return fault("it can only be own");
	settings->own_cores = true;
	const struct costs *sampled = trace ? sampled_of(trace) : NULL;
	if (!sampled)
		return trace ? -1 : 0;
	return is_sampled_within(sampled, off_cpu, off_cpu) ? add_speedup(trace, settings, "@" ROUTINE_OFF_CPU, "1e9")
							    : 0;
}

/* The settings so far. */
struct settings_reading {
	struct trace *trace;
	struct settings *settings;
	struct names *exceptions; /* those of the latest setting, or NULL if it can have none */
};

/* A routine is known only by its share of a stretch, so the shares of two must not hold the same time. */
static int check_apart(const struct graph *graph, const struct word *first, const struct word *second)
{
	if (first == second)
		return fault("it is set twice");
	if (!graph || !first || !second || any_computes_in(graph, first) || any_computes_in(graph, second))
		return 0;
	const struct costs *sampled = sampled_of(graph->partition.trace);
	if (sampled && is_sampled_within(sampled, first, second))
		return fault("one of %s and %s runs inside the other, so give just one", first->token, second->token);
	return sampled ? 0 : -1;
}

/* That of all computing stays last. */
static int balance_nodes(struct settings_reading *reading, const struct graph *graph, const struct word *name)
{
	struct settings *settings = reading->settings;
	struct balanced_work *first = settings->balances, *place = first + settings->balance_count;
	if (settings->balance_count == BALANCES_MAX)
		return fault("it can be given at most %d times", BALANCES_MAX);
	for (const struct balanced_work *other = first; other < place; other++)
		if (check_apart(graph, other->name, name) < 0)
			return -1;
	if (place > first && !place[-1].name) {
		*place = place[-1];
		place--;
	}
	*place = (struct balanced_work){.name = name};
	settings->balance_count++;
	reading->exceptions = &place->uneven;
	return 0;
}

static int add_balance(struct settings_reading *reading, const char *value)
{
	struct settings *settings = reading->settings;
	const struct graph *graph = reading->trace ? graph_of(reading->trace) : NULL;
	const struct word *name = word_of_token(value, strlen(value));
	if (reading->trace && !graph)
		return -1;
	if (strcmp(value, "all") == 0)
		return balance_nodes(reading, graph, NULL);
	if (graph && !shares_are_named(graph, name) && look_up_work(graph, name) < 0)
		return strcmp(value, "threads") ? -1 : fault("the run has no barriers or parallel regions of threads");
	if (!graph || !shares_are_named(graph, name))
		return balance_nodes(reading, graph, name);
	if (settings->balances_threads)
		return fault("it is set twice");
	settings->balances_threads = true;
	settings->balanced_region = name;
	return 0;
}

static bool follows_balance(const struct settings_reading *reading)
{
	return reading->exceptions && reading->exceptions != &reading->settings->costly;
}

static int add_exception(struct settings_reading *reading, const char *value)
{
	if (!reading->exceptions)
		return fault("it must follow net=ideal, or a balance of the nodes");
	return add_name(reading->trace, reading->exceptions, value,
			follows_balance(reading) ? look_up_place : look_up_call);
}

static int apply(struct settings_reading *reading, const char *key, const char *value)
{
	struct trace *trace = reading->trace;
	struct settings *settings = reading->settings;
	if (strcmp(key, "except") == 0)
		return add_exception(reading, value);
	reading->exceptions = strcmp(key, "net") == 0 ? &settings->costly : NULL;
	if (strcmp(key, "latency") == 0 || strcmp(key, "overhead") == 0)
		return set(*key == 'l' ? &settings->latency : &settings->overhead, quantity(value, time_units),
			   "a time, in s, ms, us or ns");
	if (strcmp(key, "bandwidth") == 0)
		return set(&settings->per_byte, SECOND / quantity(value, byte_units), "bytes a second, above 0");
	if (strcmp(key, "eager") == 0)
		return set(&settings->eager, quantity(value, byte_units), "a size in bytes");
	if (strcmp(key, "io") == 0)
		return set(&settings->io, factor_in(value), "a factor above 0, such as 4 or 0.5");
	if (strcmp(key, "net") == 0)
		return (settings->ideal = strcmp(value, "ideal") == 0) ? 0 : fault("it can only be ideal");
	if (strcmp(key, "cpu") == 0 || strncmp(key, "cpu@", 4) == 0)
		return add_speedup(trace, settings, key + 3, value);
	if (strcmp(key, "teams") == 0)
		return add_speedup(trace, settings, "@" TEAM_REGION, value)
			       ?: set(&settings->teams, quantity(value, no_units), "a factor");
	if (strcmp(key, "cores") == 0)
		return give_cores(trace, settings, value);
	if (strcmp(key, "serial") == 0)
		return add_speedup(trace, settings, NULL, value);
	if (strcmp(key, "balance") == 0)
		return add_balance(reading, value);
	if (strcmp(key, "skip") == 0)
		return add_name(trace, &settings->skipped, value, look_up_skipped);
	return fault("there is no such setting");
}

static int parse_one(struct settings_reading *reading, const char *text)
{
	char *key = must_alloc(strdup(text)),
	     *equals = strncmp(key, "cpu", 3) == 0 ? strrchr(key, '=') : strchr(key, '=');
	if (equals)
		*equals = 0;
	int result = equals ? apply(reading, key, equals + 1) : fault("it has no value");
	free(key);
	if (result < 0 && fault_code() != FAULT_INPUT)
		return -1;
	return result < 0 ? fault_wrap("bad setting '%.200s': %s; valid are " VALID, text, fault_text()) : 0;
}

/* Adds to `unbalanced` the text of each setting but the balances of the nodes, and their exceptions. */
static int parse_all(struct trace *trace, const char *text, struct settings *settings, struct buffer *unbalanced)
{
	*settings = (struct settings){0};
	struct settings_reading reading = {trace, .settings = settings};
	char *copy = must_alloc(strdup(text)), *rest = copy;
	int result = 0;
	while (rest && result == 0) {
		const char *one = strsep(&rest, ",");
		result = parse_one(&reading, one);
		if (unbalanced && !follows_balance(&reading))
			buffer_print(unbalanced, "%s%s", unbalanced->length ? "," : "", one);
	}
	free(copy);
	return result;
}

int settings_parse(struct trace *trace, const char *text, struct settings *settings)
{
	return parse_all(trace, text, settings, NULL);
}

int settings_without_balance(struct trace *trace, const char *text, const struct word **rest)
{
	struct buffer unbalanced = {0};
	int result = parse_all(trace, text, &(struct settings){0}, &unbalanced);
	*rest = word_take(&unbalanced);
	return result;
}

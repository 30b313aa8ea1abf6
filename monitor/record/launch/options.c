#include "monitor/record/launch/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/base/buffer.h"
#include "monitor/base/options.h"
#include "monitor/base/word.h"
#include "monitor/part/environment.h"
#include "monitor/record/launch/choice.h"

enum { SIZE_MIN = 4096 };

static const char *check_size(const char *text)
{
	static const char units[] = "KMGT";
	char *end;
	double bytes = strtod(text, &end);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	bool binary = unit && end[1] == 'i';
	for (const char *each = units; unit && each <= unit; each++)
		bytes *= binary ? 1024 : 1000;
	end += unit ? 1 + binary : 0;
	if (end != text && (!*end || strcasecmp(end, "B") == 0) && bytes >= SIZE_MIN && bytes < 1e17)
		return word_format("%.0f", bytes)->text;
	fault("it takes a size of at least 4096 bytes, such as 500M or 2GiB");
	return NULL;
}

/* Those from FIRST_SETTING on go to the monitor, in the environment. */
enum { OUTPUT, HELP, FIRST_SETTING };

static const struct option_row rows[] = {
	[OUTPUT] = {'o', "output", "FILE", "the trace (trace.aims); an earlier FILE is kept"},
	[HELP] = {'h', "help", NULL, NULL},
	{0, "fold", NULL, "make one line of a run of fruitless polls"},
	{0, "max-size", "SIZE", "past this size, such as 500M, keep totals and some windows of events"},
	{0, "summary", NULL, "keep only the totals of each call and site"},
	{0, "without", "LIST", "leave out some of paths,samples,threads,io,memory"},
	{0, "regions", "LIST", "record only the regions that match a pattern, such as 'solve*,smooth'"},
	{0, "exclude-regions", "LIST", "record none of those"},
	{0, "no-throttle", NULL, "time a region however often it is entered, and however briefly"},
	{0, "counters", "LIST", "read counters at each call and region, such as cpu,faults,PAPI_TOT_INS"},
	{0, "sample", "HZ", "sample stacks so many times a second of CPU time"},
	{0, "no-source", NULL, "leave the program's source text out of the trace"},
	{0, "pvm", NULL, "start a private PVM daemon for the run if none is running"},
	{0, "no-traffic", NULL, "send nothing over MPI"},
	{0},
};

static const struct {
	const char *option;
	const char *(*check)(const char *); /* gives the value for the monitor, or NULL with a fault */
} checks[] = {
	{"max-size", check_size}, {"counters", counters_check}, {"sample", sampling_check}, {"without", without_check}};

static void __attribute__((noreturn)) print_help(void)
{
	printf("usage: aimsfs record [-o FILE] [OPTION...] [--] COMMAND...\n"
	       "Runs an MPI or PVM job under the monitor, and writes its trace.\n\n%s",
	       options_describe(rows));
	exit(fflush(stdout) != 0);
}

static void __attribute__((noreturn)) refuse(const char *what, const char *why)
{
	say("record: %s%s%s; see `aimsfs record --help`", what, *what ? ": " : "", why);
	exit(EXIT_WRONG_CALL);
}

static void pass_on(const struct option_row *row, const char *value)
{
	struct buffer name = {0};
	buffer_print(&name, "AIMSFS_%s", row->name);
	for (char *c = must_alloc(name.data); *c; c++)
		*c = *c == '-' ? '_' : (char)toupper((unsigned char)*c);
	if (value)
		setenv(name.data, value, 1);
	else
		unsetenv(name.data);
	buffer_free(&name);
}

static void take(const struct option_row *row)
{
	const char *value = row->argument ? optarg : "1";
	for (size_t i = 0; i < COUNT(checks); i++)
		if (strcmp(checks[i].option, row->name) == 0 && !(value = checks[i].check(value)))
			refuse(word_format("--%s %s", row->name, optarg)->text, fault_text());
	if (strcmp(row->name, "without") == 0 && getenv("AIMSFS_WITHOUT"))
		value = word_format("%s,%s", getenv("AIMSFS_WITHOUT"), value)->text;
	pass_on(row, value);
}

int options_read(int argc, char **argv, const char **output)
{
	for (const struct option_row *row = rows + FIRST_SETTING; row->name; row++)
		pass_on(row, NULL);
	for (int place; (place = option_next(argc, argv, rows, OPTIONS_FIRST)) != OPTIONS_END;) {
		if (place == OPTION_WRONG)
			refuse("", fault_text());
		else if (place == HELP)
			print_help();
		else if (place == OUTPUT)
			*output = optarg;
		else
			take(&rows[place]);
	}
	if (getenv("AIMSFS_SUMMARY") && (getenv("AIMSFS_COUNTERS") || getenv("AIMSFS_SAMPLE")))
		refuse("--summary", "it keeps no counters and no samples");
	if (getenv("AIMSFS_SAMPLE") && list_has(getenv("AIMSFS_WITHOUT"), "samples"))
		refuse("--sample", "--without leaves samples out");
	if (optind == argc)
		refuse("", "a command is needed");
	return optind;
}

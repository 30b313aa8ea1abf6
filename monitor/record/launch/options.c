#include "monitor/record/launch/options.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/buffer.h"
#include "monitor/base/word.h"
#include "monitor/record/launch/choice.h"

enum { EXIT_WRONG_CALL = 2, SIZE_MIN = 4096, FIRST_ROW = 256 };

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

static const struct option_row {
	const char *name, *argument, *help;
	const char *(*check)(const char *); /* gives the value for the monitor, or NULL with a fault */
} rows[] = {
	{"fold", NULL, "make one line of a run of fruitless polls", NULL},
	{"max-size", "SIZE", "keep only as much of the run's beginning as fits, such as 500M", check_size},
	{"summary", NULL, "keep only the totals of each call and site", NULL},
	{"regions", "LIST", "record only the regions that match a pattern, such as 'solve*,smooth'", NULL},
	{"exclude-regions", "LIST", "record none of those", NULL},
	{"no-throttle", NULL, "time a region however often it is entered, and however briefly", NULL},
	{"counters", "LIST", "read counters at each call and region, such as cpu,faults,PAPI_TOT_INS", counters_check},
	{"sample", "HZ", "sample stacks so many times a second of CPU time", sampling_check},
	{"no-source", NULL, "leave the program's source text out of the trace", NULL},
	{"pvm", NULL, "start a private PVM daemon for the run if none is running", NULL},
	{"no-traffic", NULL, "send nothing over MPI, for jobs in which some ranks cannot be recorded", NULL},
};

static void __attribute__((noreturn)) print_help(void)
{
	printf("usage: aimsfs record [-o FILE] [OPTION...] [--] COMMAND...\n"
	       "Runs an MPI or PVM job under the monitor, and writes its trace.\n\n"
	       "  %-24s%s\n",
	       "-o, --output FILE", "the trace (trace.aims); an earlier FILE is kept");
	for (const struct option_row *row = rows; row < rows + COUNT(rows); row++)
		printf("  %-24s%s\n", word_format("--%s %s", row->name, row->argument ? row->argument : "")->text,
		       row->help);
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
	if (row->check && !(value = row->check(value)))
		refuse(word_format("--%s %s", row->name, optarg ? optarg : "")->text, fault_text());
	pass_on(row, value);
}

int options_read(int argc, char **argv, const char **output)
{
	struct option options[COUNT(rows) + 3] = {{"output", required_argument, NULL, 'o'}, {"help", 0, NULL, 'h'}};
	for (size_t i = 0; i < COUNT(rows); i++) {
		options[i + 2] = (struct option){rows[i].name, rows[i].argument != NULL, NULL, FIRST_ROW + (int)i};
		pass_on(&rows[i], NULL);
	}
	for (int letter; (letter = getopt_long(argc, argv, "+:o:h", options, NULL)) != -1;) {
		if (letter == 'h')
			print_help();
		else if (letter == 'o')
			*output = optarg;
		else if (letter >= FIRST_ROW)
			take(&rows[letter - FIRST_ROW]);
		else
			refuse(letter == '?' && optopt > 0 && optopt < FIRST_ROW ? word_format("-%c", optopt)->text
										 : argv[optind - 1],
			       letter == ':' ? "it needs a value" : "there is no such option");
	}
	if (getenv("AIMSFS_SUMMARY") && (getenv("AIMSFS_COUNTERS") || getenv("AIMSFS_SAMPLE")))
		refuse("--summary", "it keeps no counters and no samples");
	if (optind == argc)
		refuse("", "a command is needed");
	return optind;
}

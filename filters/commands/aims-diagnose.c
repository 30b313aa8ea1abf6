#include <stdlib.h>
#include <string.h>

#include "filters/commands/filter.h"
#include "filters/diagnosis/diagnosis.h"
#include "filters/diagnosis/facts.h"

enum { EXIT_ABOVE = 3 };

static const char *own_rules, *limit_option;
static double limit;
static bool is_above;

static struct diagnosis *diagnose(struct trace *trace)
{
	struct diagnosis *diagnosis = diagnosis_make(trace, own_rules);
	if (diagnosis && limit_option)
		BUFFER_EACH (&diagnosis->findings, struct finding, finding)
			is_above |= finding->fatal || finding->percent > limit;
	return diagnosis;
}

static int read_limit(const struct filter_choice *choice)
{
	char *end;
	if (!limit_option)
		return 0;
	if (choice->file == facts_file)
		return fault("--fail-above needs findings, and the facts have none");
	limit = strtod(limit_option, &end);
	if (end == limit_option || end[*end == '%'] || !(limit >= 0 && limit <= 100))
		return fault("--fail-above takes a percentage from 0 to 100, not %s", limit_option);
	return 0;
}

static int print_diagnosis(struct trace *trace, struct sink *sink)
{
	struct diagnosis *diagnosis = diagnose(trace);
	if (!diagnosis)
		return -1;
	diagnosis_print(diagnosis, sink);
	diagnosis_free(diagnosis);
	return 0;
}

static int print_findings(struct trace *trace, struct table *table)
{
	struct diagnosis *diagnosis = diagnose(trace);
	if (!diagnosis)
		return -1;
	diagnosis_tabulate(diagnosis, table);
	diagnosis_free(diagnosis);
	return 0;
}

/* Of two, the filter's main would keep only the last, and the other's rules would be lost in silence. */
static bool names_rules_twice(char **arguments)
{
	int count = 0;
	for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
		count += strncmp(*arguments, "-r", 2) == 0 || strncmp(*arguments, "--r", 3) == 0;
	return count > 1;
}

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"diagnosis", .file = print_diagnosis, .basis = BASIS_OWN},
		{"findings", .table = print_findings, .basis = BASIS_OWN},
		{"facts", .file = facts_file},
		{0},
	};
	static const struct filter_option options[] = {
		{{'r', "rules", "PATH", "add the CLIPS rules of a file, or of a folder's .clp files"}, &own_rules},
		{{0, "fail-above", "PERCENT", "exit with 3 if a finding loses more of the run, or ended it"},
		 &limit_option},
		{{0}, NULL},
	};
	struct filter filter = {.help = "Says what is slow in a run, whose fault it is, and what to try.",
				.choices = choices,
				.options = options,
				.prepare = read_limit};
	if (names_rules_twice(argv + 1)) {
		say("-r may be given once; put several files of rules in a folder, and name that");
		return 2;
	}
	return filter_main(&filter, argc, argv) ?: is_above ? EXIT_ABOVE : 0;
}

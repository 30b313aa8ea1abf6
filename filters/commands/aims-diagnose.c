#include <string.h>

#include "filters/commands/filter.h"
#include "filters/diagnosis/diagnosis.h"
#include "filters/diagnosis/facts.h"

static const char *own_rules;

static int print_diagnosis(struct trace *trace, struct sink *sink)
{
	struct diagnosis *diagnosis = diagnosis_make(trace, own_rules);
	if (!diagnosis)
		return -1;
	diagnosis_print(diagnosis, sink);
	diagnosis_free(diagnosis);
	return 0;
}

static int print_findings(struct trace *trace, struct table *table)
{
	struct diagnosis *diagnosis = diagnosis_make(trace, own_rules);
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
		{"diagnosis", .file = print_diagnosis},
		{"findings", .table = print_findings},
		{"facts", .file = facts_file},
		{0},
	};
	static const struct filter_option options[] = {
		{{'r', "rules", "PATH", "add the CLIPS rules of a file, or of a folder's .clp files"}, &own_rules},
		{{0}, NULL},
	};
	struct filter filter = {.help = "Says what is slow in a run, whose fault it is, and what to try.",
				.choices = choices,
				.options = options};
	if (names_rules_twice(argv + 1)) {
		say("-r may be given once; put several files of rules in a folder, and name that");
		return 2;
	}
	return filter_main(&filter, argc, argv);
}

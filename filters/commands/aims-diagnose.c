#include "filters/diagnosis/diagnosis.h"
#include "filters/diagnosis/facts.h"
#include "filters/filter.h"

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

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"diagnosis", .file = print_diagnosis},
		{"findings", .table = print_findings},
		{"facts", .file = facts_file},
		{0},
	};
	static const struct filter_option options[] = {
		{'r', "rules", "PATH", "add the CLIPS rules of a file, or of a folder's .clp files", &own_rules},
		{0},
	};
	struct filter filter = {.help = "Says what is slow in a run, whose fault it is, and what to try.",
				.file = print_diagnosis,
				.choices = choices,
				.options = options};
	return filter_main(&filter, argc, argv);
}

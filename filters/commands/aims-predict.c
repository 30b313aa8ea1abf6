#include "filters/commands/filter.h"
#include "filters/replay/predict/predict.h"
#include "filters/tables/tables.h"
#include "filters/text/events.h"

static const char *settings;

static int check_settings(const struct filter_choice *choice)
{
	(void)choice;
	return whatif_check(NULL, settings);
}

static struct trace *predict(struct trace *trace)
{
	return whatif_trace(trace, settings);
}

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"events", .file = events_file}, {"info", .table = info_table, .basis = BASIS_OWN}, {0}};
	struct filter filter = {
		.help = "Predicts the run under other conditions, as the file whatif/SETTINGS/events does.\n"
			"SETTINGS are joined by commas: latency=2us, bandwidth=10GB, overhead=1us, eager=64kB, net=ideal,\n"
			"cpu=2, cpu@NODE=2, cpu@NAME=2, balance=all, balance=NAME, except=NAME, skip=NAME.",
		.choices = choices,
		.operand = {.name = "SETTINGS", .value = &settings},
		.prepare = check_settings,
		.view = predict,
	};
	return filter_main(&filter, argc, argv);
}

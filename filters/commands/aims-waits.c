#include "filters/commands/filter.h"
#include "filters/replay/tune.h"

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"waits", .table = waits_table},
		{"causes", .table = causes_table},
		{"critpath", .table = critpath_table},
		{"efficiency", .table = efficiency_table},
		{"coverage", .table = coverage_table},
		{"model", .table = model_table},
		{"sensitivity", .table = sensitivity_table},
		{0},
	};
	struct filter filter = {
		.help = "Prints the time lost waiting, by pattern, node and site, as the file tune/waits does.",
		.choices = choices,
	};
	return filter_main(&filter, argc, argv);
}

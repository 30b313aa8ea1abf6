#include "filters/commands/filter.h"
#include "filters/tables/tables.h"

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"profile", .table = profile_table, .basis = BASIS_TOTALS},
		{"nodes", .table = nodes_table, .basis = BASIS_TOTALS},
		{"sites", .table = sites_table, .basis = BASIS_TOTALS},
		{"io", .table = io_table, .basis = BASIS_TOTALS},
		{"info", .table = info_table, .basis = BASIS_OWN},
		{0},
	};
	struct filter filter = {
		.help = "Adds up calls and regions by name, as the file `profile` does.",
		.choices = choices,
	};
	return filter_main(&filter, argc, argv);
}

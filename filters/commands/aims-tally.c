#include "filters/commands/filter.h"
#include "filters/tables/tables.h"

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"profile", .table = profile_table}, {"nodes", .table = nodes_table}, {"sites", .table = sites_table},
		{"io", .table = io_table},	     {"info", .table = info_table},   {0},
	};
	struct filter filter = {
		.help = "Adds up calls and regions by name, as the file `profile` does.",
		.choices = choices,
	};
	return filter_main(&filter, argc, argv);
}

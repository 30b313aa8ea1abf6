#include "filters/commands/filter.h"
#include "filters/tables/tables.h"

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"messages", .table = messages_table},
		{"unmatched", .table = unmatched_table},
		{"matrix", .table = matrix_table, .basis = BASIS_TOTALS},
		{"sizes", .table = sizes_table, .basis = BASIS_TOTALS},
		{"collectives", .table = collectives_table, .basis = BASIS_TOTALS},
		{"comms", .table = comms_table, .basis = BASIS_TOTALS},
		{"windows", .table = windows_table, .basis = BASIS_TOTALS},
		{"pending", .table = pending_table},
		{0},
	};
	struct filter filter = {
		.help = "Pairs each send with its receive, as the file comm/messages does.",
		.choices = choices,
	};
	return filter_main(&filter, argc, argv);
}

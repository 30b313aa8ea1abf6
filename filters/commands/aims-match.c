#include "filters/commands/filter.h"
#include "filters/tables/tables.h"

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"messages", .table = messages_table},
		{"unmatched", .table = unmatched_table},
		{"matrix", .table = matrix_table},
		{"sizes", .table = sizes_table},
		{"collectives", .table = collectives_table},
		{"comms", .table = comms_table},
		{"windows", .table = windows_table},
		{"pending", .table = pending_table},
		{0},
	};
	struct filter filter = {
		.help = "Pairs each send with its receive, as the file comm/messages does.",
		.choices = choices,
	};
	return filter_main(&filter, argc, argv);
}

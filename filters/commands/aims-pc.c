#include "filters/commands/filter.h"
#include "filters/replay/predict/predict.h"
#include "filters/tables/tables.h"
#include "filters/text/events.h"

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"events", .file = events_file}, {"info", .table = info_table}, {0}};
	struct filter filter = {
		.help = "Repairs the clocks and takes the monitor's cost out, as the file corrected/events does.",
		.choices = choices,
		.view = corrected_trace,
	};
	return filter_main(&filter, argc, argv);
}

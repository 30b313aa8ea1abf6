#include <stdlib.h>

#include "filters/commands/filter.h"
#include "viewers/data/pictures.h"

static const char *width_option;
static size_t width = TEXT_WIDTH;

static int text_as_wide_as_asked(struct trace *trace, struct sink *sink)
{
	return timeline_text_of_width(trace, sink, width);
}

static int page_of_whole_trace(struct trace *trace, struct sink *sink)
{
	return page_html(&(struct place){.trace = trace, .view = ""}, sink);
}

static int read_width(const struct filter_choice *choice)
{
	if (!width_option)
		return 0;
	if (choice->file != text_as_wide_as_asked)
		return fault("-w is for timeline.txt only");
	char *end;
	width = strtoul(width_option, &end, 10);
	if (*end || width < TEXT_WIDTH_MIN || width > TEXT_WIDTH_MAX)
		return fault("-w takes a number from %d to %d, not %s", TEXT_WIDTH_MIN, TEXT_WIDTH_MAX, width_option);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct filter_choice choices[] = {
		{"timeline.txt", .file = text_as_wide_as_asked},
		{"timeline.svg", .file = timeline_svg},
		{"utilization.svg", .file = utilization_svg},
		{"profile.svg", .file = profile_svg},
		{"steps.svg", .file = steps_svg},
		{"memory.svg", .file = memory_svg, .basis = BASIS_TOTALS},
		{"matrix.svg", .file = matrix_svg, .basis = BASIS_TOTALS},
		{"sizes.svg", .file = sizes_svg, .basis = BASIS_TOTALS},
		{"flame.svg", .file = flame_svg, .basis = BASIS_TOTALS},
		{"sensitivity.svg", .file = sensitivity_svg},
		{"index.html", .file = page_of_whole_trace},
		{0},
	};
	static const struct filter_option options[] = {
		{{'w', "width", "COLUMNS", "the width of timeline.txt; 80 unless told"}, &width_option},
		{{0}, NULL},
	};
	struct filter filter = {.help = "Draws one of the pictures of view/. Without -f it is the timeline as text.",
				.choices = choices,
				.options = options,
				.prepare = read_width};
	return filter_main(&filter, argc, argv);
}

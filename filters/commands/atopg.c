#include "convert/formats/formats.h"
#include "filters/commands/filter.h"
#include "monitor/base/fault.h"

static const char *folder;

static int otf2_into_folder(struct trace *trace, struct sink *sink)
{
	(void)sink;
	return otf2_save(trace, folder);
}

static int check_folder(const struct filter_choice *choice)
{
	if (choice->file == otf2_into_folder && !folder)
		return fault("an OTF2 archive is many files, so -f otf2 needs -o FOLDER");
	if (choice->file != otf2_into_folder && folder)
		return fault("-o is for -f otf2; the other formats go to standard output");
	return 0;
}

int main(int argc, char **argv)
{
	static const struct filter_choice formats[] = {
		{"pablo", .file = pablo_file},
		{"paragraph", .file = paragraph_file},
		{"avs-fld", .file = avs_field_file},
		{"avs-inp", .file = avs_cells_file},
		{"explorer", .file = explorer_file},
		{"upshot", .file = upshot_file},
		{"paje", .file = paje_file},
		{"chrome", .file = chrome_file},
		{"perfetto", .file = perfetto_file},
		{"pprof", .file = pprof_file},
		{"otf2", .file = otf2_into_folder},
		{"aims", .file = aims_file},
		{0},
	};
	static const struct filter_option options[] = {
		{{'o', "output", "FOLDER", "where -f otf2 puts its archive"}, &folder},
		{{0}, NULL},
	};
	struct filter filter = {.help = "Prints a trace in another tool's format.",
				.choices = formats,
				.no_default = true,
				.options = options,
				.prepare = check_folder};
	return filter_main(&filter, argc, argv);
}

#include "fs/commands/command.h"
#include "fs/tree/file.h"
#include "monitor/base/privacy.h"

static const char help[] = "usage: aimsfs cat [-f] TRACE... PATH...\n"
			   "Prints files of the tree that `aimsfs mount TRACE...` would serve. It needs no FUSE.\n\n"
			   "  aimsfs cat trace.aims README\n"
			   "  aimsfs cat trace.aims profile time/2-3/comm/matrix\n"
			   "  aimsfs cat a.aims b.aims diff/a/b/profile\n\n";

static const struct option_row options[] = {
	{'f', "follow", NULL, "go on printing the file `follow` until its job has ended"},
	{0},
};

static int print_file(struct name_space *space, const char *path, bool to_end, struct sink *out)
{
	struct entry entry;
	if (entry_walk(space, path, &entry) <= ENTRY_ABSENT)
		return -1;
	/* It waits for the job, and not for work of ours. */
	if (to_end && entry.row && entry.row->builtin == BUILTIN_FOLLOW)
		meter_hide();
	int result = (to_end ? file_write_to_end : file_write)(&entry, out);
	entry_free(&entry);
	return result;
}

int cat_command(int argc, char **argv)
{
	bool to_end = false;
	while (command_option(argc, argv, options, help) != -1)
		to_end = true;
	if (argc - optind < 2)
		return command_misused(argv[0], "a trace and a path are needed");
	struct name_space *space = command_open_traces(argc, argv, 1);
	if (!space)
		return command_failed();
	privacy_cover_stdout();
	int status = 0;
	bool writable = true;
	for (int i = optind; i < argc && writable; i++) {
		struct sink out = meter_output();
		meter_show(argv[i]);
		int printed = print_file(space, argv[i], to_end, &out);
		meter_hide();
		writable = sink_close(&out) == 0;
		if (printed < 0 || !writable)
			status = command_failed_at(argv[i]);
	}
	status |= command_report_damage(space);
	namespace_close(space);
	return status;
}

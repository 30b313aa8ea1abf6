#include "fs/tree/readme.h"

#include <string.h>

#include "fs/tree/row.h"

enum { HELP_COLUMN = 28 };

static const char one_opening[] = "This folder is the trace of one run. Each file is made when it is read.\n"
				  "Until then, `ls -l` may show its size as 0.\n"
				  "A node is a process: an MPI rank or a PVM task. A machine is a host.\n\n";

static const char one_closing[] = "\nViews stack from left to right. Any table also opens as NAME.csv and NAME.json.\n"
				  "\nTry:\n"
				  "  cat profile tune/diagnosis\n"
				  "  awk '$5==\"send\" && $9>65536' nodes/0/events\n"
				  "  grep MPI_Allreduce events | aims-tally\n"
				  "  cat corrected/time/0-150ms/only/0-1/profile\n"
				  "\nThe manual: aimsfs(4) for these files, aimsfs-cookbook(7) for more one-liners.\n";

static const char several_opening[] = "This folder holds several runs. Each file is made when it is read.\n\n"
				      "  NAME/                     the whole tree of one run; see its README\n";

static const char several_closing[] = "\nAny table also opens as NAME.csv and NAME.json.\n\nThe manual: aimsfs(4).\n";

static void write_row(const struct row *row, struct sink *sink)
{
	const struct word *name = word_format("  %s%s%s%s", row->path, row_type(row) == ENTRY_FOLDER ? "/" : "",
					      row->argument ?: "", row->argument ? "/" : "");
	sink_print(sink, "%-*s %s\n", HELP_COLUMN - 1, name->text, row->help);
}

void readme_write(bool several, struct sink *sink)
{
	sink_text(sink, several ? several_opening : one_opening);
	for (const struct row *row = rows; row < rows + row_count; row++) {
		if (row->several != several || row->unlisted)
			continue;
		if (row->view && !row[-1].view)
			sink_text(sink, "\nEach view holds this same tree again:\n");
		if (row->folder && !strchr(row->path, '/'))
			sink_text(sink, "\n");
		write_row(row, sink);
	}
	sink_text(sink, several ? several_closing : one_closing);
}

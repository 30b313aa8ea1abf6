/* The main function of every filter: options, --help, --version, the input, the output, damage, the exit status.
 *
 *	int main(int argc, char **argv)
 *	{
 *		static const struct filter_choice choices[] = {{"profile", .table = profile_table}, {0}};
 *		struct filter filter = {.help = "Prints the time in each call.", .choices = choices};
 *		return filter_main(&filter, argc, argv);
 *	}
 */
#pragma once

#include "filters/views/basis.h"
#include "monitor/base/options.h"

struct filter_option {
	struct option_row row;
	const char **value; /* gets the argument, or the option's name if it takes none */
};

/* One of the files that a filter can give. */
struct filter_choice {
	const char *name;
	table_function *table;
	file_function *file;
	enum basis basis; /* as its row of the tree has it */
};

struct filter {
	const char *help; /* what it does, in a sentence or a few lines, without a last newline */
	/* Ended by a zeroed row. `-f NAME` picks one, and the first is the default. A table is also offered as --csv
	 * and
	 * --json. */
	const struct filter_choice *choices;
	bool no_default;
	const struct filter_option *options; /* optional, and ended by a zeroed row */
	struct {
		const char *name, **value;
	} operand; /* optional: one that must come before the input */
	/* Optional. Runs after the options are read. -1 with a fault is a wrong call. */
	int (*prepare)(const struct filter_choice *);
	/* Optional. Gives the trace to work on instead of the input, such as a view of it, which filter_main closes.
	 * NULL with a fault. It may give the input itself. */
	struct trace *(*view)(struct trace *);
};

/* Returns the exit status. */
int filter_main(const struct filter *, int argc, char **argv);

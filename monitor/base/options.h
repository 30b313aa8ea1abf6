/* A command's options, as one table that serves both the parsing and --help. */
#pragma once

enum { EXIT_WRONG_CALL = 2, OPTIONS_MAX = 32 };

/* A table of them ends with a zeroed row. */
struct option_row {
	char letter;	      /* or 0 */
	const char *name;     /* the long form, without its dashes */
	const char *argument; /* its name in --help, or NULL if the option takes none */
	const char *help;     /* NULL leaves it out of --help */
};

enum option_order { OPTIONS_ANYWHERE, OPTIONS_FIRST }; /* the latter end at the first operand, such as a command */
enum { OPTION_WRONG = -1, OPTIONS_END = -2 };

/* The next option's place in the table, with its value in `optarg`. OPTIONS_END leaves `optind` at the first operand,
 * and OPTION_WRONG comes with a fault. */
int option_next(int argc, char **argv, const struct option_row *, enum option_order);

/* A line for each option. */
const char *options_describe(const struct option_row *);

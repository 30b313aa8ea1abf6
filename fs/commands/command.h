/* The subcommands of `aimsfs`. Each takes its own name as argv[0], and returns the exit status. */
#pragma once

#include <stdbool.h>
#include <unistd.h>

#include "fs/tree/namespace.h"
#include "monitor/base/options.h"

int mount_command(int argc, char **argv);
int umount_command(int argc, char **argv);
int cat_command(int argc, char **argv);
int ls_command(int argc, char **argv);
int top_command(int argc, char **argv);
int pack_command(int argc, char **argv);
int check_command(int argc, char **argv);
int analyze_command(int argc, char **argv);

/* The next option's letter, or -1 after the last. `options` may be NULL. Exits after a wrong option, and after
 * --help, which prints `help` and the options. */
int command_option(int argc, char **argv, const struct option_row *options, const char *help);

/* Each says one line and gives the exit status. */
int command_misused(const char *command, const char *complaint);
int command_failed(void);
int command_failed_at(const char *path);

/* Prints the text. 0, or 1 if standard output fails. */
int command_print(const char *text);

/* Opens the traces that lead the operands, leaves `optind` at the first path, and keeps at least `paths_min` operands
 * for paths. NULL with a fault. */
struct name_space *command_open_traces(int argc, char **argv, int paths_min);

/* Says a line for each trace in which damage has been met or of which some hosts are unseen, and gives the exit status.
 */
int command_report_damage(const struct name_space *);

/* `aimsfs`: picks the subcommand. */
#include <string.h>

#include "fs/commands/command.h"
#include "monitor/base/allocator.h"
#include "monitor/record/launch/record.h"

static const struct subcommand {
	const char *name, *help;
	int (*run)(int argc, char **argv);
} commands[] = {
	{"record", "run an MPI or PVM job, and write its trace", record_command},
	{"mount", "serve traces as a folder of files", mount_command},
	{"umount", "end a mount", umount_command},
	{"cat", "print files of that folder, without a mount", cat_command},
	{"ls", "list its entries, without a mount", ls_command},
	{"top", "watch a running job in a terminal", top_command},
	{"pack", "make a trace from event lines, a dead run's parts or an OTF2 archive", pack_command},
	{"check", "verify a trace; with none, say what works on this machine", check_command},
	{"analyze", "correct a trace and analyze its waits on several ranks, under mpirun", analyze_command},
};

static int print_help(void)
{
	struct buffer text = {0};
	buffer_print(&text, "usage: aimsfs COMMAND [ARGUMENT...]\n"
			    "Records an MPI or PVM run, and serves its trace as plain files.\n\n");
	for (size_t i = 0; i < COUNT(commands); i++)
		buffer_print(&text, "  %-8s%s\n", commands[i].name, commands[i].help);
	buffer_print(&text, "\nEach command takes --help, and has a manual page such as aimsfs-mount(1).\n");
	return command_print(word_take(&text)->text);
}

int main(int argc, char **argv)
{
	allocator_prepare();
	if (argc < 2)
		return command_misused("", "a command is needed");
	for (size_t i = 0; i < COUNT(commands); i++)
		if (strcmp(argv[1], commands[i].name) == 0)
			return commands[i].run(argc - 1, argv + 1);
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
		return print_help();
	if (strcmp(argv[1], "--version") == 0)
		return command_print("aimsfs " VERSION "\n");
	/* `mount -t fuse.aimsfs` calls with TRACE DIR -o OPTIONS. */
	if (argc == 5 && strcmp(argv[3], "-o") == 0) {
		argv[0] = "mount";
		return mount_command(argc, argv);
	}
	fault("there is no command %s", argv[1]);
	return command_misused("", fault_text());
}

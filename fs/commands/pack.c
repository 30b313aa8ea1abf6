#include <string.h>
#include <unistd.h>

#include "filters/input.h"
#include "fs/commands/command.h"
#include "monitor/record/gather.h"

static const char help[] = "usage: aimsfs pack -o FILE [INPUT...]\n"
			   "Makes a trace. An input is event lines (standard input by default), the parts that a dead\n"
			   "run left, an OTF2 archive, or a trace, of which it copies what is not damaged.\n\n"
			   "  -o, --output FILE  the new trace, or - for standard output; an earlier FILE is kept\n";

static const struct option options[] = {{"output", required_argument, NULL, 'o'}, {0}};

static int pack_input(const char *path, struct writer *writer)
{
	if (!parts_recognize(path))
		return input_pack(path, writer);
	int gathered = parts_gather(path, writer);
	return gathered < 0 || gathered == GATHERED_NOTHING ? -1 : 0;
}

static int pack_inputs(struct writer *writer, char **inputs, int count)
{
	if (count == 0)
		return input_pack(NULL, writer);
	int result = 0;
	for (int i = 0; i < count && result == 0; i++) {
		meter_show(inputs[i]);
		result = pack_input(inputs[i], writer);
		meter_hide();
	}
	return result;
}

int pack_command(int argc, char **argv)
{
	const char *output = NULL;
	while (command_option(argc, argv, options, help) != -1)
		output = optarg;
	if (!output)
		return command_misused(argv[0], "-o FILE is needed");
	bool piped = strcmp(output, "-") == 0;
	if (piped && isatty(STDOUT_FILENO))
		return command_misused(argv[0], "a trace is not for a terminal");
	struct writer *writer = piped ? writer_on(STDOUT_FILENO, "standard output") : writer_create(output);
	if (!writer)
		return command_failed();
	if (pack_inputs(writer, argv + optind, argc - optind) < 0) {
		writer_abandon(writer);
		return command_failed();
	}
	return writer_finish(writer) < 0 ? command_failed() : 0;
}

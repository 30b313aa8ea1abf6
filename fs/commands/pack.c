#include <string.h>
#include <unistd.h>

#include "filters/commands/input.h"
#include "fs/commands/command.h"
#include "monitor/base/output.h"
#include "monitor/base/privacy.h"
#include "monitor/record/gather/gather.h"

static const char help[] = "usage: aimsfs pack -o FILE [INPUT...]\n"
			   "Makes a trace. An input is event lines (standard input by default), the parts that a dead\n"
			   "run left, an OTF2 archive, or a trace, of which it copies what is not damaged.\n\n";

static const struct option_row options[] = {
	{'o', "output", "FILE", "the new trace, or - for standard output; an earlier FILE is kept"},
	{0},
};

static int pack_input(const char *path, struct writer *writer)
{
	if (!parts_recognize(path))
		return input_pack(path, writer);
	int gathered = parts_gather(path, writer);
	return gathered < 0 || gathered >= GATHERED_NOTHING ? -1 : 0;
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

static int pack(int fd, const char *name, char **inputs, int count)
{
	struct writer *writer = writer_on(fd, name);
	if (!writer)
		return -1;
	if (pack_inputs(writer, inputs, count) == 0)
		return writer_finish(writer);
	writer_abandon(writer);
	return -1;
}

static int pack_to_file(const char *path, char **inputs, int count)
{
	struct output output;
	if (output_open(&output, path) < 0)
		return -1;
	if (pack(output.fd, path, inputs, count) == 0)
		return output_keep(&output);
	output_drop(&output);
	return -1;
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
	if (piped)
		privacy_cover_stdout();
	int result = piped ? pack(STDOUT_FILENO, "standard output", argv + optind, argc - optind)
			   : pack_to_file(output, argv + optind, argc - optind);
	return result < 0 ? command_failed() : 0;
}

#include "fs/commands/command.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "filters/commands/input.h"

enum { OPTIONS_MAX = 8 };

int command_misused(const char *command, const char *complaint)
{
	say("%s; see `aimsfs %s%s--help`", complaint, command, *command ? " " : "");
	return EXIT_WRONG_CALL;
}

int command_failed(void)
{
	meter_hide();
	say("%s", fault_text());
	return EXIT_FAILURE;
}

int command_failed_at(const char *path)
{
	fault("%.*s%s: %s", PATH_SHOWN_MAX, path, strlen(path) > PATH_SHOWN_MAX ? "..." : "", fault_text());
	return command_failed();
}

int command_print(const char *text)
{
	struct sink out = meter_output();
	sink_text(&out, text);
	return sink_close(&out) < 0 ? command_failed() : 0;
}

int command_option(int argc, char **argv, const struct option *options, const char *help)
{
	struct option all[OPTIONS_MAX + 2] = {{"help", no_argument, NULL, 'h'}};
	char letters[2 * OPTIONS_MAX + 3] = ":h", *end = letters + 2;
	for (size_t i = 0; options && options[i].name; i++) {
		all[i + 1] = options[i];
		*end++ = (char)options[i].val;
		if (options[i].has_arg)
			*end++ = ':';
	}
	int letter = getopt_long(argc, argv, letters, all, NULL);
	if (letter == 'h')
		exit(command_print(help));
	if (letter == ':')
		fault("%s needs a value", argv[optind - 1]);
	else if (letter == '?' && optopt)
		fault("there is no option -%c", optopt);
	else if (letter == '?')
		fault("there is no option %s", argv[optind - 1]);
	else
		return letter;
	exit(command_misused(argv[0], fault_text()));
}

/* The tree has a trace and an archive of its own, under convert/. */
static bool names_trace(const char *operand)
{
	if (ends_with(operand, "convert/trace.aims") || strstr(operand, "convert/otf2"))
		return false;
	if (ends_with(operand, ".aims") || ends_with(operand, ".otf2"))
		return true;
	int fd = open(operand, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool found = trace_recognize(fd) || faccessat(fd, "traces.otf2", F_OK, 0) == 0;
	close(fd);
	return found;
}

struct name_space *command_open_traces(int argc, char **argv, int paths_min)
{
	int first = optind++;
	while (optind < argc - paths_min && names_trace(argv[optind]))
		optind++;
	return namespace_open(argv + first, optind - first);
}

int command_report_damage(const struct name_space *space)
{
	int status = 0;
	for (size_t i = 0; i < space->trace_count; i++)
		if (damage_fault(space->traces[i].trace) < 0)
			status = command_failed();
	return status;
}

#include "fs/commands/command.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "monitor/record/live/recording.h"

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
	fault_wrap("%.*s%s: %s", PATH_SHOWN_MAX, path, strlen(path) > PATH_SHOWN_MAX ? "..." : "", fault_text());
	return command_failed();
}

int command_print(const char *text)
{
	struct sink out = meter_output();
	sink_text(&out, text);
	return sink_close(&out) < 0 ? command_failed() : 0;
}

int command_option(int argc, char **argv, const struct option_row *options, const char *help)
{
	struct option_row rows[OPTIONS_MAX + 1] = {{'h', "help", NULL, NULL}};
	for (size_t i = 0; options && options[i].name; i++)
		rows[i + 1] = options[i];
	int place = option_next(argc, argv, rows, OPTIONS_ANYWHERE);
	if (place == OPTION_WRONG)
		exit(command_misused(argv[0], fault_text()));
	if (place == 0)
		exit(command_print(word_format("%s%s", help, options_describe(rows))->text));
	return place == OPTIONS_END ? -1 : rows[place].letter;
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
	for (size_t i = 0; i < space->trace_count; i++) {
		struct trace *trace = space->traces[i].trace;
		const char *unseen = trace_fact(trace, FACT_UNSEEN_HOSTS);
		if (unseen)
			say("%s lacks the latest from %s; `info` says why", trace->name, unseen);
		if (damage_fault(trace) < 0)
			status = command_failed();
	}
	return status;
}

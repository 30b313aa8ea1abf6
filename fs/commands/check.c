#include <inttypes.h>
#include <stdlib.h>

#include "filters/model/wording.h"
#include "fs/commands/command.h"
#include "fs/commands/inspection.h"
#include "monitor/trace/trace.h"

static const char help[] =
	"usage: aimsfs check [TRACE...]\n"
	"Verifies every byte of each trace, and says which nodes and times are damaged or missing.\n"
	"The exit status is 1 if any are. `aimsfs pack -o NEW TRACE` copies what survives.\n"
	"With no trace, tries what this installation can do on this machine, and says how to get the rest.\n";

static void verify_attachments(struct trace *trace)
{
	struct buffer bytes = {0};
	BUFFER_EACH (&trace->attachments, struct attachment, attachment)
		trace_attachment(trace, attachment->name->text, &bytes);
	buffer_free(&bytes);
}

static int report(struct trace *trace)
{
	const char *damage;
	for (size_t n = 0; (damage = trace_damage(trace, n)); n++)
		say("%s: %s", trace->name, worded(trace, damage));
	if (trace_damage(trace, 0))
		return EXIT_FAILURE;
	return command_print(word_format("%s: ok, %" PRIu64 " event%s on %zu %s%s\n", trace->name, trace->events,
					 trace->events == 1 ? "" : "s", trace->node_count, node_noun(trace),
					 trace->node_count == 1 ? "" : "s")
				     ->text);
}

static int check(const char *path)
{
	struct trace *trace = trace_open(path);
	if (!trace)
		return command_failed();
	verify_attachments(trace);
	meter_show(path);
	int verified = trace_verify(trace);
	meter_hide();
	int status = verified < 0 ? command_failed() : report(trace);
	trace_close(trace);
	return status;
}

int check_command(int argc, char **argv)
{
	command_option(argc, argv, NULL, help);
	if (optind == argc)
		return inspect_machine();
	int status = 0;
	for (int i = optind; i < argc; i++)
		status |= check(argv[i]);
	return status;
}

#include "filters/commands/filter.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "filters/commands/input.h"
#include "filters/text/meter.h"
#include "monitor/base/allocator.h"
#include "monitor/base/privacy.h"

struct filter_request {
	const char *choice, *csv, *json, *help, *version, *input;
	const struct filter_choice *chosen;
	struct option_row rows[OPTIONS_MAX + 1];
	const char **values[OPTIONS_MAX];
	size_t option_count;
};

static void offer(struct filter_request *request, struct filter_option option)
{
	assert(request->option_count < OPTIONS_MAX);
	request->rows[request->option_count] = option.row;
	request->values[request->option_count++] = option.value;
}

static void list_options(const struct filter *filter, struct filter_request *r)
{
	bool tables = false;
	for (const struct filter_choice *choice = filter->choices; choice->name; choice++)
		tables |= choice->table != NULL;
	offer(r, (struct filter_option){{'f', "format", "NAME", "what to print"}, &r->choice});
	for (const struct filter_option *option = filter->options; option && option->row.name; option++)
		offer(r, *option);
	if (tables) {
		offer(r, (struct filter_option){{0, "csv", NULL, "print a table as CSV"}, &r->csv});
		offer(r, (struct filter_option){{0, "json", NULL, "print a table as JSON"}, &r->json});
	}
	offer(r, (struct filter_option){{'h', "help", NULL, "print this help"}, &r->help});
	offer(r, (struct filter_option){{0, "version", NULL, "print the version"}, &r->version});
}

static int read_arguments(const struct filter *filter, struct filter_request *request, int argc, char **argv)
{
	for (int i; (i = option_next(argc, argv, request->rows, OPTIONS_ANYWHERE)) != OPTIONS_END;) {
		if (i == OPTION_WRONG)
			return -1;
		*request->values[i] = request->rows[i].argument ? optarg : request->rows[i].name;
	}
	if (filter->operand.name && optind < argc)
		*filter->operand.value = argv[optind++];
	request->input = argv[optind];
	return argc - optind > 1 ? fault("it takes one input, not %d", argc - optind) : 0;
}

static const char *choice_names(const struct filter *filter)
{
	const char *names = "";
	for (const struct filter_choice *choice = filter->choices; choice->name; choice++)
		names = word_format("%s%s%s", names, *names ? ", " : "", choice->name)->text;
	return names;
}

static int choose(const struct filter *filter, struct filter_request *request)
{
	const struct filter_choice *choice = filter->choices;
	while (request->choice && choice->name && strcmp(choice->name, request->choice) != 0)
		choice++;
	if (!choice->name)
		return fault("-f takes one of %s, not %s", choice_names(filter), request->choice);
	request->chosen = choice;
	if (filter->operand.name && !*filter->operand.value)
		return fault("it needs %s", filter->operand.name);
	if (filter->prepare && filter->prepare(choice) < 0)
		return -1;
	if (filter->no_default && !request->choice)
		return fault("-f must name one of %s", choice_names(filter));
	if (request->csv && request->json)
		return fault("--csv and --json exclude each other");
	if ((request->csv || request->json) && !choice->table)
		return fault("--csv and --json are for tables, and this is none");
	if (!request->input && isatty(STDIN_FILENO))
		return fault("name a trace, or pipe event lines in");
	return 0;
}

static void print_help(const struct filter *filter, const struct filter_request *request, struct sink *sink)
{
	const char *name = program_invocation_short_name, *operand = filter->operand.name;
	sink_print(sink, "usage: %s [OPTION...] %s%s[INPUT]\n%s\n\n", name, operand ? operand : "", operand ? " " : "",
		   filter->help);
	sink_text(sink, "INPUT is a trace, event lines or an OTF2 archive; the default is standard input.\n\n");
	sink_text(sink, options_describe(request->rows));
	sink_print(sink, "\nNAME is one of %s.\n", choice_names(filter));
	sink_print(sink, "\nSee %s(1).\n", name);
}

static int write_table(const struct filter_choice *choice, struct trace *trace, struct sink *sink,
		       enum table_syntax syntax)
{
	struct table *table = table_open(sink, syntax);
	basis_tell(table, trace, choice->basis);
	int result = choice->table(trace, table);
	return table_close(table) | result;
}

static int run(const struct filter *filter, const struct filter_request *request, struct sink *sink)
{
	privacy_cover_stdout();
	meter_show(program_invocation_short_name);
	struct trace *input = input_open(request->input);
	const struct filter_choice *choice = request->chosen;
	struct trace *basis = input ? basis_trace(input, filter->view ? BASIS_WINDOW : choice->basis) : NULL;
	struct trace *trace = basis && filter->view ? filter->view(basis) : basis;
	enum table_syntax syntax = request->csv ? TABLE_CSV : request->json ? TABLE_JSON : TABLE_TEXT;
	int result = -1;
	if (trace)
		result = choice->table ? write_table(choice, trace, sink, syntax) : choice->file(trace, sink);
	meter_hide();
	if (result == 0)
		result = damage_fault(input);
	if (trace != basis)
		trace_close(trace);
	trace_close(input);
	return result;
}

int filter_main(const struct filter *filter, int argc, char **argv)
{
	struct filter_request request = {0};
	allocator_prepare();
	list_options(filter, &request);
	if (read_arguments(filter, &request, argc, argv) < 0 ||
	    (!request.help && !request.version && choose(filter, &request) < 0)) {
		say("%s; see `%s --help`", fault_text(), program_invocation_short_name);
		return EXIT_WRONG_CALL;
	}
	struct sink sink = meter_output();
	int result = 0;
	if (request.help)
		print_help(filter, &request, &sink);
	else if (request.version)
		sink_print(&sink, "%s %s\n", program_invocation_short_name, VERSION);
	else
		result = run(filter, &request, &sink);
	if ((sink_close(&sink) | result) == 0)
		return 0;
	say("%s", fault_text());
	return 1;
}

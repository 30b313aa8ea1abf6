#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/options.h"
#include "monitor/base/privacy.h"
#include "xinstrument/common/job.h"
#include "xinstrument/common/size.h"
#include "xinstrument/common/system.h"
#include "xinstrument/wrap.h"

static const char help[] = "usage: xinstrument [OPTION...] COMPILER ARGUMENT...   compile and link with probes\n"
			   "       xinstrument [OPTION...] FILE [FLAG...]         write the instrumented source\n"
			   "       xinstrument -l [OPTION...] FILE... [FLAG...]   list the constructs\n"
			   "\n%s\n"
			   "  make CC=\"xinstrument mpicc\" CXX=\"xinstrument mpicxx\" FC=\"xinstrument mpif90\"\n";

#define USUAL_OVERHEAD 0.01

enum { FAILED = 1, MISUSED = EXIT_WRONG_CALL };
enum {
	KINDS,
	NAME,
	EXCLUDE,
	DEPTH,
	SELECT,
	MIN_SIZE,
	FROM,
	OVERHEAD,
	NO_BUFFERS,
	LIST,
	OUTPUT,
	QUIET,
	HELP,
	SHOW_VERSION
};

static const struct option_row options[] = {
	[KINDS] = {'k', "kinds", "LIST",
		   "of routine, loop, if, comm, io, or all (default: routine; with -l or -s, all)"},
	[NAME] = {'n', "name", "PATTERN", "only what has such a name, or lies in a routine that has"},
	[EXCLUDE] = {'x', "exclude", "PATTERN", "not those"},
	[DEPTH] = {'d', "depth", "N", "only down to N loops deep; by default it adds loops to the kinds"},
	[SELECT] = {'s', "select", "FILE", "only what FILE lists, in the form of -l"},
	[MIN_SIZE] = {0, "min-size", "N",
		      "no routine or loop of under N operations (default: 1000, or 0 if you choose)"},
	[FROM] = {0, "from", "TRACE", "only the routines and loops that mattered in that run"},
	[OVERHEAD] = {0, "overhead", "PERCENT", "what the probes of --from may add to the run (default: 1)"},
	[NO_BUFFERS] = {0, "no-buffers", NULL, "do not name the variables of messages"},
	[LIST] = {'l', "list", NULL, "list the chosen constructs as a tree"},
	[OUTPUT] = {'o', "output", "FILE", "instead of standard output"},
	[QUIET] = {'q', "quiet", NULL, "do not say what is left alone, or matches nothing"},
	[HELP] = {'h', "help", NULL, NULL},
	[SHOW_VERSION] = {0, "version", NULL, NULL},
	{0},
};

struct instrument_request {
	struct construct_selection selection;
	struct guide guide;
	const char *trace, *output;
	bool lists, quiet, has_options;
};

static int complain(int status)
{
	say("%s", fault_text());
	return status;
}

static int read_number(const char *what, const char *text, int *number)
{
	char *end;
	long value = strtol(text, &end, 10);
	if (end == text || *end || value < 0 || value > INT_MAX)
		return fault("the %s must be a number from 0, not '%s'", what, text);
	*number = (int)value;
	return 0;
}

static int read_overhead(const char *text, double *overhead)
{
	char *end;
	*overhead = strtod(text, &end) / 100;
	if (end == text || end[*end == '%'] || !(*overhead > 0 && *overhead <= 1))
		return fault("the overhead must be a percentage above 0 and up to 100, not '%s'", text);
	return 0;
}

/* Returns an exit status, or -1 to go on. */
static int take_option(struct instrument_request *request, int option)
{
	struct construct_selection *selection = &request->selection;
	switch (option) {
	case KINDS:
		return selection_add_kinds(selection, optarg) ? complain(MISUSED) : -1;
	case DEPTH:
		return read_number("depth", optarg, &selection->loop_depth) ? complain(MISUSED) : -1;
	case MIN_SIZE:
		return read_number("size", optarg, &selection->min_size) ? complain(MISUSED) : -1;
	case FROM:
		request->trace = optarg;
		selection->guide = &request->guide;
		return -1;
	case OVERHEAD:
		return read_overhead(optarg, &request->guide.overhead) ? complain(MISUSED) : -1;
	case SELECT:
		return selection_read(selection, optarg) ? complain(FAILED) : -1;
	case NAME:
	case EXCLUDE:
		words_add(option == NAME ? &selection->wanted : &selection->unwanted, optarg);
		return -1;
	case NO_BUFFERS:
		selection->without_buffers = true;
		return -1;
	case LIST:
		request->lists = true;
		return -1;
	case OUTPUT:
		request->output = optarg;
		return -1;
	case QUIET:
		request->quiet = true;
		return -1;
	case HELP:
		return printf(help, options_describe(options)) < 0;
	case SHOW_VERSION:
		return puts("xinstrument " VERSION) < 0;
	default:
		say("%s; see xinstrument --help", fault_text());
		return MISUSED;
	}
}

static void take_defaults(struct construct_selection *selection, bool lists)
{
	bool is_asked_for =
		selection->kinds || lists || selection->path || selection->wanted.length || selection->guide;
	if (selection->min_size < 0)
		selection->min_size = is_asked_for ? 0 : SIZE_WORTH_PROBES;
	if (!selection->kinds && ((lists && !selection->guide) || selection->path))
		selection->kinds = ALL_KINDS;
	if (!selection->kinds)
		selection->kinds = 1U << CONSTRUCT_ROUTINE | (selection->loop_depth > 0 || selection->guide)
								     << CONSTRUCT_LOOP;
}

static int read_options(struct instrument_request *request, int count, char **words)
{
	while (optind < count) {
		int option = option_next(count, words, options, OPTIONS_FIRST);
		/* A build may put xinstrument before a compiler that has it already. The two are one. */
		if (option == OPTIONS_END && (optind == count || strcmp(basename(words[optind]), "xinstrument") != 0))
			break;
		optind += option == OPTIONS_END;
		int status = option == OPTIONS_END ? -1 : take_option(request, option);
		if (status >= 0)
			return status;
		request->has_options |= option != OPTIONS_END && option != QUIET;
	}
	take_defaults(&request->selection, request->lists);
	if (request->guide.overhead > 0 && !request->trace)
		say("--overhead needs --from; see xinstrument --help");
	else if (optind == count)
		say("name a compiler or a source file; see xinstrument --help");
	else
		return -1;
	return MISUSED;
}

static bool same_file(const char *a, const char *b)
{
	struct stat first, second;
	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static int show_source(const struct instrument_request *request, const struct command *command,
		       const struct argument *source, struct map *listed, FILE *to)
{
	if (request->output && same_file(request->output, source->path))
		return fault("%s: a source is never overwritten; name another output", source->text);
	if (!request->lists && has_probes(source))
		return fault("%s was written by xinstrument; start from the original", source->name);
	struct source_job job = job_new(command, source, &request->selection);
	job.reaches_headers = request->lists;
	int result = job_instrument(&job);
	if (!result && request->lists)
		outline_list(&job.outline, listed, to);
	else if (!result && job.text.length)
		fwrite(job.text.data, 1, job.text.length, to);
	if (!result && !request->quiet)
		job_explain(&job);
	job_free(&job);
	return result;
}

static int deliver(const char *output, const struct buffer *text)
{
	int file = output ? open(output, O_WRONLY | O_CREAT | O_CLOEXEC, privacy_mode(0666, getegid())) : -1;
	if (file >= 0)
		privacy_protect(file, output);
	if (output) {
		int result = write_whole(output, text);
		if (file >= 0)
			close(file);
		return result;
	}
	privacy_cover_stdout();
	if (fwrite(text->data, 1, text->length, stdout) != text->length || fflush(stdout))
		return fault("standard output: %s", strerror(errno));
	return 0;
}

static int show(const struct instrument_request *request, const struct command *command)
{
	if (!command->sources || (command->sources > 1 && !request->lists)) {
		say(request->lists ? "name a source file to list" : "name one source file");
		return MISUSED;
	}
	struct buffer text = {0};
	struct map listed = SET_OF(const struct word *);
	FILE *memory = must_alloc(open_memstream(&text.data, &text.length));
	int result = 0;
	COMMAND_EACH (command, source)
		if (!result && source->role == ROLE_SOURCE)
			result = show_source(request, command, source, &listed, memory);
	map_free(&listed);
	fclose(memory);
	if (!result)
		result = deliver(request->output, &text);
	free(text.data);
	return result ? complain(FAILED) : 0;
}

/* With none named, MPI's compiler is asked for macros and headers, since it knows where mpi.h is. */
static const char *usual_compiler(const char *source)
{
	static const char *const choices[][2] = {{"mpicc", "cc"}, {"mpicxx", "c++"}, {"mpif77", "gfortran"}};
	const char *suffix = strrchr(source, '.') + 1;
	const char *const *choice = choices[strchr("fF", *suffix) ? 2 : strcmp(suffix, "c") != 0];
	for (const char *path = getenv("PATH"); path && *path; path += strspn(path, ":")) {
		int length = (int)strcspn(path, ":");
		struct stat found;
		if (!stat(word_format("%.*s/%s", length, path, choice[0])->text, &found))
			return choice[0];
		path += length;
	}
	return choice[1];
}

/* Within a compiler that another xinstrument runs, the sources have their probes. */
static int pass_through(const struct instrument_request *request, const struct command *command)
{
	struct buffer words = {0};
	if (request->has_options && !request->quiet && command->stage == STAGE_COMPILE)
		say("another xinstrument runs this one, and only its options count");
	command_words(command, ALL_ROLES, &words);
	return run_compiler(&words);
}

static int read_trace(struct instrument_request *request, const struct command *command)
{
	if (request->guide.overhead <= 0)
		request->guide.overhead = USUAL_OVERHEAD;
	return request->trace && command->sources ? run_profile_read(&request->guide.profile, request->trace) : 0;
}

static int obey(struct instrument_request *request, const struct command *command, bool wraps)
{
	if (wraps && getenv(WRAPPED_VARIABLE))
		return pass_through(request, command);
	if ((!wraps || command->stage != STAGE_OTHER) &&
	    (command_keep_streams(command) || read_trace(request, command)))
		return complain(FAILED);
	int status =
		wraps ? wrap(&(struct wrapping){command, &request->selection, request->quiet}) : show(request, command);
	if (!status && !request->quiet)
		selection_explain_unused(&request->selection);
	return status;
}

int main(int count, char **words)
{
	struct instrument_request request = {.selection = selection_new()};
	int status = read_options(&request, count, words);
	if (status < 0) {
		bool wraps = !is_source(words[optind]);
		if (!wraps)
			words[optind - 1] = (char *)usual_compiler(words[optind]), optind--;
		struct command command = command_read(words + optind, count - optind);
		request.selection.routines_hooked =
			!request.lists && command_flag(&command, "-finstrument-functions?(-after-inlining)");
		status = obey(&request, &command, wraps && !request.lists && !request.output);
		command_free(&command);
	}
	guide_free(&request.guide);
	selection_free(&request.selection);
	return status;
}

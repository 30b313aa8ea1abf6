/* `aimsfs top`: a screenful, made from the tree's own files. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#include "filters/model/wording.h"
#include "filters/text/units.h"
#include "fs/commands/command.h"
#include "fs/tree/file.h"
#include "fs/tree/series.h"
#include "monitor/base/privacy.h"

#define HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"

enum {
	EVENTS_DIAGNOSED = 4000000, /* of a longer run that goes on, only the last so many are */
	REST_FACTOR = 50,	    /* after a diagnosis, none is made for so many times as long */
	STEPS_AVERAGED = 100,
	PROFILE_ROWS = 10,
	CELLS_MAX = 32,
};

static const char help[] =
	"usage: aimsfs top [-1] [-n SECONDS] TRACE\n"
	"Shows the state of a job, its step rate, the top of its profile and the first finding, and\n"
	"keeps up with it until it ends. Unless the output is a terminal, it prints them once.\n\n";

static const struct option_row options[] = {
	{'1', "once", NULL, "print them once"},
	{'n', "interval", "SECONDS", "between updates; 2 by default"},
	{0},
};

struct screen {
	struct buffer pace, finding; /* these take long to make, and may be older than the rest */
	int64_t next_diagnosis;
};

/* The text of a file, to be freed; or NULL with a fault. */
static char *text_of(struct name_space *space, const char *view, const char *path)
{
	struct entry entry;
	struct sink sink = {0};
	if (entry_walk(space, word_format("%s%s", view, path)->text, &entry) <= ENTRY_ABSENT)
		return NULL;
	char *text = file_write(&entry, &sink) < 0 ? NULL : must_alloc(strndup(sink.held.data ?: "", sink.held.length));
	entry_free(&entry);
	sink_close(&sink);
	return text;
}

/* Splits a table's next line that is no comment. False at the end. */
static bool next_row(char **rest, char *cells[CELLS_MAX])
{
	char *line;
	while ((line = strsep(rest, "\n")) && (*line == '#' || !*line))
		continue;
	char *state = NULL;
	for (int i = 0; line && i < CELLS_MAX; i++)
		cells[i] = strtok_r(i ? NULL : line, " \t", &state) ?: "-";
	return line;
}

static const char *value_in(const char *info, const char *key)
{
	const char *line = strstr(info, word_format("\n%s ", key)->text);
	const char *value = line ? line + strlen(key) + 2 : "";
	return word_text(word_intern(value, strcspn(value, "\n")));
}

static void print_state(struct buffer *text, const char *info, const char *noun)
{
	static const char *const notices[] = {"missing-nodes", "unseen-hosts", "warnings"};
	const char *state = *value_in(info, "state") ? value_in(info, "state") : "ended";
	buffer_print(text, "%s %s %s: %s, %s\n", state, strcmp(state, "running") == 0 ? "for" : "after",
		     human_time(strtod(value_in(info, "span"), NULL) * SECOND).text,
		     phrase_count(strtoll(value_in(info, "nodes"), NULL, 10), noun).text,
		     phrase_count(strtoll(value_in(info, "calls"), NULL, 10), "call").text);
	for (size_t i = 0; i < COUNT(notices); i++)
		if (*value_in(info, notices[i]) && strcmp(value_in(info, notices[i]), "-") != 0)
			buffer_print(text, "%s: %s\n", notices[i], value_in(info, notices[i]));
}

/* The last step of a running job is not over, so a rate is counted from start to start. */
static void print_pace(struct buffer *text, char *steps, double now)
{
	enum { START = 2 };
	double starts[STEPS_AVERAGED + 1];
	int64_t count = 0;
	for (char *cells[CELLS_MAX]; next_row(&steps, cells); count++)
		starts[count % (int64_t)COUNT(starts)] = strtod(cells[START], NULL);
	int64_t averaged = LESSER(count - 1, STEPS_AVERAGED);
	if (averaged < 1) {
		buffer_print(text, "no steps found\n");
		return;
	}
	double last = starts[(count - 1) % (int64_t)COUNT(starts)];
	double each = (last - starts[(count - 1 - averaged) % (int64_t)COUNT(starts)]) / (double)averaged;
	buffer_print(text, "%.*f steps a second, %s each, over the last %s",
		     each < 0.01 ? 0
		     : each < 1	 ? 2
				 : 4,
		     1 / each, human_time(each * SECOND).text, human_count(averaged).text);
	if (now - last > fmax(3 * each, 1))
		buffer_print(text, "; none has begun since %s", human_time(last * SECOND).text);
	buffer_print(text, "\n");
}

static void print_profile(struct buffer *text, char *profile)
{
	enum { NAME, CALLS, SELF = 3, PERCENT };
	buffer_print(text, "%7s %9s %13s  %s\n", "percent", "self", "calls", "name");
	char *cells[CELLS_MAX];
	for (int row = 0; row < PROFILE_ROWS && next_row(&profile, cells); row++)
		buffer_print(text, "%7s %9s %13s  %s\n", cells[PERCENT],
			     human_time(strtod(cells[SELF], NULL) * SECOND).text, cells[CALLS], cells[NAME]);
}

/* What comes before it says where the job stands. Without one, the first paragraph is all. */
static void print_first_finding(struct buffer *text, const char *diagnosis, bool with_preface)
{
	const char *found = starts_with(diagnosis, "1. ") ? NULL : strstr(diagnosis, "\n1. ");
	const char *first = found ? found + 1 : diagnosis, *end = strstr(first, "\n\n");
	const char *start = with_preface ? diagnosis : first;
	buffer_print(text, "%.*s", (int)(end ? (size_t)(end + 1 - start) : strlen(start)), start);
}

/* The second line of `now`. */
static int print_verdict(struct buffer *text, struct name_space *space)
{
	char *now = text_of(space, "", "now");
	const char *line = now ? strchrnul(now, '\n') : "";
	if (*line)
		buffer_print(text, "%.*s\n", (int)strcspn(line + 1, "\n"), line + 1);
	free(now);
	return now ? 0 : -1;
}

static int diagnose(struct screen *screen, struct name_space *space)
{
	const struct trace *trace = space->traces[0].trace;
	int64_t began = meter_now();
	double end = (double)trace->end / SECOND, seconds = ceil(end * EVENTS_DIAGNOSED / (double)(trace->events + 1));
	bool is_long = space->has_successor && seconds < end;
	const char *view = is_long ? word_format("time/last-%.0fs/", seconds)->text : "";
	char *steps = text_of(space, view, "tally/steps");
	if (!steps)
		return -1;
	screen->pace.length = screen->finding.length = 0;
	print_pace(&screen->pace, steps, space->has_successor ? end : 0);
	free(steps);
	if (space->has_successor)
		buffer_print(&screen->finding, "As of %s%s%s:\n", human_time((double)trace->end).text,
			     is_long ? ", in " : "", view);
	char *diagnosis = text_of(space, view, "tune/diagnosis");
	print_first_finding(&screen->finding, diagnosis ?: word_format("no diagnosis: %s\n", fault_text())->text,
			    !space->has_successor);
	free(diagnosis);
	screen->next_diagnosis = meter_now() + REST_FACTOR * (meter_now() - began);
	return 0;
}

static int compose(struct screen *screen, struct name_space *space, struct buffer *text)
{
	char *info = text_of(space, "", "info"), *profile = info ? text_of(space, "", "profile") : NULL;
	bool is_due = meter_now() >= screen->next_diagnosis || !space->has_successor;
	int result = !profile || (is_due && diagnose(screen, space) < 0) ? -1 : 0;
	if (result == 0) {
		print_state(text, info, node_noun(space->traces[0].trace));
		result = space->has_successor ? print_verdict(text, space) : 0;
		buffer_print(text, "%s\n", screen->pace.data);
		print_profile(text, profile);
		buffer_print(text, "\n%s", screen->finding.data);
	}
	free(info);
	free(profile);
	return result;
}

/* Lines wrap, and those that would scroll the screen are left out. */
static void draw(const char *text, struct sink *out)
{
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_row || !size.ws_col)
		size = (struct winsize){.ws_row = 24, .ws_col = 80};
	sink_text(out, HOME);
	for (size_t height = 0, length; *text; text += length + !!text[length]) {
		length = strcspn(text, "\n");
		if ((height += length / size.ws_col + 1) >= size.ws_row)
			break;
		sink_print(out, "%.*s" CLEAR_LINE "\n", (int)length, text);
	}
	sink_text(out, CLEAR_BELOW);
}

/* 1 if there is more to come. */
static int show(struct screen *screen, struct tree_series *series, bool keeps_up)
{
	struct name_space *space = series_fresh(series);
	if (!space)
		return -1;
	struct buffer text = {0};
	struct sink out = sink_on(STDOUT_FILENO);
	int result = compose(screen, space, &text);
	if (result == 0 && keeps_up)
		draw(text.data, &out);
	else if (result == 0)
		sink_text(&out, text.data);
	result = sink_close(&out) < 0 || result < 0 ? -1 : keeps_up && space->has_successor;
	buffer_free(&text);
	series_release(space);
	return result;
}

int top_command(int argc, char **argv)
{
	bool keeps_up = isatty(STDOUT_FILENO);
	double interval = 2;
	for (int letter; (letter = command_option(argc, argv, options, help)) != -1;) {
		char *rest = "";
		keeps_up &= letter != '1';
		interval = letter == 'n' ? strtod(optarg, &rest) : interval;
		if (*rest || !(interval >= 0.1 && interval <= 86400))
			return command_misused(argv[0], "the interval is from 0.1 to 86400 seconds");
	}
	if (argc - optind != 1)
		return command_misused(argv[0], "one trace is needed");
	struct tree_series *series = series_open(argv + optind, 1);
	if (!series)
		return command_failed();
	privacy_cover_stdout();
	struct screen screen = {0};
	int result;
	while ((result = show(&screen, series, keeps_up && series_began_live(series))) > 0)
		nanosleep(&(struct timespec){(time_t)interval, (long)(fmod(interval, 1) * SECOND)}, NULL);
	buffer_free(&screen.pace);
	buffer_free(&screen.finding);
	series_close(series);
	return result < 0 ? command_failed() : 0;
}

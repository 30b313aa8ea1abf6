#include "filters/diagnosis/engine.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/install.h"

#define RULES_FOLDER "share/aimsfs/rules"

static size_t mentions_in(const char *path, const char *slot)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t count = 0;
	if (file && getdelim(&text, &(size_t){0}, 0, file) > 0)
		for (const char *at = text; (at = strstr(at, slot)); at++)
			count++;
	free(text);
	if (file)
		fclose(file);
	return count;
}

/* The slot's template names it once. A caller's own rules may come through a pipe, so we do not look into those. */
bool engine_may_read(const struct consultation *consultation, const char *slot)
{
	glob_t files = {0};
	size_t count = 0;
	if (!consultation->own_rules && glob(installed(RULES_FOLDER "/*.clp"), 0, NULL, &files) == 0)
		for (size_t i = 0; i < files.gl_pathc; i++)
			count += mentions_in(files.gl_pathv[i], slot);
	globfree(&files);
	return count != 1;
}

#if HAVE_CLIPS

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include <clips/clips.h>

#include "filters/text/units.h"
#include "monitor/base/noun.h"
#include "monitor/base/routine.h"

enum { FIRINGS_MAX = 200000, ROUTER_PRIORITY = 30, COMPLAINT_MAX = 400 };

struct engine {
	void *clips;
	struct consultation *consultation;
	struct buffer complaints;
	long line; /* of the first complaint about a file */
};

struct conclusion {
	void *clips, *fact;
};

int engine_check(void)
{
	return 0;
}

const char *conclusion_text(const struct conclusion *conclusion, const char *slot)
{
	DATA_OBJECT value;
	if (!EnvGetFactSlot(conclusion->clips, conclusion->fact, slot, &value))
		return NULL;
	if (value.type == INTEGER)
		return word_format("%lld", DOToLong(value))->text;
	return (value.type == STRING || value.type == SYMBOL) && *DOToString(value) ? DOToString(value) : NULL;
}

double conclusion_number(const struct conclusion *conclusion, const char *slot)
{
	DATA_OBJECT value;
	if (!EnvGetFactSlot(conclusion->clips, conclusion->fact, slot, &value))
		return 0;
	return value.type == FLOAT ? DOToDouble(value) : value.type == INTEGER ? (double)DOToLong(value) : 0;
}

static void *say_time(void *clips)
{
	return EnvAddSymbol(clips, human_time(EnvRtnDouble(clips, 1) * 1e9).text);
}

static void *say_bytes(void *clips)
{
	return EnvAddSymbol(clips, human_bytes(EnvRtnDouble(clips, 1)).text);
}

static void *say_percent(void *clips)
{
	return EnvAddSymbol(clips, human_percent(100 * EnvRtnDouble(clips, 1)).text);
}

static void *say_count(void *clips)
{
	return EnvAddSymbol(clips, human_count(EnvRtnLong(clips, 1)).text);
}

static void *say_worded(void *clips)
{
	const struct engine *engine = GetEnvironmentContext(clips);
	return EnvAddSymbol(clips, with_noun(engine->consultation->noun, EnvRtnLexeme(clips, 1) ?: ""));
}

static void *say_routine(void *clips)
{
	const char *name = EnvRtnLexeme(clips, 1) ?: "";
	return EnvAddSymbol(clips, routine_in_sentence(name));
}

static const struct {
	const char *name;
	void *(*call)(void *);
	const char *arguments; /* as CLIPS has them: the least and the most, and their type */
} functions[] = {
	{"human-time", say_time, "11n"},   {"human-bytes", say_bytes, "11n"}, {"human-percent", say_percent, "11n"},
	{"human-count", say_count, "11n"}, {"worded", say_worded, "11k"},     {"human-routine", say_routine, "11k"},
};

/* CLIPS must not write into the program's own output. */
static int takes_channel(void *clips, const char *channel)
{
	static const char *const channels[] = {"stdout",  "werror",   "wwarning", "wtrace",
					       "wdialog", "wdisplay", "wprompt"};
	(void)clips;
	for (size_t i = 0; i < COUNT(channels); i++)
		if (strcmp(channel, channels[i]) == 0)
			return TRUE;
	return FALSE;
}

static int take_text(void *clips, const char *channel, const char *text)
{
	struct engine *engine = GetEnvironmentContext(clips);
	if (strcmp(channel, "stdout") == 0 || strcmp(channel, "wdisplay") == 0 || strcmp(channel, "wtrace") == 0)
		buffer_print(&engine->consultation->printed, "%s", text);
	else if (strcmp(channel, "werror") == 0)
		buffer_print(&engine->complaints, "%s", text);
	return TRUE;
}

static void note_line(void *clips, const char *file, const char *warning, const char *error, long line)
{
	struct engine *engine = GetEnvironmentContext(clips);
	(void)file, (void)warning;
	if (error && !engine->line)
		engine->line = line;
}

/* What CLIPS said, in one line, without its copy of the faulty construct. */
static const char *complaint(struct engine *engine)
{
	char line[COMPLAINT_MAX];
	size_t length = 0;
	const char *text = engine->complaints.length ? engine->complaints.data : "CLIPS gives no reason";
	for (; *text && length < sizeof line && strncmp(text, "\nERROR:", 7) != 0; text++)
		if ((unsigned char)*text > ' ')
			line[length++] = *text;
		else if (length && line[length - 1] != ' ')
			line[length++] = ' ';
	return word_text(word_intern(line, length - (length && line[length - 1] == ' ')));
}

static int load_file(struct engine *engine, const char *path)
{
	int result = EnvLoad(engine->clips, path);
	if (result == 0)
		return fault("%s: %s", path, strerror(errno));
	return result < 0 ? fault("%s:%ld: %s", path, engine->line, complaint(engine)) : 0;
}

static int is_rule_file(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');
	return entry->d_name[0] != '.' && suffix && strcmp(suffix, ".clp") == 0;
}

static int load(struct engine *engine, const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_rule_file, versionsort), result = 0;
	if (count < 0)
		return errno == ENOTDIR ? load_file(engine, path) : fault("%s: %s", path, strerror(errno));
	for (int i = 0; i < count; i++) {
		if (result == 0)
			result = load_file(engine, word_format("%s/%s", path, entries[i]->d_name)->text);
		free(entries[i]);
	}
	free(entries);
	return count ? result : fault("%s: there is no .clp file in it", path);
}

static int load_installed(struct engine *engine)
{
	if (load(engine, installed(RULES_FOLDER)) < 0)
		return fault_wrap("cannot load the installed rules: %s", fault_text());
	return 0;
}

static int assert_facts(struct engine *engine)
{
	char *facts = must_alloc(strdup(engine->consultation->facts)), *rest = facts;
	for (char *line; !engine->complaints.length && (line = strsep(&rest, "\n"));)
		if (*line == '(')
			EnvAssertString(engine->clips, line);
	free(facts);
	return engine->complaints.length ? fault("the rules do not take a fact: %s", complaint(engine)) : 0;
}

static int run(struct engine *engine)
{
	const struct consultation *consultation = engine->consultation;
	EnvReset(engine->clips);
	if (assert_facts(engine) < 0)
		return -1;
	if (EnvRun(engine->clips, FIRINGS_MAX) >= FIRINGS_MAX)
		return fault("the rules fired %d times without coming to an end", FIRINGS_MAX);
	if (engine->complaints.length)
		return fault("a rule failed: %s", complaint(engine));
	for (void *fact = NULL; (fact = EnvGetNextFact(engine->clips, fact));) {
		const char *kind = EnvGetDeftemplateName(engine->clips, EnvFactDeftemplate(engine->clips, fact));
		consultation->conclude(consultation->context, kind, &(struct conclusion){engine->clips, fact});
	}
	return 0;
}

static void start(struct engine *engine)
{
	/* A new environment takes SIGINT for itself, and then ignores it. */
	struct sigaction interrupt;
	sigaction(SIGINT, NULL, &interrupt);
	engine->clips = must_alloc(CreateEnvironment());
	sigaction(SIGINT, &interrupt, NULL);

	SetEnvironmentContext(engine->clips, engine);
	EnvAddRouter(engine->clips, "aimsfs", ROUTER_PRIORITY, takes_channel, take_text, NULL, NULL, NULL);
	EnvSetParserErrorCallback(engine->clips, note_line);
	for (size_t i = 0; i < COUNT(functions); i++)
		EnvDefineFunction2(engine->clips, functions[i].name, 's',
				   (int (*)(void *))(void (*)(void))functions[i].call, functions[i].name,
				   functions[i].arguments);
}

/* The library has a few static variables beside its environments. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int engine_load(struct consultation *consultation)
{
	struct engine *engine = consultation->engine = allocate(1, sizeof *engine);
	engine->consultation = consultation;
	pthread_mutex_lock(&lock);
	start(engine);
	bool failed =
		load_installed(engine) < 0 || (consultation->own_rules && load(engine, consultation->own_rules) < 0);
	pthread_mutex_unlock(&lock);
	return failed ? -1 : 0;
}

int engine_consult(struct consultation *consultation)
{
	pthread_mutex_lock(&lock);
	int result = run(consultation->engine);
	pthread_mutex_unlock(&lock);
	return result;
}

void engine_close(struct consultation *consultation)
{
	if (!consultation->engine)
		return;
	pthread_mutex_lock(&lock);
	DestroyEnvironment(consultation->engine->clips);
	pthread_mutex_unlock(&lock);
	buffer_free(&consultation->engine->complaints);
	free(consultation->engine);
	consultation->engine = NULL;
}

#else

int engine_check(void)
{
	return fault("this build has no rule engine; install libclips-dev and build again, or read tune/facts");
}

int engine_load(struct consultation *consultation)
{
	(void)consultation;
	return engine_check();
}

int engine_consult(struct consultation *consultation)
{
	return engine_load(consultation);
}

void engine_close(struct consultation *consultation)
{
	(void)consultation;
}

const char *conclusion_text(const struct conclusion *conclusion, const char *slot)
{
	(void)conclusion, (void)slot;
	return NULL;
}

double conclusion_number(const struct conclusion *conclusion, const char *slot)
{
	(void)conclusion, (void)slot;
	return 0;
}

#endif

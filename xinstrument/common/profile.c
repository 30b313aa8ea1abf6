#include "xinstrument/common/profile.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/checksum.h"
#include "monitor/base/install.h"
#include "xinstrument/common/calls.h"
#include "xinstrument/common/system.h"

enum { FIELDS_MAX = 9 };

static char *unescaped(char *token)
{
	token[token_unescape(token, token, strlen(token))] = 0;
	return token;
}

static struct source_place place_of(const char *site)
{
	const char *colon = strrchr(site, ':'), *name = basename(site);
	if (!colon || colon < name || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return (struct source_place){0};
	return (struct source_place){word_intern(name, colon - name), strtoll(colon + 1, NULL, 10)};
}

/* In place. An operator's own brackets stay. */
static const struct word *without_arguments(char *name)
{
	char *to = name;
	const char *from = name;
	for (int depth = 0; *from && (depth || !starts_with(from, "operator")); from++) {
		depth += *from == '<';
		if (!depth)
			*to++ = *from;
		depth -= depth && *from == '>';
	}
	memmove(to, from, strlen(from) + 1);
	return word_of(name);
}

static void read_info(struct run_profile *profile, char **fields)
{
	if (!strcmp(fields[0], "threads"))
		profile->threads = strtod(fields[1], NULL);
}

/* (off-cpu) and (monitor) are not the program's time. */
static void read_stack(struct run_profile *profile, char **fields)
{
	char *frames = unescaped(fields[3]);
	if (*frames == '(')
		return;
	struct profile_stack stack = {BUFFER_COUNT(&profile->frames, struct profile_frame), 0, strtod(fields[2], NULL)};
	struct source_place place = {0};
	for (char *name; (name = strsep(&frames, ";")); stack.count++) {
		char *at = strrchr(name, '@');
		if (at)
			*at = 0;
		place = at ? place_of(at + 1) : (struct source_place){0};
		*BUFFER_PUSH(&profile->frames, struct profile_frame) =
			(struct profile_frame){without_arguments(name), place};
	}
	*BUFFER_PUSH(&profile->stacks, struct profile_stack) = stack;
	((struct profile_line *)map_get(&profile->lines, &place))->seconds += stack.seconds;
	profile->seconds += stack.seconds;
	profile->samples += strtod(fields[1], NULL);
}

static void read_site(struct run_profile *profile, char **fields)
{
	struct profile_region_key key = {word_of(unescaped(fields[1])), place_of(unescaped(fields[0]))};
	double count = strtod(fields[2], NULL);
	if (library_call_kind(word_text(key.name)) == CONSTRUCT_COMM) {
		struct profile_line *line = map_get(&profile->lines, &key.place);
		line->calls = GREATER(line->calls, count);
	} else {
		((struct profile_region *)map_get(&profile->regions, &key))->entries += count;
	}
}

static void read_finding(struct run_profile *profile, char **fields)
{
	struct source_place place = place_of(unescaped(fields[4]));
	((struct profile_line *)map_get(&profile->lines, &place))->is_blamed = true;
	map_get(&profile->blamed, &(const struct word *){without_arguments(unescaped(fields[8]))});
}

/* All but the first begin with a header. */
static const struct {
	const char *path;
	int fields;
	void (*read)(struct run_profile *, char **fields);
} tables[] = {
	{"info", 2, read_info},
	{"tally/lines", 4, read_stack},
	{"tally/sites", 3, read_site},
	{"tune/findings", 9, read_finding},
};

static void read_tables(struct run_profile *profile, char *text)
{
	size_t table = 0;
	for (char *line; (line = strsep(&text, "\n")) && (table += *line == '#') < COUNT(tables);) {
		char *fields[FIELDS_MAX], *rest;
		int count = 0;
		while (count < FIELDS_MAX && (fields[count] = strtok_r(count ? NULL : line, " \t", &rest)))
			count++;
		if (*line != '#' && count >= tables[table].fields)
			tables[table].read(profile, fields);
	}
}

static int ask_aimsfs(const char *trace, struct buffer *text)
{
	struct buffer words = {0}, errors = {0};
	WORDS_ADD(&words, installed("bin/aimsfs"), "cat", real_path(trace));
	for (size_t i = 0; i < COUNT(tables); i++)
		words_add(&words, tables[i].path);
	int status = run(&words, text, &errors);
	if (status && errors.length)
		fault("%.*s", (int)strcspn(errors.data, "\n"), errors.data);
	/* As where aimsfs was built without its rule engine. */
	if (status && starts_with(fault_text(), "aimsfs: tune/findings: ")) {
		say("%s; the samples alone decide", fault_text());
		status = 0;
	}
	buffer_free(&errors);
	return status ? -1 : 0;
}

/* One for each trace's path, so that recording again adds none. NULL if there is no place for it. */
static const char *cache_path(const char *trace)
{
	const char *home = getenv("HOME"), *cache = getenv("XDG_CACHE_HOME"), *path = real_path(trace);
	if (!cache || *cache != '/')
		cache = home && *home == '/' ? word_format("%s/.cache", home)->text : NULL;
	if (!cache)
		return NULL;
	mkdir(cache, 0700);
	mkdir(word_format("%s/aimsfs", cache)->text, 0700);
	return word_format("%s/aimsfs/xinstrument-%016" PRIx64, cache, checksum(path, strlen(path)))->text;
}

/* The stamp comes last, so that a half-written file has none. Under `make -j` the others wait for the first. */
static int load_tables(const char *trace, struct buffer *text)
{
	struct stat status;
	if (stat(trace, &status))
		return fault("%s: %m", trace);
	const char *stamp =
		word_format("# " VERSION " %ju %jd %jd.%ld\n", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
			    (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec)
			->text;
	const char *path = cache_path(trace);
	int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600) : -1, result = 0;
	if (file >= 0)
		flock(file, LOCK_EX);
	if (file < 0 || read_whole(path, text) || !ends_with(text->data, stamp)) {
		text->length = 0;
		result = ask_aimsfs(trace, text);
		buffer_print(text, "%s", stamp);
		if (!result && file >= 0)
			write_whole(path, text);
	}
	if (file >= 0)
		close(file);
	return result;
}

int run_profile_read(struct run_profile *profile, const char *trace)
{
	*profile = (struct run_profile){.path = trace,
					.lines = MAP_OF(struct profile_line),
					.regions = MAP_OF(struct profile_region),
					.blamed = SET_OF(const struct word *)};
	struct buffer text = {0};
	int result = load_tables(trace, &text);
	if (!result)
		read_tables(profile, text.data);
	buffer_free(&text);
	if (!result && profile->seconds <= 0)
		return fault("%s has no samples to choose by; see aimsfs-record(1)", trace);
	return result;
}

void run_profile_free(struct run_profile *profile)
{
	buffer_free(&profile->frames);
	buffer_free(&profile->stacks);
	map_free(&profile->lines);
	map_free(&profile->regions);
	map_free(&profile->blamed);
}

const struct profile_line *run_profile_line(const struct run_profile *profile, const struct word *file, int64_t line)
{
	static const struct profile_line none;
	return map_find(&profile->lines, &(struct source_place){file, line}) ?: &none;
}
